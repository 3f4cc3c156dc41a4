"""The call: its arguments, its steps and its result."""

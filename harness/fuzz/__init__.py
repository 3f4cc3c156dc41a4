"""Differential fuzzing: draw cases, check each backend against the oracle, shrink what fails."""

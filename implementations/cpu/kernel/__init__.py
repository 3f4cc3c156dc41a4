"""The compiled code. `chunk.py` is its entry point, and says why it is fast."""

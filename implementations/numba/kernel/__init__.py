"""The device code. Start with encode.py."""

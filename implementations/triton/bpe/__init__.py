"""The kernel for byte-level BPE. Start with encode.py."""

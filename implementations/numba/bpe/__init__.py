"""Byte-level BPE. Start with encode.py."""

"""Byte-level BPE. Start reading at encode.py."""

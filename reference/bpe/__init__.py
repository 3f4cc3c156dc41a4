"""Byte-level BPE. Start reading at vocabulary.py."""

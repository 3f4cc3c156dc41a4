"""Byte-level BPE as tables. tables.py gathers them."""

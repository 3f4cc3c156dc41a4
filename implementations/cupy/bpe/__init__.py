"""Byte-level BPE. Start reading at encode.cu."""

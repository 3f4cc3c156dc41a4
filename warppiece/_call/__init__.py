"""Hugging Face's call: its arguments, truncation, windows, padding, offsets and tensors."""

from warppiece._call.entry import call
from warppiece._call.options import Keywords
from warppiece._call.result import BatchEncoding

__all__ = ["BatchEncoding", "Keywords", "call"]

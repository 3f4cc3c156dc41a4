"""Hugging Face's call: its arguments, truncation, windows, padding, offsets and tensors."""

from warppiece._call.entry import call
from warppiece._call.result import BatchEncoding

__all__ = ["BatchEncoding", "call"]

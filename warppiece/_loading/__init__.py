"""Reading a Hugging Face tokenizer's files into a `Description`."""

from warppiece._loading.describe import load
from warppiece._loading.description import Description

__all__ = ["Description", "load"]

"""The interface of cuDF's subword tokenizer, over the same encoder and packing as `Tokenizer`."""

from warppiece._cudf.calls import SubwordTokenizer, subword_tokenize

__all__ = ["SubwordTokenizer", "subword_tokenize"]

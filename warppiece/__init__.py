"""Exact WordPiece (BERT) tokenization on the GPU and the CPU."""

from warppiece._corpus.job import encode_files
from warppiece._cudf import SubwordTokenizer, subword_tokenize
from warppiece._hash_vocab import hash_vocab
from warppiece._tokenizer import Tokenizer
from warppiece.implementations.interface import Backend
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.text import Text
from warppiece.reference.vocabulary import AddedToken

__version__ = "0.1.0"

__all__ = [
    "AddedToken",
    "Backend",
    "Ragged",
    "SubwordTokenizer",
    "Text",
    "Tokenizer",
    "encode_files",
    "hash_vocab",
    "subword_tokenize",
]

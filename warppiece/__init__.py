"""Exact WordPiece and BPE tokenization on the GPU and the CPU."""

from warppiece._corpus.job import encode_files
from warppiece._cudf.calls import SubwordTokenizer, subword_tokenize
from warppiece._cudf.hash_vocab import hash_vocab
from warppiece._huggingface.swapping import accelerate
from warppiece._huggingface.tokenizer import Tokenizer
from warppiece._moved import keep_old_modules as _keep_old_modules
from warppiece.implementations.device.plugin import CudaBackend
from warppiece.implementations.interface import Backend
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.text import Text
from warppiece.reference.added_tokens import AddedToken

_keep_old_modules()

__version__ = "0.1.0"

__all__ = [
    "AddedToken",
    "Backend",
    "CudaBackend",
    "Ragged",
    "SubwordTokenizer",
    "Text",
    "Tokenizer",
    "accelerate",
    "encode_files",
    "hash_vocab",
    "subword_tokenize",
]

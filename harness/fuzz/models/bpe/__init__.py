"""Byte-level BPE's vocabularies, with a list of merges or with tiktoken's ranks."""

from .spec import BpeSpec
from .writer import BpeWriter

SPEC, WRITER = BpeSpec, BpeWriter
JUDGES = ("tokenizers", "tiktoken")

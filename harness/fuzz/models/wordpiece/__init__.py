"""WordPiece's vocabularies, as strings or in a cuDF hash file."""

from ...writer import Writer
from .spec import VocabularySpec

SPEC, WRITER = VocabularySpec, Writer
JUDGES = ("tokenizers",)

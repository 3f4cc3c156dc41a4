"""WordPiece's vocabularies, as strings or in a cuDF hash file."""

from .spec import VocabularySpec

SPEC = VocabularySpec

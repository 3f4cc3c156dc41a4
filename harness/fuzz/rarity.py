"""Which rows a backend may hand to the slow path, by the documented rule and not by its tables."""

from dataclasses import replace

from warppiece.harness.fuzz.case import VocabularySpec
from warppiece.harness.fuzz.characters import SURVIVING_MARK, classes_of
from warppiece.reference.normalizer import normalize

_LONGEST_ADDED_TOKEN = 100
_MANY_DROPPED = 100


def has_rare_tokens(spec: VocabularySpec) -> bool:
    """Whether an added token is `single_word`, holds a space, or is very long."""
    unpadded = replace(spec.rules, tokenize_chinese_chars=False)
    for token in spec.added:
        pattern = normalize(token.content, unpadded) if token.normalized else token.content
        if token.single_word or len(pattern) > _LONGEST_ADDED_TOKEN:
            return True
        if any("space" in classes_of(character) for character in pattern):
            return True
    return False


def is_rare_row(spec: VocabularySpec, row: str) -> bool:
    """Whether it has a mark to reorder, or could stretch an added token with dropped characters."""
    if spec.rules.strip_accents and any(SURVIVING_MARK in classes_of(c) for c in set(row)):
        return True
    if len(row) < _MANY_DROPPED or not any(token.normalized for token in spec.added):
        return False
    return sum(row.count(c) for c in set(row) if not normalize(c, spec.rules)) >= _MANY_DROPPED

"""The normaliser and the pre-tokenizer as one table entry for each code point.

No code point becomes more characters than it has UTF-8 bytes, which lets a kernel normalise text
in place. All the characters that it becomes are of one kind.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.unicode import UnicodeTables, load_tables
from warppiece.reference.wordpiece.normalizer import TextRules

from ..added import IS_WORD, neighbour_flags
from ..cuts import CODE_POINTS, code_points, members

# An entry of `Characters.entries`.
CODE_MASK = 0x1FFFFF
"""What the code point becomes; with `EXPANDS`, its row of `Characters.expansions`."""
KIND_MASK = 3 << 21
LETTER = 0 << 21
"""Part of a word."""
ALONE = 1 << 21
"""A word of its own: punctuation, or a CJK character."""
SPACE = 2 << 21
DROPPED = 3 << 21
EXPANDS = 1 << 23
PADDED = 1 << 24
"""A CJK character, which gets a space on each side."""
REORDERS = 1 << 25
"""It leaves a mark that NFD may move."""

RARE_CODE = 0xD800
"""On a GPU, what a character becomes if its row is left as rare. As a word it gets `RARE_ID`."""
LONGEST_EXPANSION = 3
MOST_GROWTH = 3
"""Normalising makes no text longer than this many times its bytes."""
DELETED = 0xFF
"""In `Characters.orders`: it is gone before marks are ordered."""

# An entry of the byte classes. The flags are a byte apart so that a kernel can shift eight
# entries into one register.
BYTE_LETTER = 1 << 0
BYTE_ALONE = 1 << 8
BYTE_DECODE = 1 << 16
"""It needs the character table. Without `BYTE_LETTER`, it continues a character.
ASCII with no such flag is what the kernels call plain."""
BYTE_ADDED = 1 << 24
"""A raw added token starts with it."""

_HANGUL_FIRST, _HANGUL_VOWELS, _HANGUL_TAILS, _HANGUL_COUNT = 0xAC00, 21, 28, 11172
_JAMO_LEAD, _JAMO_VOWEL, _JAMO_TAIL = 0x1100, 0x1161, 0x11A7


@dataclass(frozen=True)
class Characters:
    entries: NDArray[np.uint32]
    expansions: NDArray[np.uint32]
    """(n, LONGEST_EXPANSION), padded with zeros."""
    orders: NDArray[np.uint8]
    """The combining class of the first part of each one's decomposition."""

    def with_rare(self, flags: int) -> NDArray[np.uint32]:
        """The entries for a GPU, where those that have one of `flags` make a row rare."""
        rare = self.entries & IS_WORD | RARE_CODE | ALONE
        return np.where(self.entries & flags, rare, self.entries)


@cache
def build_characters(rules: TextRules) -> Characters:
    unicode = load_tables()
    kinds = np.full(CODE_POINTS, LETTER, np.uint32)
    kinds[members(unicode.punctuation)] = ALONE
    kinds[members(unicode.whitespace)] = SPACE
    if rules.tokenize_chinese_chars:
        kinds[members(unicode.cjk)] = ALONE
    entries = np.arange(CODE_POINTS, dtype=np.uint32) | kinds

    expansions = [(0,) * LONGEST_EXPANSION]  # never empty, so that it has an address
    for code, result in _changed_characters(unicode, rules).items():
        if not result:
            entries[code] = DROPPED
        elif len(result) == 1:
            entries[code] = result[0] | kinds[result[0]]
        else:
            entries[code] = len(expansions) | EXPANDS | LETTER
            expansions.append(result + (0,) * (LONGEST_EXPANSION - len(result)))
        if rules.strip_accents and any(part in unicode.combining_classes for part in result):
            entries[code] |= REORDERS
    table = np.array(expansions, np.uint32)

    if rules.strip_accents:
        rows = len(table) + np.arange(_HANGUL_COUNT)
        entries[_HANGUL_FIRST : _HANGUL_FIRST + _HANGUL_COUNT] = rows | EXPANDS | LETTER
        table = np.concatenate((table, _hangul_jamo()))
    orders = _first_orders(unicode)
    if rules.clean_text:
        entries[members(unicode.cleaned_to_space)] = ord(" ") | SPACE
        entries[members(unicode.deleted)], orders[members(unicode.deleted)] = DROPPED, DELETED
    if rules.tokenize_chinese_chars:
        entries[members(unicode.cjk)] |= PADDED
    return Characters(entries | neighbour_flags(), table, orders)


def build_byte_classes(
    characters: Characters, raw: Iterable[str], plain_letters: str | None
) -> NDArray[np.uint32]:
    """What can be said of a byte by itself.

    An ASCII letter outside `plain_letters` is decoded like any other character, which keeps its
    word from the alphanumeric trie.
    """
    by_kind = {LETTER: BYTE_LETTER, ALONE: BYTE_ALONE, SPACE: 0, DROPPED: BYTE_LETTER | BYTE_DECODE}
    classes = np.empty(256, np.uint32)
    classes[:0x80] = [by_kind[kind] for kind in (characters.entries[:0x80] & KIND_MASK).tolist()]
    if plain_letters is not None:
        is_plain = np.isin(characters.entries[:0x80] & CODE_MASK, code_points(plain_letters))
        classes[:0x80][(classes[:0x80] == BYTE_LETTER) & ~is_plain] |= BYTE_DECODE
    classes[0x80:0xC0] = BYTE_DECODE
    classes[0xC0:] = BYTE_DECODE | BYTE_LETTER
    classes[[text.encode()[0] for text in raw]] |= BYTE_ADDED
    return classes


def _changed_characters(unicode: UnicodeTables, rules: TextRules) -> dict[int, tuple[int, ...]]:
    """What stripping accents and lowercasing make of the code points that they concern."""
    changed: dict[int, tuple[int, ...]] = {}
    if rules.strip_accents:
        marks = {
            c for first, last in unicode.nonspacing_marks.ranges for c in range(first, last + 1)
        }
        for code in {*unicode.decompositions, *unicode.combining_classes, *marks}:
            parts = unicode.decompositions.get(code, (code,))
            changed[code] = tuple(part for part in parts if part not in marks)
    if rules.lowercase:
        for code in {*changed, *unicode.lowercase}:
            lowered = (unicode.lowercase.get(part, (part,)) for part in changed.get(code, (code,)))
            changed[code] = sum(lowered, ())
    return changed


def _first_orders(unicode: UnicodeTables) -> NDArray[np.uint8]:
    orders = np.zeros(CODE_POINTS, np.uint8)
    orders[list(unicode.combining_classes)] = list(unicode.combining_classes.values())
    parts = unicode.decompositions
    orders[list(parts)] = orders[[each[0] for each in parts.values()]]
    return orders


def _hangul_jamo() -> NDArray[np.uint32]:
    head, tail = np.divmod(np.arange(_HANGUL_COUNT), _HANGUL_TAILS)
    lead, vowel = np.divmod(head, _HANGUL_VOWELS)
    jamo = (_JAMO_LEAD + lead, _JAMO_VOWEL + vowel, np.where(tail, _JAMO_TAIL + tail, 0))
    return np.column_stack(jamo).astype(np.uint32)

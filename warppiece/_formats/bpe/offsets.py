"""What backends leave out of offsets and word ids: whitespace taken or trimmed, and lost words."""

from functools import cache, cached_property
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.packing.origins import Found
from warppiece.implementations.packing.runs import bounds_of
from warppiece.reference.bpe.alphabet import spell
from warppiece.reference.bpe.vocabulary import BpeVocabulary
from warppiece.reference.tokenizer import ReferenceTokenizer
from warppiece.reference.unicode import load_tables

from .. import whitespace
from ..description import Template
from ..whitespace import Kind, Tokens, has
from .merges import missing_bytes

_SPACE = spell(b" ")
_FIRST_CHANGED_BY_NFC = 0xCC  # the first byte of U+0300
_ASCII_FROM_NFC = b";K`"


class _ById:
    """What each id says of its token's edges. A table's last entry stands for all later ids."""

    def __init__(self, reference: ReferenceTokenizer) -> None:
        self._vocabulary = cast(BpeVocabulary, reference.vocabulary)
        self._added = [item for flag in (False, True) for item in reference.patterns(flag).items()]
        self.missing_bytes = missing_bytes(self._vocabulary.pieces)

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        kinds, vocabulary = {}, self._vocabulary
        any_rstrips = any(token.rstrip for _, (token, _) in self._added)
        for pattern, (token, id_) in self._added:
            kind = Kind.LEFT * token.lstrip | Kind.RIGHT * token.rstrip
            meets_space = any(_edge_spaces(pattern))
            may_shift = token.normalized and vocabulary.nfc and not pattern.isascii()
            if (any_rstrips and meets_space) or (
                kind and (meets_space or may_shift or self._is_also_merged(token.content))
            ):
                kinds[id_] = int(Kind.RARE)
            elif kind:
                kinds[id_] = kind | Kind.NORMALIZED * token.normalized
        return whitespace.kinds_by_id(kinds)

    @cached_property
    def spaces(self) -> NDArray[np.int32]:
        """How many each token begins and ends with."""
        texts = {id_: piece for piece, id_ in self._vocabulary.pieces.items() if _SPACE in piece}
        texts |= {id_: pattern for pattern, (_, id_) in self._added}
        table = np.zeros((max(texts, default=-1) + 2, 2), np.int32)
        table[list(texts)] = np.reshape([_edge_spaces(text) for text in texts.values()], (-1, 2))
        return table

    def _is_also_merged(self, content: str) -> bool:
        """Whether BPE can give this token's id too. It cannot give "<mask>"."""
        vocabulary = self._vocabulary
        if content not in vocabulary.pieces:
            return False
        if vocabulary.ignore_merges or len(content) == 1:
            return True
        halves = ((content[:cut], content[cut:]) for cut in range(1, len(content)))
        pairs = (pair for pair in halves if all(half in vocabulary.pieces for half in pair))
        return any(vocabulary.rank(*pair) is not None for pair in pairs)


_known: WeakKeyDictionary[Tables, _ById] = WeakKeyDictionary()


def _by_id(tables: Tables) -> _ById:
    if tables not in _known:
        _known[tables] = _ById(tables.reference)
    return _known[tables]


def adjust_offsets(
    offsets: Array, tables: Tables, found: Found, template: Template
) -> Array | None:
    xp, by_id, ids = array_module(offsets), _by_id(tables), found.ragged.ids
    trim = template.trim_offsets
    spaces = whitespace.look_up(by_id.spaces, ids).astype(np.int64) if trim else None

    if (tokens := whitespace.locate(offsets, by_id.kinds, found)) is not None:
        wide = _widen(tokens, found.data)
        offsets[:, 0], offsets[:, 1] = wide.starts - wide.row_starts, wide.ends - wide.row_starts
        if spaces is not None:
            spaces[:, 0] += tokens.starts - wide.starts
            spaces[:, 1] += wide.ends - tokens.ends
        for place, row in whitespace.rows_among(found, found.rows[has(tokens.kinds, Kind.RARE)]):
            redone = tables.reference.encode(row)
            offsets[place] = xp.asarray([(token.start, token.end) for token in redone])
            if spaces is not None:
                matches = tables.reference.added_matches(row)
                table = by_id.spaces
                spaces[place] = xp.asarray(
                    [
                        _edge_spaces(matches[word])
                        if word in matches
                        else table[min(id_, len(table) - 1)].tolist()
                        for id_, _, _, word in redone
                    ]
                )
    if spaces is None:
        return None

    starts, ends, leading, trailing = offsets[:, 0], offsets[:, 1], spaces[:, 0], spaces[:, 1]
    trimmed = xp.stack(whitespace.trim(starts, ends, leading, trailing), axis=1)
    when_first = None
    if template.keeps_first_space:
        spared = whitespace.trim(starts, ends, leading * (leading != 1), trailing)
        when_first = xp.stack(spared, axis=1)
        trimmed = xp.where((starts == 0)[:, None], when_first, trimmed)
    offsets[:] = trimmed
    return when_first


def adjust_words(words: Array, tables: Tables, found: Found) -> None:
    """A word of missing bytes has no token but uses an id, so the reference redoes such rows."""
    missing = _by_id(tables).missing_bytes
    if not missing:
        return
    xp, vocabulary = array_module(words), cast(BpeVocabulary, tables.vocabulary)
    is_suspect = np.zeros(256, np.bool_)
    is_suspect[missing] = True
    if vocabulary.nfc and any(byte >= 0x80 or byte in _ASCII_FROM_NFC for byte in missing):
        is_suspect[_FIRST_CHANGED_BY_NFC:] = True
    if vocabulary.splitter.add_prefix_space and ord(" ") in missing:
        is_suspect[:] = True
    before = bounds_of(xp.asarray(is_suspect)[found.data])[xp.asarray(found.text.offsets)]
    for place, row in whitespace.rows_among(found, xp.flatnonzero(before[1:] > before[:-1])):
        words[place] = xp.asarray([token.word for token in tables.reference.encode(row)], np.int64)


def _widen(tokens: Tokens, data: Array) -> Tokens:
    """Raw tokens take their whitespace first. NFC makes no whitespace, and removes none."""
    xp = array_module(data)
    is_space = whitespace.among(whitespace.code_points(data), load_tables().strippable)
    is_normalized = has(tokens.kinds, Kind.NORMALIZED)
    raw = whitespace.widen(tokens, is_space, ~is_normalized, tokens.row_ends)
    limits = xp.maximum(xp.minimum(whitespace.following(raw), raw.row_ends), raw.ends)
    return whitespace.widen(raw, is_space, is_normalized, limits)


def _edge_spaces(text: str) -> tuple[int, int]:
    spaces = _trimmed_characters()
    return len(text) - len(text.lstrip(spaces)), len(text) - len(text.rstrip(spaces))


@cache
def _trimmed_characters() -> str:
    """Whitespace, and the letter that spells a space."""
    ranges = load_tables().strippable.ranges
    return _SPACE + "".join(chr(code) for first, last in ranges for code in range(first, last + 1))

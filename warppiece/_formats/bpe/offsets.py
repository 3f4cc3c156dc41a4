"""What backends leave out of offsets and word ids: whitespace taken or trimmed, and lost words."""

from functools import cached_property
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.explanation import SPELLED_SPACE, edge_spaces
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.packing.origins import Found
from warppiece.reference.bpe.vocabulary import BpeVocabulary
from warppiece.reference.tokenizer import ReferenceTokenizer

from .. import whitespace
from ..description import Template
from .merges import missing_bytes

_FIRST_CHANGED_BY_NFC = 0xCC  # the first byte of U+0300
_ASCII_FROM_NFC = b";K`"


class _ById:
    """What each id says of its token's edges. A table's last entry stands for all later ids."""

    def __init__(self, reference: ReferenceTokenizer) -> None:
        self._vocabulary = cast(BpeVocabulary, reference.vocabulary)
        self._added = [item for flag in (False, True) for item in reference.patterns(flag).items()]
        self.missing_bytes = missing_bytes(self._vocabulary.pieces)
        stripping = [id_ for _, (token, id_) in self._added if token.lstrip or token.rstrip]
        self.strips = whitespace.table_of(stripping)

    @cached_property
    def spaces(self) -> NDArray[np.int32]:
        """How many each token begins and ends with."""
        texts = {
            id_: piece for piece, id_ in self._vocabulary.pieces.items() if SPELLED_SPACE in piece
        }
        texts |= {id_: pattern for pattern, (_, id_) in self._added}
        table = np.zeros((max(texts, default=-1) + 2, 2), np.int32)
        table[list(texts)] = np.reshape([edge_spaces(text) for text in texts.values()], (-1, 2))
        return table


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
    whitespace.widen(offsets, spaces, by_id.strips, found)
    if spaces is None:
        return None

    leading, trailing = spaces[:, 0], spaces[:, 1]
    trimmed, when_first = whitespace.trim(offsets, leading, trailing), None
    if template.keeps_first_space:
        when_first = whitespace.trim(offsets, leading * (leading != 1), trailing)
        trimmed = xp.where(offsets[:, :1] == 0, when_first, trimmed)
    offsets[:] = trimmed
    return when_first


def adjust_words(words: Array, tables: Tables, found: Found) -> None:
    """A word of missing bytes has no token but uses an id."""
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
    bounds = found.text_offsets
    suspects = xp.flatnonzero(xp.asarray(is_suspect)[found.data[int(bounds[0]) : int(bounds[-1])]])
    if len(suspects):
        rows = xp.searchsorted(bounds, suspects + bounds[0], side="right") - 1
        tokens, explanation = found.explain(rows)
        words[tokens] = xp.asarray(explanation.words)

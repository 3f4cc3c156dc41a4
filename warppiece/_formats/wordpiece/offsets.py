"""The offsets of added tokens that take in whitespace, and MPNet's trimming of it.

Backends leave both out. Whatever lies between two tokens is whitespace or was deleted, so a
token's neighbours say how far it can reach.
"""

from collections.abc import Iterable
from enum import IntFlag
from itertools import takewhile
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import Array, array_module, to_host
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.packing.runs import bounds_of
from warppiece.implementations.text import decode_row
from warppiece.reference.unicode import Ranges, load_tables
from warppiece.reference.wordpiece.normalizer import TextRules
from warppiece.reference.wordpiece.vocabulary import Vocabulary

from ..description import Template
from ..interface import Found


class _Kind(IntFlag):
    LEFT = 1
    RIGHT = 2
    NORMALIZED = 4
    RARE = 8
    """Its id does not say what happened to it, so the reference tokenizer redoes its row."""


_kinds_of: WeakKeyDictionary[WordPieceTables, dict[bool, NDArray[np.uint8]]] = WeakKeyDictionary()


class _Tokens(NamedTuple):
    """Places count the characters of the whole text."""

    kinds: Array
    starts: Array
    ends: Array
    row_starts: Array
    row_ends: Array


def adjust_for_whitespace(
    offsets: Array, tables: WordPieceTables, found: Found, template: Template
) -> None:
    trim = template.trim_offsets
    ragged, rows, text, data, row_bounds = found
    known = _kinds_of.setdefault(tables, {})
    if trim not in known:
        known[trim] = _classify(tables, trim)
    if len(known[trim]) == 1:
        return
    xp = array_module(offsets)
    kinds = xp.asarray(known[trim])[xp.minimum(ragged.ids, len(known[trim]) - 1)]
    if not kinds.any():
        return

    row_starts = row_bounds[rows]
    starts, ends = offsets[:, 0] + row_starts, offsets[:, 1] + row_starts
    tokens = _Tokens(kinds, starts, ends, row_starts, row_bounds[rows + 1])
    starts, ends = _widen(tokens, _code_points(data), tables.vocabulary.rules, trim)
    offsets[:, 0], offsets[:, 1] = starts - row_starts, ends - row_starts

    for row in np.unique(to_host(rows[_has(kinds, _Kind.RARE)])).tolist():
        first, last = ragged.offsets[row : row + 2].tolist()
        offsets[first:last] = xp.asarray(_reference_offsets(tables, decode_row(text, row), trim))


def _classify(tables: WordPieceTables, trim: bool) -> NDArray[np.uint8]:
    """The `_Kind` of each id. The last entry is 0, and stands for all later ids too."""
    unicode, kinds = load_tables(), {}
    patterns = [item for flag in (False, True) for item in tables.reference.patterns(flag).items()]
    anything_strips = any(token.lstrip or token.rstrip for _, (token, _) in patterns)
    for pattern, (token, token_id) in patterns:
        kind = _Kind.LEFT * token.lstrip | _Kind.RIGHT * token.rstrip
        edges = (ord(pattern[0]), ord(pattern[-1]))
        meets_space = any(edge in unicode.strippable or edge in unicode.cjk for edge in edges)
        if (meets_space and (trim or anything_strips)) or (
            kind and _is_also_a_piece(token.content, token_id, tables.vocabulary)
        ):
            kinds[token_id] = int(_Kind.RARE)
        elif kind:
            kinds[token_id] = kind | _Kind.NORMALIZED * token.normalized
    table = np.zeros(max(kinds, default=-1) + 2, np.uint8)
    table[list(kinds)] = list(kinds.values())
    return table


def _is_also_a_piece(content: str, token_id: int, vocabulary: Vocabulary) -> bool:
    """Whether WordPiece can give this id. It cannot give "[MASK]", which is three words."""
    bare = content.removeprefix(vocabulary.continuation_prefix)
    is_split = len(bare) > 1 and any(ord(char) in load_tables().punctuation for char in bare)
    in_pieces = vocabulary.pieces.get(content) == token_id
    return token_id == vocabulary.unknown_id or (in_pieces and not is_split)


def _widen(tokens: _Tokens, codes: Array, rules: TextRules, trim: bool) -> tuple[Array, Array]:
    """Raw tokens take their whitespace first, and of two neighbours the left one does."""
    xp, unicode = array_module(codes), load_tables()
    is_space = _among(codes, unicode.strippable)
    raw = _widen_raw(tokens, is_space)
    if rules.clean_text:
        is_space &= ~_among(codes, unicode.deleted)
    is_padded = _among(codes, unicode.cjk) & rules.tokenize_chinese_chars
    starts, ends, leading, trailing = _widen_normalized(raw, is_space, is_padded)
    if not trim:
        return starts, ends
    # Trimming takes off as many characters as there were spaces, whatever those came from.
    is_raw = ~_has(tokens.kinds, _Kind.NORMALIZED)
    starts = xp.minimum(starts + leading, ends)
    ends = xp.where(ends - tokens.row_starts >= trailing, xp.maximum(ends - trailing, starts), ends)
    return xp.where(is_raw, tokens.starts, starts), xp.where(is_raw, tokens.ends, ends)


def _widen_raw(tokens: _Tokens, is_space: Array) -> _Tokens:
    """Over the adjacent whitespace, up to the first other character."""
    xp = array_module(is_space)
    others, before = _places(~is_space)
    is_raw = ~_has(tokens.kinds, _Kind.NORMALIZED)
    reach = xp.minimum(others[before[tokens.ends] + 1], tokens.row_ends)
    ends = xp.where(is_raw & _has(tokens.kinds, _Kind.RIGHT), reach, tokens.ends)
    reach = xp.maximum(others[before[tokens.starts]] + 1, _previous(ends, tokens))
    starts = xp.where(is_raw & _has(tokens.kinds, _Kind.LEFT), reach, tokens.starts)
    return tokens._replace(starts=starts, ends=ends)


def _widen_normalized(tokens: _Tokens, is_space: Array, is_padded: Array) -> tuple[Array, ...]:
    """Over all the whitespace before the neighbour, and the space that pads a CJK neighbour.

    Gives the starts and ends, and how many spaces were taken on the left and on the right.
    """
    xp = array_module(is_space)
    spaces, before = _places(is_space)
    is_normalized = _has(tokens.kinds, _Kind.NORMALIZED)
    last = len(is_space) - 1

    grows = is_normalized & _has(tokens.kinds, _Kind.RIGHT)
    following = xp.concatenate((tokens.starts[1:], tokens.row_ends[-1:]))
    limit = xp.maximum(xp.minimum(following, tokens.row_ends), tokens.ends)
    takes_pad = grows & (limit < tokens.row_ends) & (limit == following)
    takes_pad &= is_padded[xp.minimum(limit, last)]
    trailing = (before[limit] - before[tokens.ends]) * grows
    ends = xp.where(trailing > 0, spaces[before[limit]] + 1, tokens.ends)
    ends = xp.where(takes_pad, limit + 1, ends)
    trailing += takes_pad

    grows = is_normalized & _has(tokens.kinds, _Kind.LEFT)
    limit = xp.minimum(_previous(ends, tokens), tokens.starts)
    takes_pad = grows & (limit > tokens.row_starts) & (limit == _previous(ends, tokens))
    takes_pad &= is_padded[xp.maximum(limit - 1, 0)]
    leading = (before[tokens.starts] - before[limit]) * grows
    starts = xp.where(leading > 0, spaces[before[limit] + 1], tokens.starts)
    starts = xp.where(takes_pad, limit - 1, starts)
    return starts, ends, leading + takes_pad, trailing


def _previous(ends: Array, tokens: _Tokens) -> Array:
    """Where the token before each one ends, or its row starts."""
    xp = array_module(ends)
    return xp.maximum(xp.concatenate((tokens.row_starts[:1], ends[:-1])), tokens.row_starts)


def _places(chosen: Array) -> tuple[Array, Array]:
    """The chosen places between -1 and the end, and how many come before each place."""
    xp = array_module(chosen)
    first, last = xp.full(1, -1, np.int64), xp.full(1, len(chosen), np.int64)
    return xp.concatenate((first, xp.flatnonzero(chosen), last)), bounds_of(chosen)


def _has(kinds: Array, kind: _Kind) -> Array:
    return (kinds & int(kind)) != 0


def _among(codes: Array, characters: Ranges) -> Array:
    xp = array_module(codes)
    edges = np.array([(first, last + 1) for first, last in characters.ranges], np.int32).ravel()
    return xp.searchsorted(xp.asarray(edges), codes, side="right") % 2 == 1


def _code_points(data: Array) -> Array:
    xp = array_module(data)
    starts = xp.flatnonzero((data & 0xC0) != 0x80)
    first = data[starts].astype(np.int32)
    codes = first
    for length, least in enumerate((0xC0, 0xE0, 0xF0), start=2):
        byte = data[xp.minimum(starts + (length - 1), len(data) - 1)].astype(np.int32)
        longer = ((codes << 6) | (byte & 0x3F)) & ((1 << (5 * length + 1)) - 1)
        codes = xp.where(first >= least, longer, codes)
    return codes


def _reference_offsets(tables: WordPieceTables, row: str, trim: bool) -> NDArray[np.int64]:
    matches = tables.reference.added_matches(row) if trim else {}
    offsets = []
    for _, start, end, word in tables.reference.encode(row):
        match = matches.get(word, "")
        start, trailing = min(start + _count_spaces(match), end), _count_spaces(reversed(match))
        offsets.append((start, max(end - trailing, start) if end >= trailing else end))
    return np.array(offsets, np.int64)


def _count_spaces(chars: Iterable[str]) -> int:
    """At the start of `chars`."""
    return sum(1 for _ in takewhile(lambda char: ord(char) in load_tables().strippable, chars))

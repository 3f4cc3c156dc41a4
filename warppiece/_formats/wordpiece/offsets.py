"""The offsets of added tokens that take in whitespace, and MPNet's trimming of it.

Backends leave both out. Whatever lies between two tokens is whitespace or was deleted, so a
token's neighbours say how far it can reach.
"""

from collections.abc import Iterable
from itertools import takewhile
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.packing.origins import Found
from warppiece.reference.unicode import load_tables
from warppiece.reference.wordpiece.normalizer import TextRules
from warppiece.reference.wordpiece.vocabulary import Vocabulary

from .. import whitespace
from ..description import Template
from ..whitespace import Kind, Tokens, among, code_points, has, places, previous

_kinds_of: WeakKeyDictionary[WordPieceTables, dict[bool, NDArray[np.uint8]]] = WeakKeyDictionary()


def adjust_for_whitespace(
    offsets: Array, tables: WordPieceTables, found: Found, template: Template
) -> None:
    trim = template.trim_offsets
    known = _kinds_of.setdefault(tables, {})
    if trim not in known:
        known[trim] = _classify(tables, trim)
    if (tokens := whitespace.locate(offsets, known[trim], found)) is None:
        return
    rules = tables.vocabulary.rules
    offsets[:, 0], offsets[:, 1] = _widen(tokens, code_points(found.data), rules, trim)
    for place, row in whitespace.rows_among(found, found.rows[has(tokens.kinds, Kind.RARE)]):
        offsets[place] = array_module(offsets).asarray(_reference_offsets(tables, row, trim))


def _classify(tables: WordPieceTables, trim: bool) -> NDArray[np.uint8]:
    unicode, kinds = load_tables(), {}
    patterns = [item for flag in (False, True) for item in tables.reference.patterns(flag).items()]
    anything_strips = any(token.lstrip or token.rstrip for _, (token, _) in patterns)
    for pattern, (token, token_id) in patterns:
        kind = Kind.LEFT * token.lstrip | Kind.RIGHT * token.rstrip
        edges = (ord(pattern[0]), ord(pattern[-1]))
        meets_space = any(edge in unicode.strippable or edge in unicode.cjk for edge in edges)
        if (meets_space and (trim or anything_strips)) or (
            kind and _is_also_a_piece(token.content, token_id, tables.vocabulary)
        ):
            kinds[token_id] = int(Kind.RARE)
        elif kind:
            kinds[token_id] = kind | Kind.NORMALIZED * token.normalized
    return whitespace.kinds_by_id(kinds)


def _is_also_a_piece(content: str, token_id: int, vocabulary: Vocabulary) -> bool:
    """Whether WordPiece can give this id. It cannot give "[MASK]", which is three words."""
    bare = content.removeprefix(vocabulary.continuation_prefix)
    is_split = len(bare) > 1 and any(ord(char) in load_tables().punctuation for char in bare)
    in_pieces = vocabulary.pieces.get(content) == token_id
    return token_id == vocabulary.unknown_id or (in_pieces and not is_split)


def _widen(tokens: Tokens, codes: Array, rules: TextRules, trim: bool) -> tuple[Array, Array]:
    """Raw tokens take their whitespace first, and of two neighbours the left one does.

    The starts and ends that it gives count from the start of the row.
    """
    xp, unicode = array_module(codes), load_tables()
    is_space = among(codes, unicode.strippable)
    is_raw = ~has(tokens.kinds, Kind.NORMALIZED)
    raw = whitespace.widen(tokens, is_space, is_raw, tokens.row_ends)
    if rules.clean_text:
        is_space &= ~among(codes, unicode.deleted)
    is_padded = among(codes, unicode.cjk) & rules.tokenize_chinese_chars
    starts, ends, leading, trailing = _widen_normalized(raw, is_space, is_padded)
    origin = tokens.row_starts
    if not trim:
        return starts - origin, ends - origin
    starts, ends = whitespace.trim(starts - origin, ends - origin, leading, trailing)
    return (
        xp.where(is_raw, tokens.starts - origin, starts),
        xp.where(is_raw, tokens.ends - origin, ends),
    )


def _widen_normalized(tokens: Tokens, is_space: Array, is_padded: Array) -> tuple[Array, ...]:
    """Over all the whitespace before the neighbour, and the space that pads a CJK neighbour.

    Gives the starts and ends, and how many spaces were taken on the left and on the right.
    """
    xp = array_module(is_space)
    spaces, before = places(is_space)
    is_normalized = has(tokens.kinds, Kind.NORMALIZED)
    last = len(is_space) - 1

    grows = is_normalized & has(tokens.kinds, Kind.RIGHT)
    following = whitespace.following(tokens)
    limit = xp.maximum(xp.minimum(following, tokens.row_ends), tokens.ends)
    takes_pad = grows & (limit < tokens.row_ends) & (limit == following)
    takes_pad &= is_padded[xp.minimum(limit, last)]
    trailing = (before[limit] - before[tokens.ends]) * grows
    ends = xp.where(trailing > 0, spaces[before[limit]] + 1, tokens.ends)
    ends = xp.where(takes_pad, limit + 1, ends)
    trailing += takes_pad

    grows = is_normalized & has(tokens.kinds, Kind.LEFT)
    limit = xp.minimum(previous(ends, tokens), tokens.starts)
    takes_pad = grows & (limit > tokens.row_starts) & (limit == previous(ends, tokens))
    takes_pad &= is_padded[xp.maximum(limit - 1, 0)]
    leading = (before[tokens.starts] - before[limit]) * grows
    starts = xp.where(leading > 0, spaces[before[limit] + 1], tokens.starts)
    starts = xp.where(takes_pad, limit - 1, starts)
    return starts, ends, leading + takes_pad, trailing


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

"""Steps that every model takes to put whitespace into offsets, or to trim it from them.

They work on NumPy and CuPy arrays alike.
"""

from collections.abc import Iterator, Mapping
from enum import IntFlag
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import Array, array_module, to_host
from warppiece.implementations.packing.origins import Found
from warppiece.implementations.packing.runs import bounds_of
from warppiece.implementations.text import decode_row
from warppiece.reference.unicode import Ranges


class Kind(IntFlag):
    LEFT = 1
    RIGHT = 2
    NORMALIZED = 4
    RARE = 8
    """Its id does not say what happened to it, so the reference tokenizer redoes its row."""


class Tokens(NamedTuple):
    """Places count the characters of the whole text."""

    kinds: Array
    starts: Array
    ends: Array
    row_starts: Array
    row_ends: Array


def kinds_by_id(kinds: Mapping[int, int]) -> NDArray[np.uint8]:
    """The last entry is 0, and stands for all later ids too."""
    table = np.zeros(max(kinds, default=-1) + 2, np.uint8)
    table[list(kinds)] = list(kinds.values())
    return table


def look_up(table: NDArray[Any], ids: Array) -> Array:
    xp = array_module(ids)
    return xp.asarray(table)[xp.minimum(ids, len(table) - 1)]


def locate(offsets: Array, table: NDArray[np.uint8], found: Found) -> Tokens | None:
    """None if no token is of any `Kind`."""
    if len(table) == 1 or not (kinds := look_up(table, found.ragged.ids)).any():
        return None
    row_starts, row_ends = found.row_bounds[found.rows], found.row_bounds[found.rows + 1]
    starts, ends = offsets[:, 0] + row_starts, offsets[:, 1] + row_starts
    return Tokens(kinds, starts, ends, row_starts, row_ends)


def rows_among(found: Found, rows: Array) -> Iterator[tuple[slice, str]]:
    """For each of the rows, once: the place of its tokens, and its text."""
    for row in np.unique(to_host(rows)).tolist():
        yield slice(*found.ragged.offsets[row : row + 2].tolist()), decode_row(found.text, row)


def widen(tokens: Tokens, is_space: Array, chosen: Array, limits: Array) -> Tokens:
    """Over the adjacent whitespace, up to the first other character. No end passes its limit."""
    xp = array_module(is_space)
    others, before = places(~is_space)
    reach = xp.minimum(others[before[tokens.ends] + 1], limits)
    ends = xp.where(chosen & has(tokens.kinds, Kind.RIGHT), reach, tokens.ends)
    reach = xp.maximum(others[before[tokens.starts]] + 1, previous(ends, tokens))
    starts = xp.where(chosen & has(tokens.kinds, Kind.LEFT), reach, tokens.starts)
    return tokens._replace(starts=starts, ends=ends)


def trim(starts: Array, ends: Array, leading: Array, trailing: Array) -> tuple[Array, Array]:
    """Takes off as many characters as there were spaces, whatever those came from.

    Places count from the start of the row.
    """
    xp = array_module(starts)
    starts = xp.minimum(starts + leading, ends)
    return starts, xp.where(ends >= trailing, xp.maximum(ends - trailing, starts), ends)


def following(tokens: Tokens) -> Array:
    """Where the token after each one starts, in whichever row."""
    return array_module(tokens.starts).concatenate((tokens.starts[1:], tokens.row_ends[-1:]))


def previous(ends: Array, tokens: Tokens) -> Array:
    """Where the token before each one ends, or its row starts."""
    xp = array_module(ends)
    return xp.maximum(xp.concatenate((tokens.row_starts[:1], ends[:-1])), tokens.row_starts)


def places(chosen: Array) -> tuple[Array, Array]:
    """The chosen places between -1 and the end, and how many come before each place."""
    xp = array_module(chosen)
    first, last = xp.full(1, -1, np.int64), xp.full(1, len(chosen), np.int64)
    return xp.concatenate((first, xp.flatnonzero(chosen), last)), bounds_of(chosen)


def has(kinds: Array, kind: Kind) -> Array:
    return (kinds & int(kind)) != 0


def among(codes: Array, characters: Ranges) -> Array:
    xp = array_module(codes)
    edges = np.array([(first, last + 1) for first, last in characters.ranges], np.int32).ravel()
    return xp.searchsorted(xp.asarray(edges), codes, side="right") % 2 == 1


def code_points(data: Array) -> Array:
    xp = array_module(data)
    starts = xp.flatnonzero((data & 0xC0) != 0x80)
    first = data[starts].astype(np.int32)
    codes = first
    for length, least in enumerate((0xC0, 0xE0, 0xF0), start=2):
        byte = data[xp.minimum(starts + (length - 1), len(data) - 1)].astype(np.int32)
        longer = ((codes << 6) | (byte & 0x3F)) & ((1 << (5 * length + 1)) - 1)
        codes = xp.where(first >= least, longer, codes)
    return codes

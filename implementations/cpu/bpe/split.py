"""Finding the ends of words with the automaton of models/bpe/automaton.py.

Each step waits for the one before it, so a step takes two characters where both are ASCII. What the
steps say is gathered in masks, with a bit for each byte of a window of the text.
"""

import numpy as np
from numpy.typing import NDArray

from ...host.language import Bytes, Int64s, highest_bit, inlined, load_eight_bytes, lowest_bit
from ...host.utf8 import INVALID, TOP_BITS, decode
from ...models.bpe import automaton
from ...models.bpe.characters import CLASS_MASK, CLASSES, CONTINUATION, END, ISOLATED
from .tables import Lookup

SPACE = ord(" ")

_BATCH_WORDS = 256
_BATCH_BYTES = 8192
"""So that its words seldom outgrow the working memory."""
_WINDOW_BYTES = 56
MOST_WORDS = _BATCH_WORDS + _WINDOW_BYTES + 8
"""A batch is of whole windows, whose last step may run over."""

# A double step. Each flag has a byte, so that those of eight characters can be laid side by side.
_ENDS_SHIFT, _MAY_END_SHIFT, _RETREATS_SHIFT = 0, 8, 16
_STATE_SHIFT = 17
"""The lowest bits of a state are zeros, which leaves room for the last flag."""


def build_double_steps(steps: NDArray[np.uint16]) -> NDArray[np.uint32]:
    """By a state and two classes. A second class of `CONTINUATION` makes it a single step."""
    first = steps[:, :, None].astype(np.uint32)
    second = steps[steps // CLASSES].astype(np.uint32)
    double = (second & automaton.STATE_MASK) * CLASSES << _STATE_SHIFT
    for flag, shift in (
        (automaton.ENDS, _ENDS_SHIFT),
        (automaton.MAY_END, _MAY_END_SHIFT),
        (automaton.RETREATS, _RETREATS_SHIFT),
    ):
        double |= ((first & flag) // flag | (second & flag) // flag << 1) << shift
    return double.astype(np.uint32).ravel()


@inlined
def list_words(
    lookup: Lookup, data: Bytes, position: int, end: int, state: int, bounds: Int64s
) -> int:
    """A batch of them: word `w` is from `bounds[w]` to the next. Returns a count, or `INVALID`."""
    count, may_end, bounds[0] = 0, position, position
    while position <= end and count < _BATCH_WORDS:
        if count and position - bounds[0] > _BATCH_BYTES:
            break
        size, state, ends, may_ends, retreats = _read_window(lookup, data, position, end, state)
        if size == INVALID:
            return INVALID
        before_retreat = (retreats & -retreats) - 1
        ends, may_ends = ends & before_retreat, may_ends & before_retreat
        while ends:
            count += 1
            bounds[count], ends = position + lowest_bit(ends), ends & ends - 1
        may_end = position + highest_bit(may_ends) if may_ends else may_end
        position += size
        if retreats:
            count, state = count + 1, automaton.START
            bounds[count] = position = may_end
    return count


@inlined
def _read_window(
    lookup: Lookup, data: Bytes, begin: int, end: int, state: int
) -> tuple[int, int, int, int, int]:
    """Its size, in which the text's end counts as a byte, the state after it, and three masks."""
    size = ends = may_ends = retreats = 0
    while size < _WINDOW_BYTES and begin + size <= end and not retreats:
        position = begin + size
        if position + 8 <= end and not load_eight_bytes(data, position) & TOP_BITS:
            flags, taken = 0, 8
            for byte in range(0, 8, 2):
                first = lookup.ascii_classes[data[position + byte]]
                step = _step(lookup, state, first, lookup.ascii_classes[data[position + byte + 1]])
                flags, state = flags | step << byte, step >> _STATE_SHIFT
        else:
            kind, taken = END, 1
            if position < end:
                code, taken = decode(data, position, end)
                if code == INVALID:
                    return INVALID, 0, 0, 0, 0
                kind = lookup.characters[code] & CLASS_MASK
            flags = _step(lookup, state, kind, CONTINUATION)
            state = flags >> _STATE_SHIFT
        ends |= (flags >> _ENDS_SHIFT & 0xFF) << size
        may_ends |= (flags >> _MAY_END_SHIFT & 0xFF) << size
        retreats = (flags >> _RETREATS_SHIFT & 0xFF) << size
        size += taken
    return size, state, ends, may_ends, retreats


@inlined
def _step(lookup: Lookup, state: int, first: int, second: int) -> int:
    return lookup.double_steps[first * CLASSES + second + state]


@inlined
def state_after_space(lookup: Lookup) -> int:
    return _step(lookup, automaton.START, lookup.ascii_classes[SPACE], CONTINUATION) >> _STATE_SHIFT


@inlined
def isolated_part(lookup: Lookup, data: Bytes, begin: int, end: int) -> tuple[int, bool]:
    """The end of the first text that `Digits` makes, and whether that is a digit."""
    position = begin
    while position < end:
        code, size = decode(data, position, end)
        if code != INVALID and lookup.characters[code] & CLASS_MASK == ISOLATED:
            return (position + size, True) if position == begin else (position, False)
        position += size
    return end, False

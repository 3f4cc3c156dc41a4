"""The split as two automata that never go back, so that a warp's lanes can run them in step.

The automaton of automaton.py retreats when a longer word turns out not to be there. A first pass,
from the text's end to its start, finds that out beforehand. Its state is an *outlook*: the set of
that automaton's states from which the text ahead still leads to the end of a word. It turns each
character into a *symbol*, which is its class refined by the outlook after it. The second pass reads
the symbols from the start, and knows at each one whether a word ends there.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .automaton import ENDS, MAY_END, MOST_STATES, RETREATS, START
from .characters import CLASSES, END

MOST_OUTLOOKS = 16
SYMBOLS = 64
STARTS_A_WORD = 0x80


class Passes(NamedTuple):
    """Outlook 0 is that at the end of a text."""

    backward: NDArray[np.uint16]
    """By the outlook after a character, whether it starts a text, and its class: its symbol, and
    in the high byte the outlook before it."""
    forward: NDArray[np.uint8]
    """By the state before a character and its symbol: the state after it, and `STARTS_A_WORD`."""


def build_passes(automaton: NDArray[np.uint16]) -> Passes:
    backward = np.zeros((MOST_OUTLOOKS, 2, CLASSES), np.uint16)
    forward = np.zeros((MOST_STATES, SYMBOLS), np.uint8)
    is_used = np.isin(np.arange(MOST_STATES), automaton // CLASSES)
    is_used[START] = False
    outlooks: list[Hashable] = [tuple((automaton[:, END] & ENDS != 0) & is_used)]
    symbols: list[Hashable] = []
    for number, outlook in enumerate(outlooks):
        for kind, entries in enumerate(automaton.T):
            onward = entries // CLASSES
            goes_on = np.array(outlook)[onward] & (entries & (ENDS | RETREATS) == 0)
            starts = (entries & (ENDS | MAY_END | RETREATS) != 0) & ~goes_on
            before = tuple((goes_on | (entries & (ENDS | MAY_END) != 0)) & is_used)
            backward[number, 0, kind] = _number_of(before, outlooks) << 8
            for starts_text in (0, 1):
                column = np.where(starts | starts_text, onward[START] | STARTS_A_WORD, onward)
                symbol = _number_of(tuple(column), symbols)
                backward[number, starts_text, kind] |= symbol
                forward[:, symbol] = column
    return Passes(backward, forward)


def _number_of(item: Hashable, known: list[Hashable]) -> int:
    if item not in known:
        known.append(item)
    return known.index(item)

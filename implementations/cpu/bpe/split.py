"""Finding the ends of words with the automaton of models/bpe/automaton.py."""

from ...host.language import Bytes, Int64s, inlined
from ...host.utf8 import INVALID, decode
from ...models.bpe.automaton import ENDS, MAY_END, RETREATS, START, STATE_MASK
from ...models.bpe.characters import CLASS_MASK, END, ISOLATED
from .tables import Lookup

SPACE = ord(" ")


@inlined
def list_words(
    lookup: Lookup, data: Bytes, position: int, end: int, state: int, word_ends: Int64s
) -> int:
    """As many as `word_ends` holds. Returns their count, or `INVALID`."""
    count, may_end, automaton = 0, position, lookup.automaton
    while position < end and count < len(word_ends):
        # Apart from the retreat, so that a position never waits for the automaton's last step.
        entry, stop = 0, min(end, position + len(word_ends) - count)
        while position < stop:
            code, size = decode(data, position, end)
            if code == INVALID:
                return INVALID
            entry = automaton[state + (lookup.characters[code] & CLASS_MASK)]
            if entry & RETREATS:
                break
            word_ends[count] = position  # it stays only if a word ends here
            count += entry & ENDS
            may_end = position if entry & MAY_END else may_end
            position, state = position + size, entry & STATE_MASK
        if position == end and count < len(word_ends):
            entry = automaton[state + END]
            word_ends[count] = end
            count += entry & ENDS
        if entry & RETREATS:
            word_ends[count] = position = may_end
            count, state = count + 1, START
    return count


@inlined
def state_after_space(lookup: Lookup) -> int:
    return lookup.automaton[START + (lookup.characters[SPACE] & CLASS_MASK)] & STATE_MASK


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

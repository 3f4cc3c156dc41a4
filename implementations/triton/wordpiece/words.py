"""Turns a tile's listed words into tokens."""

import triton
import triton.language as tl

from ...models.wordpiece.fields import DeviceTables, Switches
from ..common.masks import contains, end_of_runs, with_next_strip, write_list
from ..common.warp import LANES, count_true, true_before
from .lookups import find_whole_word
from .splitters import split_words
from .tables import CODE_MASK, NO_ID
from .tile import GAP, TOKEN, Classes, Tile, is_character, load_listed, pack_span


@triton.jit
def look_up_whole_words(
    tables: DeviceTables,
    switches: Switches,
    tile: Tile,
    words: tl.tensor,
    joined: tl.tensor,
    unlettered: tl.tensor,
) -> tl.tensor:
    """Gives its id to each word that is one token. Lists the others, and returns their number.

    Only a word that starts in `unlettered` can have an id already.
    """
    joined_pairs = with_next_strip(joined)
    misses = 0
    done = 0
    while done < words:
        number = done + tl.arange(0, LANES)
        active = number < words
        begin = load_listed(tile.begins + number, active)
        end = tl.where(active, end_of_runs(joined_pairs, begin + 1), begin)
        slot = tl.load(tile.slots + begin, mask=active & contains(unlettered, begin), other=0)
        token = find_whole_word(tables, tile, begin, end - begin)
        if tl.max(end - begin, axis=0) > tables.max_word_chars:
            token = tl.where(
                are_too_long(tables, tile, begin, end), tl.cast(tables.unknown_id, tl.int32), token
            )
        is_added = slot & TOKEN != 0
        token = tl.where(is_added, slot & CODE_MASK, token)
        if switches.spans:
            span = trimmed_span(tile, begin, end, active & ~is_added)
            tl.store(tile.spans + begin, span, mask=active)

        tl.store(tile.whole_ids + number, token, mask=active)
        missed = active & (token == NO_ID)
        tl.store(tile.ends + number, end, mask=missed)
        tl.store(tile.misses + misses + true_before(missed), number, mask=missed)
        misses += count_true(missed)
        done += LANES
    return misses


@triton.jit
def are_too_long(tables: DeviceTables, tile: Tile, begin: tl.tensor, end: tl.tensor) -> tl.tensor:
    """All lanes count the characters of each word that has too many slots."""
    too_long = end - begin > tables.max_word_chars
    chosen_end = tl.max(tl.where(too_long, end, 0), axis=0)
    while chosen_end > 0:
        chosen = end == chosen_end
        counted = tl.max(tl.where(chosen, begin, 0), axis=0)
        characters = 0
        while counted < chosen_end:
            position = counted + tl.arange(0, LANES)
            slot = tl.load(tile.slots + position, mask=position < chosen_end, other=GAP)
            characters += count_true(is_character(slot))
            counted += LANES
        too_long &= ~chosen | (characters > tables.max_word_chars)
        chosen_end = tl.max(tl.where(too_long & (end < chosen_end), end, 0), axis=0)
    tl.debug_barrier()
    return too_long


@triton.jit
def trimmed_span(tile: Tile, begin: tl.tensor, end: tl.tensor, trim: tl.tensor) -> tl.tensor:
    """A word's span leaves out the dropped characters at its ends."""
    first, last = begin, end - 1
    while count_true(trim) > 0:
        late_start = ~is_character(tl.load(tile.slots + first, mask=trim, other=0))
        early_end = ~is_character(tl.load(tile.slots + last, mask=trim, other=0))
        first += late_start.to(tl.int32)
        last -= early_end.to(tl.int32)
        trim = (late_start | early_end) & (first < last)
    return pack_span(first, last)


@triton.jit
def encode_words(
    tables: DeviceTables,
    switches: Switches,
    tile: Tile,
    classes: Classes,
    starts: tl.tensor,
    joined: tl.tensor,
) -> tl.tensor:
    """`joined` holds the words' other slots. Returns the number of words."""
    words = write_list(tile.begins, starts)
    tl.debug_barrier()
    misses = look_up_whole_words(tables, switches, tile, words, joined, ~classes.letters)
    tl.debug_barrier()
    split_words(tables, switches, tile, misses)
    tl.debug_barrier()
    return words

"""Finding added tokens, as `AddedTokenFinder` does."""

from collections.abc import Callable
from typing import Any, Protocol

from ...explanation import SPELLED_SPACE
from ...host.language import Bytes, UInt32s, compiled, inlined, load_eight_bytes
from ...host.utf8 import INVALID, decode, decode_before
from ...models.added import IS_STRIPPED, IS_WORD, LSTRIP, RSTRIP, SINGLE_WORD, STARTS_RAW
from ...models.ids import NO_ID
from ...models.trie import Root
from .output import COUNTED, Output, write_id, write_span
from .trie import NO_EDGE, HasTrie, follow_edge, id_at

_RAW_ROOT, _NORMALIZED_ROOT = Root.RAW_ADDED.value, Root.NORMALIZED_ADDED.value
_PAIRS_PER_LOAD = 7
_SPELLED_SPACE = ord(SPELLED_SPACE)

Stretch = tuple[Bytes, int, int, bool]
"""Text, where in it a stretch begins and ends, and a flag of the model's that its parts inherit."""


class Lookup(HasTrie, Protocol):
    @property
    def characters(self) -> UInt32s: ...
    @property
    def added_starts(self) -> Bytes: ...
    @property
    def added_kinds(self) -> int:
        """All the flags that `added_starts` has."""


@inlined
def encode_round_tokens(
    encode_gap: Callable[..., int],
    kind: int,
    lookup: Lookup,
    scratch: Any,
    stretch: Stretch,
    output: Output,
    count: int,
) -> int:
    """Appends the added tokens of one `kind`, and has `encode_gap` append what lies between."""
    data, begin, end, flag = stretch
    done = token_end = begin
    while True:
        start, token_end, entry = _next_match(lookup, kind, data, token_end, end)
        wide_start, wide_end = start, token_end
        if entry & (SINGLE_WORD | LSTRIP | RSTRIP):
            wide_start, wide_end = _widen(lookup, stretch, done, start, token_end, entry)
            if wide_start >= wide_end:
                continue
        if done < wide_start:
            count = encode_gap(lookup, scratch, (data, done, wide_start, flag), output, count)
        if start == end or count < 0:
            return count
        if output.explains:
            count = _explain(lookup, data, wide_start, wide_end, output, count)
        else:
            write_id(output, count, entry & NO_ID)
            write_span(output, count, start, token_end, True)
            count += 1
        done = wide_end


@inlined
def _next_match(
    lookup: Lookup, kind: int, data: Bytes, start: int, end: int
) -> tuple[int, int, int]:
    """The start, end and entry of the leftmost-longest one. With none, it starts at `end`."""
    missed = missed_size = 0  # the text that the last search read in vain
    while start < end and lookup.added_kinds & kind:
        if start + _PAIRS_PER_LOAD < len(data):
            eight, kinds = load_eight_bytes(data, start), 0
            for pair in range(_PAIRS_PER_LOAD):
                kinds |= lookup.added_starts[eight >> 8 * pair & 0xFFFF]
            if not kinds & kind:
                start += _PAIRS_PER_LOAD
                continue
        root = _RAW_ROOT if kind == STARTS_RAW else _NORMALIZED_ROOT
        for place in range(start, min(start + _PAIRS_PER_LOAD, end)):
            if lookup.added_starts[data[place] | data[min(place + 1, end - 1)] << 8] & kind:
                if _is_repeated(data, missed, place, min(missed_size, end - place)):
                    continue
                entry, token_end = _longest_match(lookup, root, data, place, end)
                if entry != NO_ID:
                    return place, token_end, entry
                missed, missed_size = place, token_end - place
        start += _PAIRS_PER_LOAD
    return end, end, 0


@inlined
def _is_repeated(data: Bytes, earlier: int, later: int, size: int) -> bool:
    """Far quicker than a search, in a run that keeps nearly matching. Under 8 bytes never count."""
    for offset in range(0, size - 8, 8):
        if load_eight_bytes(data, earlier + offset) != load_eight_bytes(data, later + offset):
            return False
    earlier, later = earlier + size - 8, later + size - 8
    return size >= 8 and load_eight_bytes(data, earlier) == load_eight_bytes(data, later)


@inlined
def _longest_match(lookup: Lookup, node: int, data: Bytes, start: int, end: int) -> tuple[int, int]:
    """The entry and the end of the longest string below a root, or `NO_ID` and how far it read."""
    entry, entry_end, position = NO_ID, start, start
    while position < end:
        node, position = follow_edge(lookup, node, data[position]), position + 1
        if node == NO_EDGE:
            break
        if id_at(lookup, node) != NO_ID:
            entry, entry_end = id_at(lookup, node), position
    return entry, position if entry == NO_ID else entry_end


@compiled
def _widen(
    lookup: Lookup, stretch: Stretch, done: int, start: int, token_end: int, entry: int
) -> tuple[int, int]:
    """Over the whitespace that the token takes. The result is empty if it does not count."""
    data, begin, end, _ = stretch
    if entry & SINGLE_WORD and (
        _size_before(lookup, data, begin, start, IS_WORD)
        or _size_at(lookup, data, token_end, end, IS_WORD)
    ):
        return start, start
    while entry & LSTRIP:
        size = _size_before(lookup, data, done, start, IS_STRIPPED)
        start = max(start - size, done)
        if size == 0:
            break
    while entry & RSTRIP:
        token_end = max(token_end, done)  # the last token's whitespace is not read again
        size = _size_at(lookup, data, token_end, end, IS_STRIPPED)
        token_end += size
        if size == 0:
            break
    return start, token_end


@compiled
def _explain(lookup: Lookup, data: Bytes, begin: int, end: int, output: Output, count: int) -> int:
    characters = leading = trailing = 0
    position = begin
    while position < end:
        code, size = decode(data, position, end)
        is_space = code == _SPELLED_SPACE or lookup.characters[max(code, 0)] & IS_STRIPPED != 0
        leading += is_space and leading == characters
        trailing = trailing + 1 if is_space else 0
        characters, position = characters + 1, position + max(size, 1)
    write_id(output, count, COUNTED - leading)
    write_span(output, count, begin, end, True)
    write_id(output, count + 1, COUNTED - trailing)
    write_span(output, count + 1, begin, end, False)
    return count + 2


@inlined
def _size_before(lookup: Lookup, data: Bytes, begin: int, position: int, flag: int) -> int:
    """Of the character before `position` if it has `flag`, and otherwise 0."""
    code, size = decode_before(data, begin, position) if begin < position else (INVALID, 0)
    return size if code != INVALID and lookup.characters[code] & flag else 0


@inlined
def _size_at(lookup: Lookup, data: Bytes, position: int, end: int, flag: int) -> int:
    code, size = decode(data, position, end) if position < end else (INVALID, 0)
    return size if code != INVALID and lookup.characters[code] & flag else 0

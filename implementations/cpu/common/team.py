"""Threads that go through the chunks of one text together, without the GIL and without waiting.

A thread claims the next chunk and encodes it into an output of its own. It *delivers* those tokens
to the result once the counts of all earlier chunks are known, and till then goes on to others.
What it still holds when it returns is left to its caller.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...host.language import (
    Int64s,
    compiled,
    copy_cells,
    inlined,
    load_shared,
    replace_shared,
    store_shared,
)
from .chunk import Chunk, encode_chunk
from .output import Output, wants_spans

# A chunk's line in the ledger: the count of its tokens, their place in the result and their start
# in the thread's output, the rows that end in it, and the chunk that its thread claimed next.
COUNT, PLACE, START, FIRST_ROW, END_ROW, NEXT = range(6)
LINE_CELLS = 8
UNKNOWN = -1

_MOST_CHUNKS_A_CALL = 256
"""Python must get its turn to see an interrupt."""

Stop = tuple[int, int, int, int]
"""The count of tokens or an error, the row at fault, the chunk to go on from, and the oldest chunk
that is not delivered."""


class Team(NamedTuple):
    chunks: int
    resumed: int
    """The chunk that this thread has claimed already, or `UNKNOWN`."""
    claimed: Int64s
    """One cell, which counts the chunks that have a thread."""
    ledger: Int64s
    """With none, a thread is alone with one chunk, whose tokens stay in its output."""
    result: Output


@inlined
def encode_chunks(
    encode_stretch: Callable[..., int],
    lookup: Any,
    scratch: Any,
    chunk: Chunk,
    output: Output,
    team: Team,
) -> Stop:
    """`encode_stretch` is as for `encode_chunk`."""
    index = oldest = _claim(team) if team.resumed == UNKNOWN else team.resumed
    ledger, start = team.ledger, 0
    for _ in range(_MOST_CHUNKS_A_CALL):
        if index == team.chunks:
            break
        count, first_row, end_row = encode_chunk(
            encode_stretch, lookup, scratch, chunk, index, output, start
        )
        if len(ledger) == 0 or not 0 <= count <= len(output.ids):
            return count, end_row, index, oldest
        line, index = LINE_CELLS * index, _claim(team)
        ledger[line + START], ledger[line + NEXT] = start, index
        ledger[line + FIRST_ROW], ledger[line + END_ROW] = first_row, end_row
        store_shared(ledger, line + COUNT, count - start)
        while oldest < index and _deliver(team, LINE_CELLS * oldest, output, chunk.token_offsets):
            oldest = ledger[LINE_CELLS * oldest + NEXT]
        start = count if oldest < index else 0
    return 0, 0, index, oldest


@inlined
def _claim(team: Team) -> int:
    """The next chunk, or their count if there is none."""
    while True:
        index = load_shared(team.claimed, 0)
        if index == team.chunks or replace_shared(team.claimed, 0, index, index + 1):
            return index


@compiled
def _deliver(team: Team, line: int, output: Output, token_offsets: Int64s) -> bool:
    """False if it is too early. Tokens that do not fit the result are only counted."""
    ledger, result, place = team.ledger, team.result, _find_place(team.ledger, line)
    if place == UNKNOWN:
        return False
    store_shared(ledger, line + PLACE, place)
    start, count = ledger[line + START], ledger[line + COUNT]
    if place + count <= len(result.ids):
        copy_cells(result.ids, place, output.ids, start, count)
        if wants_spans(result):
            copy_cells(result.spans, 2 * place, output.spans, 2 * start, 2 * count)
            copy_cells(result.word_starts, place, output.word_starts, start, count)
    for row in range(ledger[line + FIRST_ROW], ledger[line + END_ROW]):
        token_offsets[row + 1] += place - start
    return True


@inlined
def _find_place(ledger: Int64s, line: int) -> int:
    """Adds up the counts before it, back to a chunk whose place is known."""
    between, place = 0, load_shared(ledger, line + PLACE)
    while place == UNKNOWN:
        line -= LINE_CELLS
        count = load_shared(ledger, line + COUNT)
        if count == UNKNOWN:
            return UNKNOWN
        between, place = between + count, load_shared(ledger, line + PLACE)
    return place + between

"""The naive Triton kernel: a program a row, a character at a time, over the same tables.

Everything is a scalar, so 31 of a program's 32 lanes repeat the first, and the longest row decides
when the kernel ends. The host code, and its limits, are those of the other naive kernels.
"""

from collections.abc import Callable

import triton
import triton.language as tl

from warppiece.implementations.device.runtime import Runtime
from warppiece.implementations.models.wordpiece.fields import DeviceTables, Switches
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.triton.backend import TritonBackend
from warppiece.implementations.triton.common.trie import (
    NO_ID,
    RARE_ID,
    RAW_ADDED_ROOT,
    step_trie,
    walk_from,
)
from warppiece.implementations.triton.common.utf8 import LONGEST_UTF8, decode_utf8
from warppiece.implementations.triton.launcher import CupyLauncher, Kernel, Launcher, triton_types
from warppiece.implementations.triton.wordpiece.long_words import longest_piece
from warppiece.implementations.triton.wordpiece.lookups import cursor_for_piece
from warppiece.implementations.triton.wordpiece.tables import (
    ALONE,
    CODE_MASK,
    DROPPED,
    EXPANDS,
    KIND_MASK,
    LONGEST_EXPANSION,
    RARE_CODE,
)

from ..naive import NaiveBackend

TOKEN = tl.constexpr(1 << 23)
"""Marks a slot that holds an id, and not a character."""
INVALID = tl.constexpr(-1)
"""Stands for the count of a row that is not UTF-8."""


@triton.jit
def append(slots: tl.tensor, count: tl.tensor, value: tl.tensor) -> tl.tensor:
    tl.debug_barrier()  # lane 0 stores what all lanes load
    tl.store(slots + count, value)
    tl.debug_barrier()
    return count + 1


@triton.jit
def longest_added(
    tables: DeviceTables, text: tl.tensor, position: tl.tensor, end: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:
    """The id of the added token at `position`, or NO_ID, and its end."""
    longest = NO_ID
    covered = position
    walk = walk_from(RAW_ADDED_ROOT, position)
    while position < end:
        walk, step = step_trie(tables, walk, tl.load(text + position).to(tl.int32))
        position += step.taken.to(tl.int32)
        longest = tl.where(step.id != NO_ID, step.id & NO_ID, longest)
        covered = tl.where(step.id != NO_ID, position, covered)
        position = tl.where(step.is_last, end, position)
    return longest, covered


@triton.jit
def append_normalized(
    tables: DeviceTables, slots: tl.tensor, count: tl.tensor, code: tl.tensor
) -> tl.tensor:
    entry = tl.load(tables.characters + code).to(tl.int32)
    if entry & EXPANDS != 0:
        for i in tl.static_range(LONGEST_EXPANSION):
            part = tl.load(tables.expansions + (entry & CODE_MASK) * LONGEST_EXPANSION + i).to(
                tl.int32
            )
            if part != 0:
                count = append(slots, count, part)
    elif entry & KIND_MASK != DROPPED:
        is_rare = entry & CODE_MASK == RARE_CODE
        slot = tl.where(is_rare, TOKEN | RARE_ID, entry & (CODE_MASK | KIND_MASK))
        count = append(slots, count, slot)
    return count


@triton.jit
def normalize(tables: DeviceTables, text: tl.tensor, end: tl.tensor, slots: tl.tensor) -> tl.tensor:
    """Fills the slots with raw added tokens, and characters with their kinds."""
    position = tl.full((), 0, tl.int64)
    count = position
    while (position < end) & (count != INVALID):
        token, after = longest_added(tables, text, position, end)
        if token != NO_ID:
            count = append(slots, count, token | TOKEN)
            position = after
        else:
            four = tl.full((), 0, tl.uint32)
            for i in tl.static_range(LONGEST_UTF8):
                byte = tl.load(text + position + i, mask=position + i < end, other=0)
                four |= byte.to(tl.uint32) << 8 * i
            code, length, valid = decode_utf8(four)
            if valid:
                count = append_normalized(tables, slots, count, code)
            else:
                count = tl.full((), INVALID, tl.int64)
            position += length
    return count


@triton.jit
def split_word(
    tables: DeviceTables,
    switches: Switches,
    slots: tl.tensor,
    begin: tl.tensor,
    end: tl.tensor,
    earlier: tl.tensor,
) -> tl.tensor:
    count = earlier
    position = begin
    while position < end:
        cursor = cursor_for_piece(tables, position > begin)
        start = tl.where(end - begin > tables.max_word_chars, end, position)
        token, position = longest_piece(tables, switches, cursor, slots, start, end)
        if token == NO_ID:
            token = tl.cast(tables.unknown_id, tl.int32)
            count = earlier
        count = append(slots, count, token)
    return count


@triton.jit
def split_row(
    tables: DeviceTables, switches: Switches, slots: tl.tensor, end: tl.tensor
) -> tl.tensor:
    position = tl.full((), 0, tl.int64)
    count = position
    while position < end:
        slot = tl.load(slots + position)
        after = position + 1
        if slot & TOKEN != 0:
            count = append(slots, count, slot & CODE_MASK)
        elif slot & KIND_MASK == ALONE:
            append(slots, position, slot & CODE_MASK)
            count = split_word(tables, switches, slots, position, after, count)
        elif slot <= CODE_MASK:  # a letter
            while tl.load(slots + after, mask=after < end, other=TOKEN) <= CODE_MASK:
                after += 1
            count = split_word(tables, switches, slots, position, after, count)
        position = after
    return count


@triton.jit
def encode_row(
    data: tl.tensor,
    offsets: tl.tensor,
    staged: tl.tensor,
    counts: tl.tensor,
    tables: DeviceTables,
    switches: Switches,
) -> None:
    """A row has no more characters or tokens than bytes, so it is staged at its own offset."""
    row = tl.program_id(0)
    begin, end = tl.load(offsets + row), tl.load(offsets + row + 1)
    count = normalize(tables, data + begin, end - begin, staged + begin)
    if count != INVALID:
        count = split_row(tables, switches, staged + begin, count)
    tl.store(counts + row + 1, count)


KERNEL = Kernel(
    encode_row,
    {
        "data": "*u8",
        "offsets": "*i64",
        "staged": "*i32",
        "counts": "*i64",
        "tables": triton_types(DeviceTables),
        "switches": Switches(hash_file=False, normalized_added_tokens=False, spans=False),
    },
)


class NaiveTritonBackend(NaiveBackend):
    name = "triton-naive"

    def __init__(
        self,
        tables: WordPieceTables,
        runtime: Runtime | None = None,
        launcher: Launcher | None = None,
    ) -> None:
        self._launcher = launcher or CupyLauncher()
        super().__init__(tables, runtime)

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return TritonBackend.unavailable_reason()

    def _load_encode_rows(self) -> Callable[..., None]:
        run = self._launcher.load(KERNEL, self._device_tables)

        def launch(*arrays: object) -> None:
            count, *addresses = memoryview(self._rows(*arrays)).cast("q")
            if count:
                run(count, addresses)

        return launch

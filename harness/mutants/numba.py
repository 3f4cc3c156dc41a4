"""The bugs in the `numba` backend's kernels."""

from functools import partial

from .planting import Mutant

_NUMBA = "implementations/numba"
_Mutant = partial(Mutant, backend="numba")

NUMBA_MUTANTS = [
    _Mutant(
        "numba-word-cut-at-lane-edge",
        "A lane does not look at the last byte of the lane before it.",
        f"{_NUMBA}/common/masks.py",
        {"mask << 1 | of_previous_lane(mask) >> LANE_BYTES - 1": "mask << 1"},
    ),
    _Mutant(
        "numba-lead-byte-loses-a-bit",
        "The highest bit that a character's first byte carries is dropped.",
        f"{_NUMBA}/common/utf8.py",
        {"u32(0x7F) >> length": "u32(0x3F) >> length"},
    ),
    _Mutant(
        "numba-narrow-ids-misplaced",
        "Ids of 16 bits are staged as if their segment were the first.",
        f"{_NUMBA}/common/segments.py",
        {"_as_narrow(chunk.staged_ids) + segment.staged": "_as_narrow(chunk.staged_ids)"},
    ),
    _Mutant(
        "numba-left-pair-forgotten",
        "After a join, the pair that the new token makes with the one before it is never ranked.",
        f"{_NUMBA}/bpe/merges.py",
        {"has_before, has_after = first > word.begin,": "has_before, has_after = first < 0,"},
        model="bpe",
    ),
    _Mutant(
        "numba-words-span-rows",
        "The split goes on from one row into the next.",
        f"{_NUMBA}/bpe/split.py",
        {"text_starts = tile.row_starts[lane()] | between(": "text_starts = between("},
        model="bpe",
    ),
    _Mutant(
        "numba-last-byte-is-its-own-id",
        "A word's last byte, if it is not merged, takes its value for its id.",
        f"{_NUMBA}/bpe/merges.py",
        {"context.small.byte_ids[tile.text[last]]": "u32(tile.text[last])"},
        model="bpe",
    ),
]

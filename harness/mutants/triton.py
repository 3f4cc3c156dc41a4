"""The bugs in the `triton` backend's kernels."""

from functools import partial

from .planting import Mutant

_TRITON = "implementations/triton"
_Mutant = partial(Mutant, backend="triton")

TRITON_MUTANTS = [
    _Mutant(
        "triton-word-cut-at-lane-edge",
        "A lane does not look at the last byte of the lane before it.",
        f"{_TRITON}/common/masks.py",
        {"mask << 1 | of_previous_lane(mask) >> 31": "mask << 1"},
    ),
    _Mutant(
        "triton-lead-byte-loses-a-bit",
        "The highest bit that a character's first byte carries is dropped.",
        f"{_TRITON}/common/utf8.py",
        {"tl.full((), 0x7F, tl.uint32)": "tl.full((), 0x3F, tl.uint32)"},
    ),
    _Mutant(
        "triton-narrow-ids-misplaced",
        "Ids of 16 bits are staged as if their segment were the first.",
        f"{_TRITON}/common/segments.py",
        {"tl.pointer_type(tl.int16)) + segment.staged": "tl.pointer_type(tl.int16))"},
    ),
    _Mutant(
        "triton-no-pair-to-the-left",
        "A token that was just made is never joined to the one before it.",
        f"{_TRITON}/bpe/merges.py",
        {"before.id, token, has_before)": "before.id, token, has_before & ~active)"},
        model="bpe",
    ),
    _Mutant(
        "triton-words-run-across-rows",
        "The split is not told where the later rows of a tile start.",
        f"{_TRITON}/bpe/split.py",
        {"load_own(tile.row_starts) | only(": "only("},
        model="bpe",
    ),
]

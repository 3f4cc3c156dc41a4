"""The bugs. Several are cuDF's own, moved to the like place in our code.

The fuzzer knows nothing of them: no strategy may be written to find one.
"""

from .bpe import BPE_MUTANTS
from .cpu import CPU_MUTANTS
from .numba import NUMBA_MUTANTS
from .planting import Mutant, Needs
from .triton import TRITON_MUTANTS

_GPU = "implementations/device"
_CUPY, _TABLES = "implementations/cupy/wordpiece", "implementations/models/wordpiece"

_CUPY_MUTANTS = [
    Mutant(
        "rows-multiple-of-64",
        "There are rows + 1 offsets, but they are written in blocks of 64 counted for rows.",
        "implementations/cupy/common/segments.cuh",
        {
            "chunk.row_offsets[row] = count;": (
                "if (row < max((chunk.rows + 63) / 64, 1ll) * 64) chunk.row_offsets[row] = count;"
            )
        },
    ),
    Mutant(
        "hash-without-wraparound",
        "The hash file's builder uses the textbook formula, with no reduction mod 2^64.",
        "reference/cudf/hash_builder.py",
        {
            "= universal_hash(key, a, b, size)": "= (a * key + b) % (2**48 + 21) % size",
            "{universal_hash(key, a, b, size):": "{(a * key + b) % (2**48 + 21) % size:",
        },
    ),
    Mutant(
        "empty-bin",
        "A key that falls in an empty bin of a hash file is looked up all the same.",
        f"{_CUPY}/lookups.cuh",
        {"if (size == 0) return NO_ID;": ""},
    ),
    Mutant(
        "unchecked-key",
        "A hash file's slot is trusted without comparing its key.",
        f"{_CUPY}/lookups.cuh",
        {"slot >> 16 == key": "true"},
    ),
    Mutant(
        "half-checked-word",
        "The table of whole words compares only the first eight bytes.",
        "implementations/models/words.cuh",
        {"slot.key[2] == parts[first + 2]": "true"},
    ),
    Mutant(
        "unchecked-parent",
        "A trie edge is known by its character alone, whichever node it leaves.",
        "implementations/models/trie.cuh",
        {"edge.parent == node && ": ""},
    ),
    Mutant(
        "word-cut-at-tile-edge",
        "A word across a tile's edge is encoded as two.",
        f"{_CUPY}/encode.cuh",
        {"end = last_of(starts);": "end = view.end;"},
    ),
    Mutant(
        "word-cut-at-lane-edge",
        "A lane does not look at the last byte of the lane before it.",
        "implementations/cupy/common/masks.cuh",
        {"__funnelshift_l(of_previous_lane(mask), mask, 1)": "mask << 1"},
    ),
    Mutant(
        "token-cut-at-tile-edge",
        "An added token across a tile's edge is not left for the next tile.",
        f"{_CUPY}/added_tokens.cuh",
        {"token.could_go_on && is_in_next_tile(token.position)": "false"},
    ),
    Mutant(
        "lanes-choose-alone",
        "A lane does not learn of an added token that reaches into its slots.",
        "implementations/cupy/common/added_tokens.cuh",
        {"if (__all_sync(ALL_LANES, is_settled)) return chosen;": "return chosen;"},
    ),
    Mutant(
        "single-word-after-a-word",
        "A `single_word` token is taken though a letter comes before it.",
        f"{_CUPY}/added_tokens.cuh",
        {"!follows_word && !precedes_word": "!precedes_word"},
    ),
    Mutant(
        "cut-inside-added-token",
        "Segments may be cut at punctuation inside a special token.",
        f"{_TABLES}/cuts.py",
        {"~(in_raw | in_normalized)": "~in_normalized"},
    ),
    Mutant(
        "words-join-across-rows",
        "A word runs on from the end of one row into the next.",
        f"{_CUPY}/encode.cuh",
        {"classes.letters & ~tile.row_starts.own()": "classes.letters"},
    ),
    Mutant(
        "slice-starts-at-zero",
        "The text is taken to start at byte 0, not at its first offset.",
        f"{_GPU}/plan.cu",
        {"max(chunk.start.byte, offset_within_data(chunk, 0))": "chunk.start.byte"},
    ),
    Mutant(
        "chunk-forgets-tokens",
        "Each chunk counts the tokens of the one before it, not of all before it.",
        f"{_GPU}/pipeline.py",
        {"self._tokens += status.tokens": "self._tokens = status.tokens"},
    ),
    Mutant(
        "word-limit-off-by-one",
        "A word of exactly the longest length is unknown if it has more bytes than characters.",
        f"{_CUPY}/splitters.cuh",
        {"word.end) > limit": "word.end) >= limit"},
    ),
    Mutant(
        "sixteen-bit-ids",
        "An id loses its bits above the sixteenth.",
        f"{_CUPY}/tile.cuh",
        {"= id >> 16;": "= 0;"},
    ),
    Mutant(
        "surrogates-accepted",
        "The UTF-8 check lets encoded surrogates through.",
        f"{_GPU}/utf8.cuh",
        {"code - FIRST_SURROGATE >= SURROGATES": "true"},
    ),
    Mutant(
        "lost-spill-flags",
        "The trie's builder overwrites a slot's spill flags when it marks a leaf.",
        "implementations/models/trie.py",
        {"edges[slots, FLAGS] |= LEAF": "edges[slots, FLAGS] = LEAF"},
    ),
    Mutant(
        "totals-not-zeroed",
        "The counters of a chunk are allocated but not cleared.",
        f"{_GPU}/pipeline.py",
        {"totals = runtime.zeros(": "totals = runtime.empty("},
    ),
    Mutant(
        "write-past-the-end",
        "The row after the last gets its first special token too.",
        f"{_GPU}/gather.cu",
        {"if (row < chunk.rows) write_ids(": "write_ids("},
    ),
    Mutant(
        "pair-ends-in-type-zero",
        "The special token that ends a pair has the first text's token type.",
        f"{_GPU}/cells.cuh",
        {"packing.windows.second_begins != nullptr": "false"},
    ),
    Mutant(
        "short-batch-ignores-errors",
        "A short padded batch is returned without a look at what the kernels said of its text.",
        f"{_GPU}/short_batch.py",
        {"status.check(text)": "pass"},
    ),
    Mutant(
        "one-launch-ignores-errors",
        "The kernel that encodes and packs at once does not tell the host of bad text.",
        f"{_CUPY}/padded_rows.cu",
        {"*batch.is_unusual = 1;": "*batch.is_unusual = count != INVALID_TEXT;"},
    ),
    Mutant(
        "letters-share-a-bit",
        "In the alphanumeric trie, a capital is taken for its small letter.",
        f"{_CUPY}/splitters.cuh",
        {"child_bit(letter(position++))": "child_bit(letter(position++) | 0x20)"},
    ),
    Mutant(
        "letter-without-continuation",
        "The alphanumeric trie serves a letter that cannot continue a word.",
        f"{_TABLES}/alphanumeric.py",
        {"all(c in branches[root] for root in _ROOTS)": "c in branches[Root.WORD]"},
    ),
    Mutant(
        "half-a-list",
        "A tile with more tokens than its list holds loses those of the later lanes.",
        "implementations/cupy/common/segments.cuh",
        {"if (listing.is_last) return;": "return;"},
    ),
    Mutant(
        "narrow-ids-too-narrow",
        "Ids are staged in 16 bits even if one of them is the mark of a rare row there.",
        f"{_GPU}/chunk.py",
        {"highest_id < RARE_ID % (1 << 16)": "highest_id < 1 << 16"},
    ),
    Mutant(
        "read-past-the-end",
        "The last lane loads all its 32 bytes, wherever the text ends.",
        "implementations/cupy/common/utf8.cuh",
        {"position + LANE_BYTES <= chunk.size": "position < chunk.size"},
        Needs.SANITIZER,
    ),
    Mutant(
        "missing-barrier",
        "Warps read the byte classes in shared memory before all have written them.",
        f"{_CUPY}/encode.cuh",
        {"__syncthreads();": ""},
        Needs.EMULATOR,
    ),
    Mutant(
        "endless-long-word",
        "A word that fills a tile is left for the next tile, which starts at the same place.",
        f"{_CUPY}/encode.cuh",
        {"if (end == view.first) {": "if (end < view.first) {"},
        Needs.EMULATOR,
    ),
]

LISTED = [*_CUPY_MUTANTS, *BPE_MUTANTS, *NUMBA_MUTANTS, *TRITON_MUTANTS, *CPU_MUTANTS]

MUTANTS = {mutant.name: mutant for mutant in LISTED}

FORMER_NAMES = {
    f"{what}-cut-at-window-edge": f"{what}-cut-at-tile-edge" for what in ("word", "token")
}
"""`--mutant` still takes these."""

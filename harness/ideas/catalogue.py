"""Each idea, and the plainer code that stands in for it."""

from typing import NamedTuple

from ..mutants import Patch

_COMMON, _DEVICE = "implementations/cupy/common", "implementations/device"
_WORDPIECE, _BPE = "implementations/cupy/wordpiece", "implementations/cupy/bpe"


class Idea(NamedTuple):
    name: str
    title: str
    """As in "the kernel without ..."."""
    patches: tuple[Patch, ...]


def _idea(name: str, title: str, edits: dict[str, dict[str, str]]) -> Idea:
    return Idea(name, title, tuple(Patch(file, each) for file, each in edits.items()))


NOTHING = _idea("nothing", "nothing taken out", {})

_WHOLE_WORDS = "whole_words", "one lookup for a whole word"
_POOLING = "pooled_misses", "pooling the words that are not one token"
_SMALL_TABLES = "small_tables", "small tables in shared memory"

# The rest of the loop's body then takes 32 words at a time, from the front of the list.
_IN_ROUNDS = """for (int round = 0; round < listing.count; round += WARP) {
    int in_round = min(listing.count - round, WARP);
    if (lane() < in_round) tile.list[lane()] = tile.list[round + lane()];
    __syncwarp();
    int misses ="""
_ROUNDS = {"int misses =": _IN_ROUNDS, "} while (!listing.is_last)": "}} while (!listing.is_last)"}

_REFILL = _idea(
    "refill",
    "free lanes taking the next word",
    {f"{_COMMON}/warp.cuh": {"taken < count ? REFILL_LANES : WARP": "WARP"}},
)
_QUEUE = _idea(
    "queue",
    "free warps taking the next segment",
    {
        f"{_DEVICE}/chunk.cuh": {
            "i64 index = take_segment(chunk);": (
                "i64 index = __shfl_sync(ALL_LANES, thread_index() / WARP, 0);"
            ),
            "index = take_segment(chunk))": "index += gridDim.x * (blockDim.x / WARP))",
        }
    },
)
_VECTOR_LOADS = _idea(
    "vector_loads",
    "loading text 16 bytes at a time",
    {
        f"{_COMMON}/utf8.cuh": {
            "a = __ldcs(vectors);\n        b = __ldcs(vectors + 1);": """LaneText text = {};
                for (int i = 0; i < LANE_BYTES; ++i) {
                    text.words[i / 4] |= u32(chunk.data[position + i]) << 8 * (i % 4);
                }
                return text;"""
        }
    },
)
_NARROW = {"if (chunk.narrow)": "if (false)"}
_NARROW_IDS = _idea(
    "narrow_ids",
    "staging ids in 16 bits",
    {
        f"{_COMMON}/segments.cuh": _NARROW,
        f"{_WORDPIECE}/long_words.cuh": _NARROW,
        f"{_DEVICE}/gather.cu": _NARROW,
    },
)
_CONVERGENCE = _idea(
    "convergence",
    "showing that a warp stays together",
    {
        f"{_COMMON}/warp.cuh": {
            "__shfl_sync(ALL_LANES, threadIdx.x / WARP, 0)": "threadIdx.x / WARP"
        }
    },
)
_INLINE_PTX = _idea(
    "inline_ptx",
    "two instructions in inline PTX",
    {
        f"{_COMMON}/warp.cuh": {
            "#ifdef __CUDA_ARCH__\n    int bit;": "#if 0\n    int bit;",
            "*= 2) {\n#ifdef __CUDA_ARCH__": "*= 2) {\n#if 0",
        }
    },
)
_SHARED = (_REFILL, _QUEUE, _VECTOR_LOADS, _NARROW_IDS, _CONVERGENCE, _INLINE_PTX)

_SEARCH_ALONE = """__device__ inline u32 search_alone(const Tables& tables, u32 code) {
    if (code == RARE_CODE) return RARE_ID;
    TrieWalk walk = {WORD_ROOT};
    Step step;
    do step = walk.step(tables, code);
    while (!step.taken && !step.is_last);
    return step.id == NO_ID || tables.max_word_chars == 0 ? tables.unknown_id : step.id;
}
struct Tile {"""

_OF_WORDPIECE = (
    _idea(
        *_WHOLE_WORDS,
        {
            f"{_WORDPIECE}/words.cuh": {
                "look_up_whole_words(tile, tables, listing.count)": "listing.count"
            }
        },
    ),
    _idea(
        *_POOLING,
        {f"{_WORDPIECE}/words.cuh": _ROUNDS | {"tables, listing.count)": "tables, in_round)"}},
    ),
    _idea(
        "alphanumeric_trie",
        "the alphanumeric trie",
        {f"{_WORDPIECE}/words.cuh": {"!HASH_FILE && __all_sync(ALL_LANES, decoded == 0)": "false"}},
    ),
    _idea(
        "lone_characters",
        "the table of lone characters",
        {
            f"{_WORDPIECE}/tile.cuh": {"struct Tile {": _SEARCH_ALONE},
            f"{_WORDPIECE}/normalize.cuh": {
                "__ldg(tables.alone_ids + code)": "search_alone(tables, code)"
            },
            f"{_WORDPIECE}/output.cuh": {
                "const u32* ascii_ids": "const Tables& tables",
                "ascii_ids[tile.high[first]]": "search_alone(tables, tile.high[first])",
            },
            f"{_WORDPIECE}/encode.cuh": {"workspace.ascii_ids": "tables"},
        },
    ),
    _idea(
        *_SMALL_TABLES,
        {
            f"{_WORDPIECE}/encode.cuh": {
                "workspace.byte_classes": "tables.byte_classes",
                "workspace.ascii_ids": "tables.alone_ids",
            }
        },
    ),
)

_POINTERS = """struct SmallTables {
    const u32 *byte_flags, *kinds, *byte_ids;
    const u8* class_offsets;
    const u16* backward;
    const signed char* forward;
    __device__ void fill(const Tables& t) {
        *this = {t.byte_flags, t.kinds, t.byte_ids, t.class_offsets, t.backward,
                 reinterpret_cast<const signed char*>(t.forward)};
        __syncthreads();
    }
};
struct Unused {"""
_NO_LONG_WORDS = {"misses = sift_words(tile.list, misses, look_up_long, keep);": ""}
_BEGIN_ALONE = """word = next_word;
    if (UNREACHABLE_TOKENS && take_unreachable(tile, tables, word)) return;
    begin_word(tile, tables, small, word);"""
_PROBE_BYTES = """first_slot(
    ranks_of(tables).probe(small.byte_ids[pair % BYTE_VALUES], small.byte_ids[pair / BYTE_VALUES]),
    0, small.byte_ids[pair % BYTE_VALUES])"""
_EDGES = """u32 least = min(slots[max(last - 1, begin)], slots[max(last - 2, begin)]);
#pragma unroll
        for (int i = 0; i < 3; ++i) least = min(least, slots[min(begin + i, last)]);"""
_SCAN = "for (int first = (begin + 3) & ~3; first <= last_four;"
_PLAIN_SCAN = """for (int slot = begin; slot < last; ++slot) least = min(least, slots[slot]);
    for (int first = 0; false;"""
_HALVES = "#pragma unroll 1\n            for (int half = "

_OF_BPE = (
    _idea(
        *_WHOLE_WORDS,
        {
            f"{_BPE}/words.cuh": _NO_LONG_WORDS
            | {"sift_words(tile.list, listing.count, look_up, keep)": "listing.count"}
        },
    ),
    _idea("long_words", "a second lookup for a long word", {f"{_BPE}/words.cuh": _NO_LONG_WORDS}),
    _idea(
        *_POOLING, {f"{_BPE}/words.cuh": _ROUNDS | {"listing.count, look_up": "in_round, look_up"}}
    ),
    _idea(
        "guessed_states",
        "guessing a neighbour's state",
        {
            f"{_BPE}/split.cuh": {
                "read_backward<GUESS_BYTES>(0, 0)": "0",
                "read_forward<GUESS_BYTES>(back, 0, starts)": "0",
            }
        },
    ),
    _idea(
        "looped_split",
        "looping over halves in the split",
        {
            f"{_BPE}/split.cuh": {
                _HALVES + first: f"#pragma unroll\nfor (int half = {first}" for first in "01"
            }
        },
    ),
    _idea(
        "begin_together",
        "lanes beginning words together",
        {
            f"{_BPE}/words.cuh": {"begin_words(tile, tables, small, misses);": ""},
            f"{_BPE}/merges.cuh": {"word = next_word;": _BEGIN_ALONE},
        },
    ),
    _idea(
        "byte_pairs",
        "a direct table of byte pairs",
        {f"{_BPE}/merges.cuh": {"__ldg(tables.byte_pairs + pair)": _PROBE_BYTES}},
    ),
    _idea(
        "pairs_at_once",
        "loading several byte pairs at once",
        {f"{_BPE}/merges.cuh": {"int PAIRS_AT_ONCE = ": "int PAIRS_AT_ONCE = 1, USUAL = "}},
    ),
    _idea(
        "two_loads",
        "loading a pair's two slots at once",
        {
            f"{_BPE}/lookups.cuh": {
                "u64 second = ": (
                    "u64 second = (first & KEY_MASK) == (u64(left) << FIELD_BITS | right) ? first :"
                )
            }
        },
    ),
    _idea(
        "overlapped_search",
        "searching while ranks load",
        {
            f"{_BPE}/merges.cuh": {
                "best = is_run ? tile.slots[end] : least_slot();": "",
                "best = min(best, min(left_pair, right_pair));": (
                    "best = is_run ? min(tile.slots[end], min(left_pair, right_pair)) "
                    ": least_slot();"
                ),
            }
        },
    ),
    _idea(
        "four_slots",
        "searching four slots a load",
        {f"{_BPE}/merges.cuh": {_EDGES: "u32 least = NO_PAIR;", _SCAN: _PLAIN_SCAN}},
    ),
    _idea(
        *_SMALL_TABLES,
        {
            f"{_BPE}/tables.cuh": {"struct __align__(16) SmallTables {": _POINTERS},
            f"{_BPE}/encode.cu": {"__shared__ SmallTables small;": "SmallTables small;"},
        },
    ),
)

IDEAS = {
    model: {idea.name: idea for idea in (NOTHING, *own, *_SHARED)}
    for model, own in (("wordpiece", _OF_WORDPIECE), ("bpe", _OF_BPE))
}
"""By model and name."""

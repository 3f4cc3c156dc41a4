// Merges a long word with the whole warp, in parts.
//
// A row of tokens is a word's encoding if each two neighbours are the encoding of their own bytes.
// So two runs of tokens that were merged apart can be joined at a *seam*, if some earlier merging
// had the same two tokens side by side there.
#pragma once
#include "runs.cuh"

constexpr int LONG_WORD_LANES = 8;
// A tile's last tokens may change with the rest of their word, so the next merges this much again.
constexpr int OVERLAP = 192;

// Those of `starts` whose words fill that many of the following lanes.
__device__ inline Mask long_word_starts(Tile& tile, Mask starts) {
    u32 unfilled = ~__ballot_sync(ALL_LANES, tile.joined.own() == ~0u);
    bool is_long = (__funnelshift_rc(unfilled, ~0u, lane() + 1) & low_bits(LONG_WORD_LANES)) == 0;
    return is_long ? starts & bits_from(highest_bit(~tile.joined.own())) : 0;
}

struct LongWordMerger {
    static constexpr int PART = 36;       // with 32, all lanes would use one bank of shared memory
    static constexpr int MOST_TRIES = 2;  // before one lane merges it all, as a run of spaces needs

    Tile& tile;
    const Tables& tables;
    const SmallTables& small;
    Range word;

    // Each lane merges a part, and picks a seam near its middle. Then it merges from there to the
    // next seam. A seam that has not kept its two tokens is given up. Masks count from `begin`.
    __device__ void merge() {
        int begin = word.begin + PART * lane();
        bool has_middle = lane() > 0 && begin + PART <= word.end;
        Mask start = begin < word.end, first_tokens = 0;
        for (int tries = 0;; ++tries) {
            merge_from(begin + highest_bit(start), start != 0);
            Mask tokens = ~tile.inner.from(has_middle ? begin : 0);
            if (tries == 0) {
                first_tokens = tokens;
                start = has_middle ? middle_of(tokens) : lane() == 0;
            }
            Mask changed = has_middle ? tokens ^ first_tokens : 0;
            bool holds = (changed & around(first_tokens, start)) == 0;
            if (has_middle && (!holds || tries == MOST_TRIES)) start = 0;
            if (__all_sync(ALL_LANES, holds && tries > 0)) return;
        }
    }

    // Each lane that `has_part` merges from its `begin` to the next such lane's.
    __device__ void merge_from(int begin, bool has_part) {
        __syncwarp();
        u32 later = __ballot_sync(ALL_LANES, has_part) & bits_from(lane() + 1);
        int next = __shfl_sync(ALL_LANES, begin, later ? __ffs(later) - 1 : 0);
        Range part = {begin, later ? next : word.end};
        Merger merger = {tile, tables, small};
        if (has_part) begin_word(tile, tables, small, part);
        __syncwarp();
        if (has_part) merger.start(part);
        while (__any_sync(ALL_LANES, !merger.is_idle())) {
            if (!merger.is_idle()) merger.step();
            follow_runs(merger);
            __syncwarp();
        }
        if (SPANS && has_part && begin != word.begin) tile.span_ends[begin] &= ~STARTS_WORD;
        __syncwarp();
    }

    // The last token up to the middle that is neither the first nor the last of all, if any.
    __device__ static Mask middle_of(Mask tokens) {
        Mask fitting = tokens & ~1u & low_bits(min(highest_bit(tokens), PART / 2 + 1));
        return fitting & bits_from(highest_bit(fitting));
    }

    // From the start of the token before the seam, through the start of the second one after it.
    __device__ static Mask around(Mask tokens, Mask seam) {
        Mask earlier = tokens & (seam - 1), later = tokens & ~earlier & ~seam;
        return seam ? bits_from(highest_bit(earlier)) & (later ^ (later - 1)) : 0;
    }
};

// With `ignore_merges`, whether a token that merging would not make could be this word. Any
// that is merged here, whole or in parts, is longer than OVERLAP.
__device__ inline bool may_be_unreachable(const Tile& tile, const Tables& tables, int begin) {
    Range front = {begin, begin + OVERLAP};
    return search_unreachable(tile, tables, front).position == front.end;
}

__device__ inline void merge_long_words(Tile& tile, const Tables& tables, const SmallTables& small,
                                        Mask starts) {
    for (int begin = first_of(starts); begin != TILE_BYTES; begin = first_of(starts)) {
        starts &= ~before(begin + 1);
        Range word = {begin, first_of(~tile.joined.own() & ~before(begin + 1))};
        LongWordMerger{tile, tables, small, word}.merge();
        bool is_unsure = UNREACHABLE_TOKENS && may_be_unreachable(tile, tables, begin);
        if (is_unsure) tile.rare.own() |= only(begin);
    }
}

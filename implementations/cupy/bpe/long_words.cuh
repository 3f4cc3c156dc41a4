// Merges a long word with the whole warp, in parts.
//
// A row of tokens is a word's encoding if each two neighbours are the encoding of their own bytes.
// So two runs of tokens that were merged apart can be joined at a *seam*, if some earlier merging
// had the same two tokens side by side there.
#pragma once
#include "runs.cuh"

constexpr int LONG_WORD_LANES = 8;
constexpr int LONG_WORD = LONG_WORD_LANES * LANE_BYTES;

// Those of `starts` whose words fill that many of the following lanes.
__device__ inline Mask long_word_starts(Tile& tile, Mask starts) {
    u32 unfilled = ~__ballot_sync(ALL_LANES, tile.joined.own() == ~0u);
    bool is_long = (__funnelshift_rc(unfilled, ~0u, lane() + 1) & low_bits(LONG_WORD_LANES)) == 0;
    return is_long ? starts & bits_from(highest_bit(~tile.joined.own())) : 0;
}

struct LongWordMerger {
    static constexpr int MOST_TRIES = 2;  // before one lane merges it all, as a run of spaces needs

    Tile& tile;
    const Tables& tables;
    const SmallTables& small;
    Range word;

    // Each lane merges its own slots, and picks a seam near their middle. Then it merges from there
    // to the next seam. A seam that has not kept its two tokens is given up.
    __device__ void merge() {
        Mask inside = between(word.begin, word.end), head = only(word.begin);
        Mask first_tokens = merge_from(inside & -inside);
        Mask seam = inside == ~0u ? middle_of(first_tokens) : 0;
        Mask around = around_seam(first_tokens, seam);
        for (int tries = 1;; ++tries) {
            Mask tokens = merge_from(head ? head : seam);
            bool holds = head || ((tokens ^ first_tokens) & around) == 0;
            if (__all_sync(ALL_LANES, holds)) return;
            if (!holds || tries == MOST_TRIES) seam = around = 0;
        }
    }

    // A lane with a `start` merges up to the next such lane's. Returns where tokens start.
    __device__ Mask merge_from(Mask start) {
        int begin = lane_start() + highest_bit(start);
        u32 later = __ballot_sync(ALL_LANES, start != 0) & bits_from(lane() + 1);
        int next = __shfl_sync(ALL_LANES, begin, later ? __ffs(later) - 1 : 0);
        Range part = {begin, later ? next : word.end};
        Merger merger = {tile, tables, small};
        __syncwarp();
        if (start) begin_word(tile, tables, small, part);
        __syncwarp();
        if (start) merger.start(part);
        while (__any_sync(ALL_LANES, !merger.is_idle())) {
            if (!merger.is_idle()) merger.step();
            follow_runs(merger);
            __syncwarp();
        }
        if (SPANS && start && begin != word.begin) tile.span_ends[begin] &= ~STARTS_WORD;
        __syncwarp();
        return ~tile.inner.own();
    }

    // A token that is neither the lane's first nor its last, if there is one in the first half.
    __device__ static Mask middle_of(Mask tokens) {
        Mask fitting = tokens & ~1u & low_bits(min(highest_bit(tokens), LANE_BYTES / 2 + 1));
        return fitting & bits_from(highest_bit(fitting));
    }

    // From the start of the token before the seam, through the start of the second one after it.
    __device__ static Mask around_seam(Mask tokens, Mask seam) {
        Mask earlier = tokens & (seam - 1), later = tokens & ~earlier & ~seam;
        return seam ? bits_from(highest_bit(earlier)) & (later ^ (later - 1)) : 0;
    }
};

// With `ignore_merges`, whether a token that merging would not make is as long as a long word.
__device__ inline bool may_be_unreachable(const Tile& tile, const Tables& tables, int begin) {
    Range front = {begin, begin + LONG_WORD};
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

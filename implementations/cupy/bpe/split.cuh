// Finds words. The tile is shared out at cuts, and each lane runs the split's automaton over its
// own range. models/bpe/automaton.py explains the table.
#pragma once
#include "tile.cuh"

// The first cut after a character that starts in the lane's bytes, if it lies in them too.
// `cuts_of` gives a character's entry of the cuts, from its entry of `kinds`.
template <class CutsOf>
__device__ Mask first_cut(const Tile& tile, const SmallTables& small, const View& view,
                          CutsOf cuts_of) {
    int end = min(lane_start() + LANE_BYTES, view.end);
    u32 left = 0;
#pragma unroll 1
    for (int position = max(lane_start(), view.first); position < end; ++position) {
        u32 entry = small.kinds[tile.kinds[position]], cuts = cuts_of(entry);
        if (left & cuts) return 1u << position % LANE_BYTES;
        if ((entry & CLASS_MASK) != CONTINUATION) left = cuts >> MOST_RULES;
    }
    return 0;
}

// From the lane's first of `cuts` to the next lane's, or to `end`. It is empty if it has none.
__device__ inline Range own_range(Mask cuts, int end) {
    int begin = cuts ? lane_start() + __ffs(cuts) - 1 : end;
    u32 later_lanes = __ballot_sync(ALL_LANES, cuts != 0) & bits_from(lane() + 1);
    int next = __shfl_sync(ALL_LANES, begin, later_lanes ? __ffs(later_lanes) - 1 : 0);
    return {begin, cuts && later_lanes ? next : end};
}

__device__ inline void mark_word_ends(Tile& tile, const SmallTables& small, Range range) {
    int position = range.begin, may_end = position;
    int text_end = tile.row_starts.first_between(position + 1, range.end);
    u32 state = START;
    for (bool more = position < range.end; more;) {
        u32 kind = position < text_end ? small.kinds[tile.kinds[position]] & CLASS_MASK : END;
        u32 entry = small.automaton[state + kind];
        if (entry & MAY_END) may_end = position;
        if (entry & RETREATS) position = may_end;
        if (entry & (ENDS | RETREATS)) tile.word_ends.add(position);
        state = entry & STATE_MASK;
        if (position == text_end) {
            more = position < range.end;
            if (more) text_end = tile.row_starts.first_between(position + 1, range.end);
            state = START;
        } else if (!(entry & RETREATS)) {
            ++position;
        }
    }
}

// Returns the slots before `end` where a word starts, and leaves the others in `tile.joined`.
__device__ inline Mask find_words(Tile& tile, const SmallTables& small, const View& view,
                                  Range range, int end) {
    tile.word_ends.own() = between(view.first, view.first + 1);
    __syncwarp();
    mark_word_ends(tile, small, range);
    __syncwarp();
    Mask inside = between(view.first, end), starts = tile.word_ends.own() & inside;
    tile.joined.own() = inside & ~starts;
    if (lane() == 0) tile.joined.bits[WARP] = 0;  // `reach_from` reads past the last lane
    return starts;
}

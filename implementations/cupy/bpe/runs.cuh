// A run of one pair, such as spaces make, is joined with no lookups.
#pragma once
#include "merges.cuh"

// All lanes call it. If the two tokens before a lane's best pair are what that pair makes, each
// join of the run leaves the same pairs as theirs did, and none of those comes sooner. The last
// join has another neighbour, and is left to `step`.
__device__ inline void follow_runs(Merger& merger) {
    u32* slots = merger.tile.slots;
    u32 rank = merger.best >> POSITION_BITS;
    int first = merger.best & POSITION_MASK, left_bytes = 0;
    Token made = {NO_ID, 0};
    u32 twins = NO_PAIR;  // the first slot of such a token before another
    bool goes_on = !merger.is_idle() && first > merger.word.begin;
    if (goes_on) {
        made = merger.token_ending_at(first - 1);
        int last = first - made.length;
        goes_on = made.id == merger.made_by(rank) && last > merger.word.begin &&
                  merger.token_ending_at(last - 1).id == made.id;
        if (goes_on) twins = slots[last - made.length];
        left_bytes = Merger::length_in(slots[first + 1]);
    }
    for (;; first += made.length) {
        int end = first + made.length;
        goes_on = goes_on && merger.has_rank(end, rank) &&
                  Merger::length_in(slots[end + 1]) == left_bytes;
        if (!__any_sync(ALL_LANES, goes_on)) return;
        if (goes_on) {
            if (twins < NO_PAIR) twins += made.length;
            slots[first - made.length] = twins;
            merger.join(first, first + left_bytes, end, made.id);
            merger.best += made.length;
        }
        __syncwarp();
    }
}

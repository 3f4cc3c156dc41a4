// Seeks the longest string of the trie that starts at one slot, a step at a time.
#pragma once
#include "../../models/trie.cuh"

struct Search {
    TrieWalk walk;
    int position;
    bool is_over = false;
    bool could_go_on = false;  // whether a longer string was possible where it stopped

    u32 entry = NO_ID;  // of the longest so far
    int last = 0;       // the slot of its last character
    int end = 0;

    __device__ static Search from(u32 root, int start) { return {{root}, start}; }

    __device__ static Search none() { return {{}, 0, true}; }

    // `step` is the walk's, for a character of `width` slots. `goes_on` says whether a string may
    // take in a later slot.
    template <class GoesOn>
    __device__ void advance(Step step, int width, GoesOn goes_on) {
        if (step.id != NO_ID) {
            entry = step.id;
            last = position;
            end = position + width;
        }
        if (step.taken) position += width;
        could_go_on = !step.is_last;
        is_over = step.is_last || (step.taken && !goes_on(position));
    }
};

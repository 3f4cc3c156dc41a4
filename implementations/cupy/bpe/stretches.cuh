// Takes a stretch with no cut that is longer than a tile, such as one long word.
//
// split.cuh must see where the text ends, so here the automaton of models/bpe/automaton.py reads it
// from the left. A tile stops at the last word that is sure to start. If one word fills the tile,
// it stops at a token, which the next tile must find again to make a seam (long_words.cuh).
#pragma once
#include "long_words.cuh"

// A stretch has one warp to itself, so a longer segment is left to the host.
constexpr i64 LONGEST_STRETCH = 1 << 20;

constexpr u32 END = 0;                              // the class after the text
constexpr u32 ENDS = 1, MAY_END = 2, RETREATS = 4;  // an entry's bits, below the next state
constexpr u32 STATE_MASK = ~(CLASSES - 1);

struct Reading {
    Mask starts;
    int sure_end;  // the last word reaches at least this far
    u32 state;
};

// The lanes look 32 slots ahead, and pass over those that leave the state as it is. Unless the text
// `ends`, more of it follows.
__device__ inline Reading read_words(const Tile& tile, const Tables& tables,
                                     const SmallTables& small, Range text, u32 state, bool ends) {
    Reading reading = {0, text.begin, state};
    for (int position = text.begin;;) {
        int slot = position + lane();
        u32 kind = slot < text.end ? small.kinds[tile.kinds[slot]] % CLASSES : END;
        u32 entry = __ldg(tables.automaton + reading.state + kind);
        bool stops = slot >= text.end || (entry & ~MAY_END) != reading.state || lane() == WARP - 1;
        int passed = __ffs(__ballot_sync(ALL_LANES, stops)) - 1;
        bool is_read = lane() <= passed && slot < text.end;
        u32 may_end = __ballot_sync(ALL_LANES, is_read && entry & MAY_END);
        if (may_end) reading.sure_end = position + highest_bit(may_end);
        entry = __shfl_sync(ALL_LANES, entry, passed);
        position += passed;

        if (position == text.end && !(ends && entry & RETREATS)) return reading;
        if (entry & RETREATS) position = reading.sure_end;
        if (entry & (ENDS | RETREATS)) reading.starts |= only(position);
        reading.state = entry & RETREATS ? START : entry & STATE_MASK;
        position += !(entry & RETREATS);
    }
}

struct Stretch {
    Tile& tile;
    const Tables& tables;
    const SmallTables& small;
    int begin;
    bool is_closed = false;  // whether it ends in this tile
    bool word_goes_on = false;

    // Returns where words start, and moves `end` back to where the text is sure.
    __device__ Mask find_words(int& end) {
        u32 state = tile.resume.state;
        Reading reading = read_words(tile, tables, small, {begin, end}, state, is_closed);
        word_goes_on = !is_closed && first_of(reading.starts) == TILE_BYTES;
        if (!is_closed) end = word_goes_on ? reading.sure_end : last_to_resume_at(reading.starts);
        Mask inside = between(begin, end), starts = (reading.starts | only(begin)) & inside;
        tile.set_joined(inside & ~starts);
        return starts;
    }

    // Whether the tile holds only a part of its first word.
    __device__ bool has_part() const { return word_goes_on || tile.resume.state != START; }

    // Once the words are merged. Returns the slot where the next tile starts: `begin` on failure.
    __device__ int finish(int end) {
        Mask tokens = ~tile.inner.own() | ~before(end);
        Resume resume = tile.resume;
        if (resume.state != START) {
            if (token_bytes_at(tokens, begin) != resume.token_bytes) return begin;
            if (SPANS && lane() == 0) tile.span_ends[begin] &= ~STARTS_WORD;
        }
        if (!word_goes_on) {
            tile.set_resume({!is_closed});
            return end;
        }
        int next = last_to_resume_at(tokens & before(end - OVERLAP));
        // No word was listed, so the kinds are still there.
        u32 state = read_words(tile, tables, small, {begin, next}, resume.state, false).state;
        tile.set_resume({true, u16(state), u16(token_bytes_at(tokens, next))});
        return next;
    }

    __device__ static int token_bytes_at(Mask tokens, int first) {
        return first_of(tokens & ~before(first + 1)) - first;
    }

    // The last of `slots` that starts a character from which NFC never looks back, or else `begin`.
    __device__ int last_to_resume_at(Mask slots) const {
        while (slots != 0 && !can_resume_at(lane_start() + highest_bit(slots))) {
            slots &= low_bits(highest_bit(slots));
        }
        return last_of(slots | only(begin));
    }

    __device__ bool can_resume_at(int slot) const {
        if (is_continuation(tile.text[slot])) return false;
        return !NFC || !(__ldg(tables.characters + code_at(tile.text, slot)) & ACTIVE);
    }
};

// Takes added tokens out of a lane's range, leftmost-longest. None reaches across a cut.
//
// The text is in NFC by now, or else its row is redone, so normalised tokens are sought in it too.
#pragma once
#include "lookups.cuh"
#include "tile.cuh"

struct AddedTokenFinder {
    Tile& tile;
    const Tables& tables;
    const SmallTables& small;
    Range range;

    // All lanes call it together.
    __device__ void take_all(u32 root, Mask candidates) {
        if (!__any_sync(ALL_LANES, candidates != 0)) return;
        tile.candidates.own() = candidates;
        __syncwarp();
        int start = tile.candidates.first_between(range.begin, range.end);
        while (start < range.end) {
            Match match = {NO_ID, start};
            if (tile.kinds[start] != TAKEN) {
                auto goes_on = [&](int position) { return continues_text(position); };
                match = longest_match(tables, root, tile.text, start, goes_on);
            }
            int done = match.number == NO_ID ? start + 1 : take(start, match);
            start = tile.candidates.first_between(done, range.end);
        }
        __syncwarp();
    }

    // Returns the end of what it takes.
    __device__ int take(int start, Match match) {
        u32 entry = __ldg(tables.added + match.number);
        int begin = start, end = match.end;
        while (entry & LSTRIP && continues_text(begin) && is_whitespace(begin - 1)) --begin;
        while (entry & RSTRIP && continues_text(end) && is_whitespace(end)) ++end;
        bool may_overlap = tile.candidates.first_between(match.end, end) < end;
        // With PREFIX_SPACE, the text after it may need one.
        if (entry & SINGLE_WORD || may_overlap || PREFIX_SPACE) tile.rare.add(start);

        tile.put_token(start, match.end - 1, entry & NO_ID, true);
        tile.tokens.add(start);
        for (int position = begin; position < end; ++position) {
            tile.kinds[position] = TAKEN;
            tile.taken.add(position);
        }
        return end;
    }

    // Whether a slot belongs to the same text as the one before it.
    __device__ bool continues_text(int position) const {
        return position > range.begin && position < range.end && !tile.row_starts.has(position) &&
               tile.kinds[position] != TAKEN;
    }

    __device__ bool is_whitespace(int position) const {
        return small.kinds[tile.kinds[position]] & WHITESPACE;
    }
};

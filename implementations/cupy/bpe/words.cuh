// Turns words into tokens.
#pragma once
#include "merges.cuh"

struct ListedWords {
    const Tile& tile;

    __device__ Range bounds(int index) const {
        int begin = tile.list[index];
        return {begin, end_of_word(tile.joined, begin)};
    }
};

// Leaves the tokens of the words that begin at `starts` in their slots, and in `tile.tokens`.
__device__ inline void encode_words(Tile& tile, const Tables& tables, const SmallTables& small,
                                    Mask starts) {
    auto look_up = [&](u32 begin) {
        return find_whole_word(tables, tile.text, begin, tile.joined.reach_from(begin));
    };
    auto keep = [&](u32 begin, WholeWord word) {
        tile.put_token(begin, begin + word.length - 1, word.id, true);
    };
    tile.tokens.own() |= starts;
    Listing listing;
    do {
        listing = make_list(tile.list, starts);
        int misses = sift_words(tile.list, listing.count, look_up, keep);
        split_words(Merger{tile, tables, small}, ListedWords{tile}, misses);
    } while (!listing.is_last);
}

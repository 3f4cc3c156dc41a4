// Turns words into tokens.
#pragma once
#include "long_words.cuh"

struct ListedWords {
    const Tile& tile;

    __device__ Range bounds(int index) const {
        int begin = tile.list[index];
        return {begin, end_of_word(tile.joined, begin)};
    }
};

// All lanes do this together, before they start merging at their own pace.
__device__ inline void begin_words(Tile& tile, const Tables& tables, const SmallTables& small,
                                   int count) {
    for (int round = 0; round < count; round += WARP) {
        if (round + lane() < count) {
            Range word = ListedWords{tile}.bounds(round + lane());
            bool is_taken = UNREACHABLE_TOKENS && take_unreachable(tile, tables, word);
            if (!is_taken) begin_word(tile, tables, small, word);
        }
        __syncwarp();
    }
}

// Leaves the ids of the words that begin at `starts` in the first slots of their tokens, and the
// other slots in `tile.inner`. One that begins at `part_start` is not a whole word.
__device__ inline void encode_words(Tile& tile, const Tables& tables, const SmallTables& small,
                                    Mask starts, Mask part_start) {
    auto look_up = [&](u32 begin) {
        return find_whole_word(tables, tile.text, begin, tile.joined.reach_from(begin));
    };
    auto look_up_long = [&](u32 begin) {
        return find_long_word(tables, tile.text, begin, tile.joined.reach_from(begin));
    };
    auto keep = [&](u32 begin, WholeWord word) {
        tile.put_token(begin, begin + word.length - 1, word.id, true);
    };
    tile.inner.own() = ~starts;
    Mask long_starts = long_word_starts(tile, starts) | part_start;
    merge_long_words(tile, tables, small, long_starts);
    starts &= ~long_starts;
    Listing listing;
    do {
        listing = make_list(tile.list, starts);
        int misses = sift_words(tile.list, listing.count, look_up, keep);
        misses = sift_words(tile.list, misses, look_up_long, keep);
        begin_words(tile, tables, small, misses);
        split_words(Merger{tile, tables, small}, ListedWords{tile}, misses);
    } while (!listing.is_last);
}

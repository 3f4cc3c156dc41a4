// Turns words into tokens.
#pragma once
#include "splitters.cuh"

constexpr int STEPS_PER_CHECK = 2;  // sweep: 1, 4

// The words in a tile's list. Each has a token in its first slot until that is retracted.
struct ListedWords {
    Tile& tile;

    __device__ Bounds bounds(int index) const {
        int begin = tile.list[index], end = end_of_word(tile.joined, begin);
        if (SPANS) tile.tokens.remove(begin);  // it may start with dropped characters
        return {begin, end};
    }

    __device__ Character at(int position) const { return tile.at(position); }

    __device__ u32 ascii_at(int position) const { return tile.high[position]; }

    __device__ bool starts_character(int position) const { return tile.characters.has(position); }

    __device__ int count_characters(int begin, int end) const {
        return tile.characters.count(begin, end);
    }

    __device__ void emit(int first, int last, u32 id, bool starts_word) {
        tile.put_token(first, last, id, starts_word);
        tile.tokens.add(first);
    }

    __device__ void retract(Bounds word) { tile.tokens.remove(word.begin, word.end); }
};

// Gives its id to each listed word that is one token. Keeps the others listed, and counts them.
__device__ inline int look_up_whole_words(Tile& tile, const Tables& tables, int count) {
    auto look_up = [&](u32 begin) {
        return Cursor::whole_word(tables, tile, begin, tile.joined.reach_from(begin));
    };
    auto keep = [&](u32 begin, WholeWord word) {
        tile.put_token(begin, begin + word.length - 1, word.id, true);
    };
    return sift_words(tile.list, count, look_up, keep);
}

// Leaves the tokens of the words that begin at `starts` in their slots, and returns those slots.
// `joined` holds the words' other slots, and `decoded` those that are not plain ASCII.
__device__ inline Mask encode_words(Tile& tile, const Tables& tables, Mask starts, Mask joined,
                                    Mask decoded) {
    tile.joined.own() = joined;
    tile.tokens.own() = starts;
    // One loop takes all the misses: two would each wait for their longest word. Pooling those of
    // a block's warps fills more lanes, but the barriers cost more than that saves.
    bool is_alphanumeric = !HASH_FILE && __all_sync(ALL_LANES, decoded == 0);
    ListedWords listed = {tile};
    Listing listing;
    do {
        listing = make_list(tile.list, starts);
        int misses = look_up_whole_words(tile, tables, listing.count);
        if (is_alphanumeric) {
            AlphanumericSplitter<ListedWords> splitter = {tables, listed};
            split_words<STEPS_PER_CHECK>(splitter, listed, misses);
        } else {
            split_words<STEPS_PER_CHECK>(Splitter<ListedWords>{tables, listed}, listed, misses);
        }
    } while (!listing.is_last);
    return tile.tokens.own();
}

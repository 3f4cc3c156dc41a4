// Turns words into tokens.
#pragma once
#include "splitters.cuh"

// Splits `count` words across the warp. Lanes that have finished a word take the next ones.
template <template <class> class Machine, class Words>
__device__ void split_words(const Tables& tables, Words& words, int count) {
    constexpr int REFILL_LANES = 8;  // starting words holds up the others, so several start at once
    constexpr int STEPS_PER_CHECK = 2;
    Machine<Words> splitter = {tables, words};
    for (int taken = 0; taken < count;) {
        u32 idle = __ballot_sync(ALL_LANES, splitter.is_idle());
        int index = taken + __popc(idle & low_bits(lane()));
        if (splitter.is_idle() && index < count) splitter.start(words.bounds(index));
        taken += __popc(idle);

        int enough_idle = taken < count ? REFILL_LANES : WARP;
        do {
#pragma unroll
            for (int i = 0; i < STEPS_PER_CHECK; ++i) {
                if (!splitter.is_idle()) splitter.step();
            }
        } while (__popc(__ballot_sync(ALL_LANES, splitter.is_idle())) < enough_idle);
        if (splitter.is_idle()) splitter.finish();
        __syncwarp();
    }
}

// The words in a tile's list. Each has a token in its first slot until that is retracted.
struct ListedWords {
    Tile& tile;

    __device__ Bounds bounds(int index) const {
        int begin = tile.list[index], last = begin, reach;
        do {
            reach = tile.joined.reach_from(last);
            last += reach - 1;
        } while (reach == SharedMask::LONGEST_REACH);
        if (SPANS) tile.tokens.remove(begin);  // it may start with dropped characters
        return {begin, last + 1};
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
    int misses = 0;
    for (int round = 0; round < count; round += WARP) {
        bool active = round + lane() < count;
        u32 begin = tile.list[min(round + lane(), count - 1)];
        int length = tile.joined.reach_from(begin);
        WholeWord word = Cursor::whole_word(tables, tile, begin, length);
        bool missed = active & !word.found;
        u32 missing = __ballot_sync(ALL_LANES, missed);
        __syncwarp();  // a word's load takes in the slots of its neighbours
        if (active & word.found) tile.put_token(begin, begin + length - 1, word.id, true);
        if (missed) tile.list[misses + __popc(missing & low_bits(lane()))] = begin;
        misses += __popc(missing);
        __syncwarp();
    }
    return misses;
}

// Leaves the tokens of the words that begin at `starts` in their slots, and returns those slots.
// `joined` holds the words' other slots, and `decoded` those that are not plain ASCII.
__device__ inline Mask encode_words(Tile& tile, const Tables& tables, Mask starts, Mask joined,
                                    Mask decoded) {
    tile.joined.own() = joined;
    tile.tokens.own() = starts;
    // One loop takes all the misses: two would each wait for their longest word.
    bool is_alphanumeric = !HASH_FILE && __all_sync(ALL_LANES, decoded == 0);
    ListedWords listed = {tile};
    Listing listing;
    do {
        listing = make_list(tile, starts);
        int misses = look_up_whole_words(tile, tables, listing.count);
        if (is_alphanumeric) {
            split_words<AlphanumericSplitter>(tables, listed, misses);
        } else {
            split_words<Splitter>(tables, listed, misses);
        }
    } while (!listing.is_last);
    return tile.tokens.own();
}

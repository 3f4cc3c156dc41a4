// Merges words in their slots, a lane a word and a join a step.
//
// A token's first slot holds the rank of its pair with the next token, above its own position. So
// the least slot of the word is the best pair, and the leftmost on a tie. All other slots have
// NO_PAIR, and are greater: a token's second and last hold its id and length too, and a first slot
// with no pair holds its id. When no pair is left, every token's id is therefore in its first slot.
#pragma once
#include "../common/search.cuh"
#include "lookups.cuh"
#include "tile.cuh"

constexpr int POSITION_BITS = 10;
constexpr u32 POSITION_MASK = (1 << POSITION_BITS) - 1;
constexpr u32 NO_PAIR = 1u << 31;
constexpr int LENGTH_SHIFT = 21;  // of the length less one
constexpr u32 PAIR_MASK = BYTE_VALUES * BYTE_VALUES - 1;
constexpr int LONG_SCAN = 32;  // in a shorter word, looking for a run costs more than it saves

struct Token {
    u32 id;
    int length;
};

__device__ inline u32 first_slot(const PairProbe& rank, int position, u32 id) {
    return rank.is_found() ? rank.value() << POSITION_BITS | position : NO_PAIR | id;
}

// Makes each byte of the word a token.
__device__ inline void begin_word(Tile& tile, const Tables& tables, const SmallTables& small,
                                  Range word) {
    constexpr int PAIRS_AT_ONCE = 7;  // sweep: 3, 5
    int last = word.end - 1;
#pragma unroll 1
    for (int first = word.begin; first < last; first += PAIRS_AT_ONCE) {
        const u32* words = reinterpret_cast<const u32*>(tile.text) + u32(first) / 4;
        int bits = 8 * (word.end - first);  // what lies past the word would cost more cache lines
        u32 front = __funnelshift_r(words[0], words[1], 8 * first) & low_bits(bits);
        u32 back = __funnelshift_r(words[1], words[2], 8 * first) & low_bits(bits - 32);
        u32 slots[PAIRS_AT_ONCE];
#pragma unroll
        for (int i = 0; i < PAIRS_AT_ONCE; ++i) {
            u32 pair = __funnelshift_r(i < 4 ? front : back, back, 8 * i) & PAIR_MASK;
            slots[i] = __ldg(tables.byte_pairs + pair);
        }
#pragma unroll
        for (int i = 0; i < PAIRS_AT_ONCE; ++i) {
            int position = min(first + i, last);
            tile.slots[position] = slots[i] | (slots[i] < NO_PAIR ? position : 0);
        }
    }
    tile.slots[last] = NO_PAIR | small.byte_ids[tile.text[last]];
    for (int slot = word.begin; SPANS && slot <= last; ++slot) {
        tile.put_span(slot, slot, slot == word.begin);
    }
    tile.inner.remove(word.begin, word.end);
}

// With `ignore_merges`, a whole word may be a token that merging would not make.
__device__ inline Search search_unreachable(const Tile& tile, const Tables& tables, Range word) {
    Search token = Search::from(WORD_ROOT, word.begin);
    while (!token.is_over) {
        Step step = token.walk.step(tables, tile.text[token.position]);
        token.advance(step, 1, [&](int slot) { return slot < word.end; });
    }
    return token;
}

__device__ inline bool take_unreachable(Tile& tile, const Tables& tables, Range word) {
    Search token = search_unreachable(tile, tables, word);
    if (token.end != word.end) return false;
    for (int slot = word.begin; slot < word.end; ++slot) tile.slots[slot] = NO_PAIR;
    tile.put_token(word.begin, token.last, NO_PAIR | token.entry, true);
    return true;
}

struct Merger {
    Tile& tile;
    const Tables& tables;
    const SmallTables& small;
    Range word = {0, 0};
    u32 best = NO_PAIR;

    __device__ bool is_idle() const { return best >= NO_PAIR; }

    __device__ void start(Range next_word) {
        word = next_word;
        best = least_slot();
    }

    __device__ void step() {
        u32 rank = best >> POSITION_BITS;
        u32 id = made_by(rank);
        int first = best & POSITION_MASK;
        int second = first + length_in(tile.slots[first + 1]);
        int end = second + length_in(second_slot(second));
        bool has_before = first > word.begin, has_after = end < word.end;
        Token before = token_ending_at(first - has_before);
        Token after = token_with(end, second_slot(end));
        PairProbe left = ranks_of(tables).probe_if(has_before, before.id, id);
        PairProbe right = ranks_of(tables).probe_if(has_after, id, after.id);

        // The other pairs are searched while those two are on their way.
        int earlier = has_before ? first - before.length : first;
        tile.slots[earlier] = NO_PAIR;
        join(first, second, end, id);
        bool is_run = word.end - word.begin > LONG_SCAN && has_rank(end, rank);
        best = is_run ? tile.slots[end] : least_slot();  // no other can be less

        u32 left_pair = first_slot(left, earlier, before.id);
        u32 right_pair = first_slot(right, first, id);
        tile.slots[earlier] = left_pair;
        tile.slots[first] = right_pair;
        best = min(best, min(left_pair, right_pair));
    }

    __device__ void join(int first, int second, int end, u32 id) {
        tile.slots[first] = tile.slots[second] = NO_PAIR;
        u32 whole = NO_PAIR | (end - first - 1) << LENGTH_SHIFT | id;
        tile.slots[first + 1] = tile.slots[end - 1] = whole;
        tile.inner.add(second);
        tile.put_span(first, end - 1, first == word.begin);
    }

    __device__ void finish() {}

    __device__ u32 made_by(u32 rank) const {
        return RANKS_ARE_IDS ? rank : __ldg(tables.merged_ids + rank);
    }

    __device__ bool has_rank(int first, u32 rank) const {
        return first < word.end && tile.slots[first] >> POSITION_BITS == rank;
    }

    // Four slots a load, but for those at the ends. The word's last slot is never the least.
    __device__ u32 least_slot() const {
        constexpr int LOADS_AT_ONCE = 2;  // sweep: 1, 3
        int begin = word.begin, last = word.end - 1, last_four = (word.end & ~3) - 4;
        const u32* slots = tile.slots;
        u32 least = min(slots[max(last - 1, begin)], slots[max(last - 2, begin)]);
#pragma unroll
        for (int i = 0; i < 3; ++i) least = min(least, slots[min(begin + i, last)]);
#pragma unroll 1
        for (int first = (begin + 3) & ~3; first <= last_four; first += 4 * LOADS_AT_ONCE) {
#pragma unroll
            for (int i = 0; i < LOADS_AT_ONCE; ++i) {
                uint4 four = *reinterpret_cast<const uint4*>(slots + min(first + 4 * i, last_four));
                least = min(min(least, min(four.x, four.y)), min(four.z, four.w));
            }
        }
        return least;
    }

    // Of the token at `first`, or else the next token's first.
    __device__ u32 second_slot(int first) const {
        return first + 1 < word.end ? tile.slots[first + 1] : 0;
    }

    __device__ static int length_in(u32 slot) {
        return max(int(slot >> LENGTH_SHIFT) - int(NO_PAIR >> LENGTH_SHIFT) + 1, 1);
    }

    __device__ Token token_ending_at(int last) const { return token_with(last, tile.slots[last]); }

    // The token that `slot` describes if that is a later one, or else the byte at `position`.
    __device__ Token token_with(int position, u32 slot) const {
        int length = length_in(slot);
        return {length > 1 ? slot & NO_ID : small.byte_ids[tile.text[position]], length};
    }
};

// Merges one word in its slots, a join a step.
//
// A token's first slot holds the rank of its pair with the next token, above its own position. So
// the least slot of the word is the best pair, and the leftmost on a tie. Any later slot is greater
// than all of those, and a token's second and last hold its id and length.
#pragma once
#include "../common/search.cuh"
#include "lookups.cuh"
#include "tile.cuh"

constexpr int POSITION_BITS = 10;
constexpr u32 POSITION_MASK = (1 << POSITION_BITS) - 1;
constexpr u32 NO_PAIR = NO_ID << POSITION_BITS;
constexpr u32 LATER_SLOT = 1u << 31;

struct Token {
    u32 id;
    int length;
};

struct Merger {
    Tile& tile;
    const Tables& tables;
    const SmallTables& small;
    Range word = {0, 0};
    u32 best = NO_PAIR;

    __device__ bool is_idle() const { return best >= NO_PAIR; }

    __device__ void start(Range next_word) {
        if (UNREACHABLE_TOKENS && take_unreachable(next_word)) return;
        word = next_word;
        u32 left = tile.text[word.begin];
#pragma unroll 4
        for (int position = word.begin; position + 1 < word.end; ++position) {
            u32 right = tile.text[position + 1];
            u32 rank = __ldg(tables.byte_ranks + left + BYTE_VALUES * right);
            u32 pair = rank << POSITION_BITS | position;
            tile.slots[position] = pair;
            best = min(best, pair);
            left = right;
        }
        tile.slots[word.end - 1] = NO_PAIR;
    }

    __device__ void step() {
        u32 rank = best >> POSITION_BITS;
        u32 id = RANKS_ARE_IDS ? rank : __ldg(tables.merged_ids + rank);
        int first = best & POSITION_MASK;
        int second = first + token_from(first).length;
        int end = second + token_from(second).length;
        bool has_before = first > word.begin, has_after = end < word.end;
        Token before = has_before ? token_with(first - 1, tile.slots[first - 1]) : Token{id, 0};
        Token after = has_after ? token_from(end) : Token{id, 0};
        int earlier = first - before.length;
        u32 left_rank = has_before ? ranks_of(tables).find(before.id, id) : NO_ID;
        u32 right_rank = has_after ? ranks_of(tables).find(id, after.id) : NO_ID;

        // The other pairs are searched while those two are on their way.
        tile.slots[earlier] = tile.slots[first] = tile.slots[second] = LATER_SLOT;
        u32 whole = LATER_SLOT | id << POSITION_BITS | (end - first - 1);
        tile.slots[first + 1] = tile.slots[end - 1] = whole;
        best = least_slot();
        u32 left_pair = left_rank << POSITION_BITS | earlier;
        u32 right_pair = right_rank << POSITION_BITS | first;
        tile.slots[earlier] = left_pair;
        tile.slots[first] = right_pair;
        best = min(best, min(left_pair, right_pair));
    }

    __device__ void finish() {
        for (int first = word.begin; first < word.end;) {
            Token token = token_from(first);
            if (token.id == RARE_ID) tile.rare.add(first);  // a byte that has no token
            tile.put_token(first, first + token.length - 1, token.id, first == word.begin);
            tile.tokens.add(first);
            first += token.length;
        }
        word = {0, 0};
    }

    // Four slots at a time. The last slot of a word is never the least, and so can stand in.
    __device__ u32 least_slot() const {
        constexpr int LONG_WORD = 32;
        int position = word.begin, last = word.end - 1;
        u32 least = NO_PAIR;
        if (last - position >= LONG_WORD) {
            least = least_of_four(position, last);
#pragma unroll 4
            for (position = (position + 4) & ~3; position + 4 <= word.end; position += 4) {
                uint4 four = *reinterpret_cast<const uint4*>(tile.slots + position);
                least = min(min(least, min(four.x, four.y)), min(four.z, four.w));
            }
        }
#pragma unroll 1
        for (; position < last; position += 4) least = min(least, least_of_four(position, last));
        return least;
    }

    __device__ u32 least_of_four(int first, int last) const {
        u32 least = tile.slots[first];
#pragma unroll
        for (int i = 1; i < 4; ++i) least = min(least, tile.slots[min(first + i, last)]);
        return least;
    }

    __device__ Token token_from(int first) const {
        return token_with(first, first + 1 < word.end ? tile.slots[first + 1] : 0);
    }

    // The token that `slot` describes if that is a later one, or else the byte at `position`.
    __device__ Token token_with(int position, u32 slot) const {
        if (slot < LATER_SLOT) return {small.byte_ids[tile.text[position]], 1};
        return {slot >> POSITION_BITS & NO_ID, int(slot & POSITION_MASK) + 1};
    }

    // With `ignore_merges`, a whole word may be a token that merging would not make.
    __device__ bool take_unreachable(Range whole) {
        Search token = Search::from(WORD_ROOT, whole.begin);
        while (!token.is_over) {
            Step step = token.walk.step(tables, tile.text[token.position]);
            token.advance(step, 1, [&](int slot) { return slot < whole.end; });
        }
        if (token.end == whole.end) tile.put_token(whole.begin, token.last, token.entry, true);
        return token.end == whole.end;
    }
};

// A word that outlasts a tile. It is nearly always too long and so unknown, but dropped
// characters can stretch an ordinary word without limit.
//
// Its characters are collected where its tokens will go, tile by tile, and split there. Once it is
// too long, the warp skips what the plan has marked as filler.
#pragma once
#include "output.cuh"
#include "words.cuh"

// The `Words` of `split_words`, with one word in it.
struct StagedWord {
    const Chunk& chunk;
    const Segment& segment;
    i64 staged;
    int chars;
    int tokens;

    __device__ Bounds bounds(int) const { return {0, chars}; }

    __device__ Character at(int position) const { return {chunk.staged_ids[staged + position], 1}; }

    __device__ bool starts_character(int) const { return true; }

    __device__ int count_characters(int begin, int end) const { return end - begin; }

    __device__ void emit(int first, int last, u32 id, bool starts_word) {
        i64 token = staged + tokens++;
        if (chunk.narrow) {
            *narrow_id(chunk, segment, token) = id;
        } else {
            chunk.staged_ids[token] = id;
        }
        if (SPANS) {
            chunk.staged_spans[2 * token] = chunk.staged_spans[2 * (staged + first)];
            chunk.staged_spans[2 * token + 1] = chunk.staged_spans[2 * (staged + last) + 1];
            chunk.staged_word_starts[token] = starts_word;
        }
    }

    __device__ void retract(Bounds) { tokens = 0; }
};

// Adds the characters in the view's slots before `end` to the `collected` ones, and returns their
// new number. Past the limit it keeps just one more, the latest, for the word's span.
__device__ inline int collect_long_word(const Tile& tile, const Chunk& chunk,
                                        const Tables& tables, const View& view, int end,
                                        i64 staged, int collected) {
    int spare = max(tables.max_word_chars, 1);  // the span needs the first character too
#pragma unroll 1
    for (int round = view.first; round < end; round += WARP) {
        int position = min(round + lane(), end - 1);
        bool present = round + lane() < end && tile.characters.has(position);
        u32 lanes = __ballot_sync(ALL_LANES, present);
        int index = min(collected + __popc(lanes & low_bits(lane())), spare);
        bool is_latest = lanes >> lane() == 1;
        if (is_latest || (present && index < spare)) {
            chunk.staged_ids[staged + index] = tile.at(position).code;
            i64 byte = view.base + position;
            if (SPANS) write_span(chunk, staged + index, byte, byte);
        }
        collected = min(collected + __popc(lanes), spare + 1);
        __syncwarp();
    }
    return collected;
}

// Returns the number of its tokens.
__device__ inline int split_long_word(const Chunk& chunk, const Segment& segment,
                                      const Tables& tables, i64 staged, int collected) {
    StagedWord word = {chunk, segment, staged, collected, 0};
    split_words(Splitter<decltype(word)>{tables, word}, word, collected > 0 ? 1 : 0);
    return __shfl_sync(ALL_LANES, word.tokens, 0);
}

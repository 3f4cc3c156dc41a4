// Writes a segment's tokens and row offsets to global memory.
#pragma once
#include "../gpu/chunk.cuh"
#include "tables.cuh"
#include "window.cuh"

struct Output {
    i64 next_token;  // an index into the staged arrays
    i64 next_row;
};

// A slot may lie inside a character that expanded. Spans cover whole characters.
__device__ inline i64 character_start(const Chunk& chunk, i64 byte) {
    while (is_continuation(chunk.data[byte])) --byte;
    return byte;
}

__device__ inline void write_span(const Chunk& chunk, i64 token, i64 first_byte, i64 last_byte) {
    i64 last = character_start(chunk, last_byte);
    int length = max(leading_ones(chunk.data[last]), 1);
    chunk.staged_spans[2 * token] = character_start(chunk, first_byte);
    chunk.staged_spans[2 * token + 1] = last + length;
}

// The slot where the lane's row of the 32 from `first_row` starts; WINDOW_BYTES if further on.
__device__ inline int row_start(const Chunk& chunk, const Segment& segment, const View& view,
                                i64 first_row) {
    i64 row = first_row + lane();
    if (row >= segment.end.row) return WINDOW_BYTES;
    return min(chunk.offsets[row] - view.base, i64(WINDOW_BYTES));
}

__device__ inline void mark_row_starts(Window& window, const Chunk& chunk, const Segment& segment,
                                       const View& view, i64 row) {
    window.row_starts.own() = 0;
    __syncwarp();
    for (bool more = true; more; row += WARP) {
        int start = row_start(chunk, segment, view, row);
        if (start < view.end) window.row_starts.add(start);
        more = __all_sync(ALL_LANES, start < view.end);
    }
    __syncwarp();
}

// Writes `tokens`, and the offsets of the rows that start before slot `end`.
__device__ inline void write_tokens(Window& window, const Chunk& chunk, const Segment& segment,
                                    const View& view, Mask tokens, int end, Output& output) {
    Listing listing = make_list(window, tokens);
    u32* ids = chunk.staged_ids + output.next_token;
#pragma unroll 2
    for (int i = lane(); i < listing.count; i += WARP) {
        int position = window.list[i];
        ids[i] = window.id_at(position);
        if (SPANS) {
            int last = window.span_ends[position] & ~Window::STARTS_WORD;
            i64 token = output.next_token + i;
            write_span(chunk, token, view.base + position, view.base + last);
            chunk.staged_word_starts[token] = window.span_ends[position] & Window::STARTS_WORD;
        }
    }

    for (int written = WARP; written == WARP; output.next_row += written) {
        int start = row_start(chunk, segment, view, output.next_row);
        int owner = start / LANE_BYTES % WARP;
        Mask nearby = __shfl_sync(ALL_LANES, tokens, owner) & low_bits(start % LANE_BYTES);
        int earlier = __shfl_sync(ALL_LANES, listing.before_lane, owner) + __popc(nearby);
        i64 offset = output.next_token - segment.staged + earlier;
        if (start < end) chunk.row_offsets[output.next_row + lane()] = offset;
        written = __popc(__ballot_sync(ALL_LANES, start < end));
    }
    output.next_token += listing.count;
}

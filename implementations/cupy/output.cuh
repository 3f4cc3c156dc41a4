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

template <class Id>
__device__ void write_listed_ids(const Window& window, const u32* ascii_ids, int count, Id* ids) {
#pragma unroll 2
    for (int i = lane(); i < count; i += WARP) {
        int position = window.list[i];
        u32 id = window.id_at(position);
        ids[i] = window.holds_id(position) ? id : ascii_ids[window.high[position]];
    }
}

__device__ inline void write_listed_spans(const Window& window, const Chunk& chunk, i64 base,
                                          int count, i64 first_token) {
    for (int i = lane(); i < count; i += WARP) {
        int first = window.list[i];
        int end = window.holds_id(first) ? window.span_ends[first] : first | Window::STARTS_WORD;
        write_span(chunk, first_token + i, base + first, base + (end & ~Window::STARTS_WORD));
        chunk.staged_word_starts[first_token + i] = end & Window::STARTS_WORD;
    }
}

// Writes the offsets of the rows that start before slot `end`, given the window's tokens.
__device__ inline void write_row_offsets(const Chunk& chunk, const Segment& segment,
                                         const View& view, Mask tokens, int tokens_before_lane,
                                         int end, Output& output) {
    for (int written = WARP; written == WARP; output.next_row += written) {
        u32 start = row_start(chunk, segment, view, output.next_row);
        int owner = start / LANE_BYTES % WARP;
        Mask nearby = __shfl_sync(ALL_LANES, tokens, owner) & low_bits(start % LANE_BYTES);
        int earlier = __shfl_sync(ALL_LANES, tokens_before_lane, owner) + __popc(nearby);
        i64 offset = output.next_token - segment.staged + earlier;
        if (start < end) chunk.row_offsets[output.next_row + lane()] = offset;
        written = __popc(__ballot_sync(ALL_LANES, start < end));
    }
}

// Writes `tokens`, and the offsets of the rows that start before slot `end`.
__device__ inline void write_tokens(Window& window, const Chunk& chunk, const u32* ascii_ids,
                                    const Segment& segment, const View& view, Mask tokens, int end,
                                    Output& output) {
    Mask waiting = tokens;
    Listing listing = make_list(window, waiting);
    write_row_offsets(chunk, segment, view, tokens, listing.before_lane, end, output);
    for (;; listing = make_list(window, waiting)) {
        i64 first = output.next_token;
        if (chunk.narrow) {
            write_listed_ids(window, ascii_ids, listing.count, narrow_id(chunk, segment, first));
        } else {
            write_listed_ids(window, ascii_ids, listing.count, chunk.staged_ids + first);
        }
        if (SPANS) write_listed_spans(window, chunk, view.base, listing.count, first);
        output.next_token += listing.count;
        if (listing.is_last) return;
    }
}

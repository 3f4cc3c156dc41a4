// The encoding kernel's side of the contract in device/chunk.cuh.
#pragma once
#include "utf8.cuh"

constexpr i64 INVALID_TEXT = -1;  // in place of a count of tokens
constexpr u16 STARTS_WORD = 0x8000;  // a flag beside the last slot of a token

// The start of the last stretch in a run of filler that holds `position`, if that is further on.
__device__ inline i64 skip_filler(const Chunk& chunk, i64 position) {
    if (!chunk.cuts) return position;
    i64 first_byte = chunk.cuts[0].byte;
    i64 own = (position - first_byte) / chunk.segment_bytes, end = own;
    while (chunk.cuts[end].row == FILLER) ++end;
    if (end - 1 <= own) return position;
    return character_start(chunk.data, first_byte + (end - 1) * chunk.segment_bytes);
}

struct Output {
    i64 next_token;  // an index into the staged arrays
    i64 next_row;
};

// A slot may lie inside a character that expanded. Spans cover whole characters.
__device__ inline void write_span(const Chunk& chunk, i64 token, i64 first_byte, i64 last_byte) {
    i64 last = character_start(chunk.data, last_byte);
    int length = max(leading_ones(chunk.data[last]), 1);
    chunk.staged_spans[2 * token] = character_start(chunk.data, first_byte);
    chunk.staged_spans[2 * token + 1] = last + length;
}

// The slot where the lane's row of the 32 from `first_row` starts; TILE_BYTES if further on.
__device__ inline int row_start(const Chunk& chunk, const Segment& segment, const View& view,
                                i64 first_row) {
    i64 row = first_row + lane();
    if (row >= segment.end.row) return TILE_BYTES;
    return min(chunk.offsets[row] - view.base, i64(TILE_BYTES));
}

__device__ inline void mark_row_starts(SharedMask& row_starts, const Chunk& chunk,
                                       const Segment& segment, const View& view, i64 row) {
    row_starts.own() = 0;
    __syncwarp();
    for (bool more = true; more; row += WARP) {
        int start = row_start(chunk, segment, view, row);
        if (start < view.end) row_starts.add(start);
        more = __all_sync(ALL_LANES, start < view.end);
    }
    __syncwarp();
}

// Writes the offsets of the rows that start before slot `end`, given the tile's tokens.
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

// Writes the offsets of the rows that start where the segment ends. Returns its count of tokens.
__device__ inline i64 finish_segment(const Chunk& chunk, const Segment& segment, Output output) {
    i64 count = output.next_token - segment.staged;
#pragma unroll 1
    for (i64 row = output.next_row + lane(); row < segment.end.row; row += WARP) {
        chunk.row_offsets[row] = count;
    }
    return count;
}

template <class Id, class IdAt>
__device__ void write_listed_ids(const u16* list, int count, Id* ids, IdAt id_at) {
#pragma unroll 1
    for (int i = lane(); i < count; i += WARP) ids[i] = id_at(list[i]);
}

// Writes `tokens`, and the offsets of the rows that start before slot `end`. From a token's first
// slot, `id_at` gives its id and `span_end_at` its last slot with STARTS_WORD.
template <class IdAt, class SpanEndAt>
__device__ void stage_tokens(const Chunk& chunk, const Segment& segment, const View& view,
                             u16* list, Mask tokens, int end, Output& output, IdAt id_at,
                             SpanEndAt span_end_at) {
    Mask waiting = tokens;
    Listing listing = make_list(list, waiting);
    write_row_offsets(chunk, segment, view, tokens, listing.before_lane, end, output);
    for (;; listing = make_list(list, waiting)) {
        i64 first = output.next_token;
        if (chunk.narrow) {
            write_listed_ids(list, listing.count, narrow_id(chunk, segment, first), id_at);
        } else {
            write_listed_ids(list, listing.count, chunk.staged_ids + first, id_at);
        }
        for (int i = lane(); SPANS && i < listing.count; i += WARP) {
            int span_end = span_end_at(list[i]), last = span_end & ~STARTS_WORD;
            write_span(chunk, first + i, view.base + list[i], view.base + last);
            chunk.staged_word_starts[first + i] = span_end & STARTS_WORD;
        }
        output.next_token += listing.count;
        if (listing.is_last) return;
    }
}

// Writes a segment's tokens and row offsets to global memory.
#pragma once
#include "tables.cuh"
#include "tile.cuh"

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

__device__ inline void mark_row_starts(Tile& tile, const Chunk& chunk, const Segment& segment,
                                       const View& view, i64 row) {
    tile.row_starts.own() = 0;
    __syncwarp();
    for (bool more = true; more; row += WARP) {
        int start = row_start(chunk, segment, view, row);
        if (start < view.end) tile.row_starts.add(start);
        more = __all_sync(ALL_LANES, start < view.end);
    }
    __syncwarp();
}

template <class Id>
__device__ void write_listed_ids(const Tile& tile, const u32* ascii_ids, int count, Id* ids) {
#pragma unroll 2
    for (int i = lane(); i < count; i += WARP) {
        int position = tile.list[i];
        u32 id = tile.id_at(position);
        ids[i] = tile.holds_id(position) ? id : ascii_ids[tile.high[position]];
    }
}

__device__ inline void write_listed_spans(const Tile& tile, const Chunk& chunk, i64 base,
                                          int count, i64 first_token) {
    for (int i = lane(); i < count; i += WARP) {
        int first = tile.list[i];
        int end = tile.holds_id(first) ? tile.span_ends[first] : first | Tile::STARTS_WORD;
        write_span(chunk, first_token + i, base + first, base + (end & ~Tile::STARTS_WORD));
        chunk.staged_word_starts[first_token + i] = end & Tile::STARTS_WORD;
    }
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

// Writes `tokens`, and the offsets of the rows that start before slot `end`.
__device__ inline void write_tokens(Tile& tile, const Chunk& chunk, const u32* ascii_ids,
                                    const Segment& segment, const View& view, Mask tokens, int end,
                                    Output& output) {
    Mask waiting = tokens;
    Listing listing = make_list(tile, waiting);
    write_row_offsets(chunk, segment, view, tokens, listing.before_lane, end, output);
    for (;; listing = make_list(tile, waiting)) {
        i64 first = output.next_token;
        if (chunk.narrow) {
            write_listed_ids(tile, ascii_ids, listing.count, narrow_id(chunk, segment, first));
        } else {
            write_listed_ids(tile, ascii_ids, listing.count, chunk.staged_ids + first);
        }
        if (SPANS) write_listed_spans(tile, chunk, view.base, listing.count, first);
        output.next_token += listing.count;
        if (listing.is_last) return;
    }
}

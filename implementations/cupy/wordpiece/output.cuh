// Writes a segment's tokens and row offsets to global memory.
#pragma once
#include "tables.cuh"
#include "tile.cuh"

// Writes `tokens`, and the offsets of the rows that start before slot `end`.
__device__ inline void write_tokens(Tile& tile, const Chunk& chunk, const u32* ascii_ids,
                                    const Segment& segment, const View& view, Mask tokens, int end,
                                    Output& output) {
    auto id_at = [&](int first) {
        u32 id = tile.id_at(first);
        return tile.holds_id(first) ? id : ascii_ids[tile.high[first]];
    };
    auto span_end_at = [&](int first) {
        return tile.holds_id(first) ? tile.span_ends[first] : first | STARTS_WORD;
    };
    stage_tokens(chunk, segment, view, tile.list, tokens, end, output, id_at, span_end_at);
}

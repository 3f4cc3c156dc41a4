// The encoding kernel's side of the contract in device/chunk.cuh.
#pragma once
#include "../../device/chunk.cuh"

__device__ inline i64 take_segment(const Chunk& chunk) {
    u64 index = 0;
    if (lane() == 0) index = atomicAdd(&chunk.status->segments_taken, 1ull);
    return __shfl_sync(ALL_LANES, index, 0);
}

// What the encoding kernel owes for each index from 0 to `chunk.segments`, with or without text.
__device__ inline void report_segment(const Chunk& chunk, const Segment& segment, i64 index,
                                      i64 tokens) {
    chunk.segment_tokens[index] = tokens;
    atomicAdd(&chunk.group_tokens[index / GROUP_SEGMENTS], u64(tokens));
    atomicAdd(&chunk.status->tokens, u64(tokens));
    if (segment.is_last_cut()) chunk.status->next = segment.begin;
}

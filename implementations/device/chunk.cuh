// What the three kernels of one chunk share. chunk.py mirrors these structs.
#pragma once
#include "warp.cuh"

constexpr u32 RARE_ID = 0x1FFFFE;
constexpr i64 NO_CUT = -1;
// In place of the row of NO_CUT: the stretch is valid text that does nothing but lengthen a word.
constexpr i64 FILLER = -1;
constexpr int GROUP_SEGMENTS = 256;

// A place where the text can be split without changing any token.
struct Cut {
    i64 byte;  // or NO_CUT
    i64 row;   // the first row that starts at or after it; rows + 1 at the end of the text
};

// For the host to read. It clears `bad_offsets` beforehand, and the plan clears the other counts.
struct Status {
    u64 tokens;
    u64 invalid_byte;  // the complement of its position, so that zero is none and the first is most
    u64 bad_offsets;
    u64 has_rare_rows;
    i64 first_byte;
    i64 text_end;
    Cut next;  // where the next chunk starts
    u64 segments_taken;
};

struct Chunk {
    const u8* data;
    i64 size;
    const i64* offsets;
    i64 rows;
    Cut start;
    i64 segment_bytes;
    i64 segments;
    i64 narrow;  // whether ids are staged in 16 bits, side by side from their segment's first cell
    Status* status;
    u64* group_tokens;    // zeros, then the sum of each GROUP_SEGMENTS of segment_tokens
    i64* segment_tokens;  // segments + 1
    Cut* cuts;            // segments + 1
    i64* row_offsets;     // the result's; counted from the segment's start until gathered
    u32* staged_ids;
    i64* staged_spans;  // null unless spans are wanted
    bool* staged_word_starts;
};

// The text between two cuts: the work of one warp.
struct Segment {
    Cut begin;
    Cut end;
    i64 staged;  // where its tokens are staged

    // A stretch with no cut belongs to the segment before it, and the last cut has none after it.
    __device__ bool exists() const { return end.byte != NO_CUT; }
    __device__ bool is_last_cut() const { return begin.byte != NO_CUT && !exists(); }
};

__device__ inline Segment find_segment(const Chunk& chunk, i64 index) {
    Cut begin = chunk.cuts[index];
    Cut end = {NO_CUT, 0};
    if (begin.byte != NO_CUT) {
        while (end.byte == NO_CUT && index < chunk.segments) end = chunk.cuts[++index];
    }
    return {begin, end, begin.byte - chunk.cuts[0].byte};
}

// Where the id of `token`, an index into the staged arrays, lies if `chunk.narrow`.
__device__ inline u16* narrow_id(const Chunk& chunk, const Segment& segment, i64 token) {
    return reinterpret_cast<u16*>(chunk.staged_ids) + (segment.staged + token);
}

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

// Segments differ in cost, so each warp takes a new one when it is free.
template <class Encode>
__device__ void encode_segments(const Chunk& chunk, const u32& has_rare_rows, Encode encode) {
    for (i64 index = take_segment(chunk); index <= chunk.segments; index = take_segment(chunk)) {
        Segment segment = find_segment(chunk, index);
        i64 count = segment.exists() ? encode(segment) : 0;
        if (lane() == 0) report_segment(chunk, segment, index, count);
        __syncwarp();
    }
    if (lane() == 0 && has_rare_rows) atomicMax(&chunk.status->has_rare_rows, 1ull);
}

// Divides a chunk of text into segments of about equal bytes, whatever its rows are, and checks
// the offsets. This is the only kernel that runs on unchecked offsets.
#include "characters.cuh"
#include "chunk.cuh"

struct Characters {
    const u32* entries;
};

__device__ void check_offsets(const Chunk& chunk) {
    for (i64 row = thread_index(); row <= chunk.rows; row += i64(gridDim.x) * blockDim.x) {
        i64 lowest = row > 0 ? chunk.offsets[row - 1] : 0;
        if (chunk.offsets[row] < lowest || chunk.offsets[row] > chunk.size) {
            atomicMax(&chunk.status->bad_offsets, 1ull);
        }
    }
}

__device__ i64 offset_within_data(const Chunk& chunk, i64 row) {
    return min(max(chunk.offsets[row], 0ll), chunk.size);
}

__device__ i64 first_row_from(const Chunk& chunk, i64 byte) {
    i64 low = 0, high = chunk.rows;
    while (low < high) {
        i64 middle = low + (high - low) / 2;
        if (chunk.offsets[middle] < byte) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// The cut beside the character at `byte`, if it is a space or punctuation that ends by `end`.
__device__ i64 cut_beside(const u8* data, const u32* characters, i64 byte, i64 end) {
    u32 four = 0;
#pragma unroll
    for (int i = 0; i < LONGEST_UTF8; ++i) {
        if (byte + i < end) four |= u32(data[byte + i]) << 8 * i;
    }
    Decoded character = decode_utf8(four);
    u32 entry = byte < end && character.bytes ? characters[character.code] : 0;
    return entry & CUT_BEFORE ? byte : entry & CUT_AFTER ? byte + character.bytes : NO_CUT;
}

// The first such cut between `begin` and `end`, which lie in one row.
__device__ i64 find_separator(const u8* data, const u32* characters, i64 begin, i64 end) {
    constexpr int BATCH = 8;  // bytes tried without waiting for each other's loads
    i64 first = NO_CUT;
    for (i64 batch = begin; batch < end && first == NO_CUT; batch += BATCH) {
#pragma unroll
        for (int i = BATCH - 1; i >= 0; --i) {
            i64 cut = cut_beside(data, characters, batch + i, end);
            if (cut != NO_CUT) first = cut;
        }
    }
    return first;
}

// The first cut within a segment's length of `from`.
__device__ Cut find_cut(const Chunk& chunk, const u32* characters, i64 from, i64 text_end) {
    if (from >= text_end) return {text_end, chunk.rows + 1};
    i64 row = first_row_from(chunk, from);
    i64 row_start = offset_within_data(chunk, row);
    i64 reach = from + chunk.segment_bytes;
    i64 byte = find_separator(chunk.data, characters, from, min(row_start, reach));
    if (byte == NO_CUT && row_start < reach) byte = row_start;
    return {byte, byte == text_end ? chunk.rows + 1 : row};
}

// All but `bad_offsets`, which other blocks may be setting.
__device__ void start_status(Status& status, i64 first_byte, i64 text_end) {
    status.tokens = status.invalid_byte = status.has_rare_rows = status.segments_taken = 0;
    status.first_byte = first_byte;
    status.text_end = text_end;
}

extern "C" __global__ void plan(Chunk chunk, Characters characters) {
    if (chunk.start.row == 0) check_offsets(chunk);

    i64 index = thread_index();
    i64 first_byte = max(chunk.start.byte, offset_within_data(chunk, 0));
    i64 text_end = offset_within_data(chunk, chunk.rows);
    if (index <= chunk.segments / GROUP_SEGMENTS) chunk.group_tokens[index] = 0;
    if (index == 0) {
        chunk.cuts[0] = {first_byte, chunk.start.row};
        start_status(*chunk.status, first_byte, text_end);
    } else if (index <= chunk.segments) {
        i64 from = first_byte + index * chunk.segment_bytes;
        chunk.cuts[index] = find_cut(chunk, characters.entries, from, text_end);
    }
}

// Divides a chunk of text into segments of about equal bytes, whatever its rows are, and checks
// the offsets. This is the only kernel that runs on unchecked offsets.
#include "chunk.cuh"
#include "utf8.cuh"

constexpr int BATCH = 8;
constexpr int MOST_RULES = 8;
constexpr u32 INERT = 1 << 14;
constexpr u32 SOLID = 1 << 15;

// models/cuts.py explains the table.
struct Cuts {
    const u16* table;
    i64 has_filler;  // whether its last two rules are INERT and SOLID
};

// A character, as one side of a cut.
struct Side {
    u32 rules;
    int bytes;
};

__device__ void check_offsets(const Chunk& chunk) {
    bool bad = false;
    for (i64 row = thread_index(); row <= chunk.rows; row += i64(gridDim.x) * blockDim.x) {
        i64 lowest = row > 0 ? chunk.offsets[row - 1] : 0;
        bad |= (chunk.offsets[row] < lowest) | (chunk.offsets[row] > chunk.size);
    }
    if (bad) atomicMax(&chunk.status->bad_offsets, 1ull);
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

// The character at `byte`, if a valid one ends by `end`.
__device__ Side read_side(const u8* data, const u16* cuts, i64 byte, i64 end) {
    u32 four = 0;
#pragma unroll
    for (int i = 0; i < LONGEST_UTF8; ++i) {
        if (byte + i < end) four |= u32(data[byte + i]) << 8 * i;
    }
    Decoded character = decode_utf8(four);
    return {byte < end && character.bytes ? cuts[character.code] : 0u, character.bytes};
}

// The first cut after a character that starts in one batch of bytes. They are all read without
// waiting for each other, and so are the few after them, where the last one's neighbour starts.
__device__ i64 cut_in_batch(const u8* data, const u16* cuts, i64 begin, i64 end) {
    i64 first = NO_CUT;
    u32 right = 0;
#pragma unroll
    for (int i = BATCH + LONGEST_UTF8 - 1; i >= 0; --i) {
        Side side = read_side(data, cuts, begin + i, end);
        if (i < BATCH && side.rules >> MOST_RULES & right) first = begin + i + side.bytes;
        if (side.bytes) right = side.rules;
    }
    return first;
}

// The first cut in a stretch of one row, which the whole warp searches.
__device__ i64 search_together(const u8* data, const u16* cuts, i64 begin, i64 end) {
    for (; begin < end; begin += WARP * BATCH) {
        i64 cut = cut_in_batch(data, cuts, begin + lane() * BATCH, end);
        u32 finders = __ballot_sync(ALL_LANES, cut != NO_CUT);
        if (finders) return __shfl_sync(ALL_LANES, cut, __ffs(finders) - 1);
    }
    return NO_CUT;
}

// The same for each lane's own stretch. The launch lasts as long as its longest search.
__device__ i64 search(const u8* data, const u16* cuts, i64 begin, i64 end) {
    constexpr int BATCHES_ALONE = 3;
    i64 cut = NO_CUT;
#pragma unroll 1
    for (int i = 0; i < BATCHES_ALONE && cut == NO_CUT && begin < end; ++i, begin += BATCH) {
        cut = cut_in_batch(data, cuts, begin, end);
    }
    u32 searching = __ballot_sync(ALL_LANES, cut == NO_CUT && begin < end);
    for (; searching != 0; searching &= searching - 1) {
        int owner = __ffs(searching) - 1;
        i64 its_begin = __shfl_sync(ALL_LANES, begin, owner);
        i64 its_end = __shfl_sync(ALL_LANES, end, owner);
        i64 its_cut = search_together(data, cuts, its_begin, its_end);
        if (lane() == owner) cut = its_cut;
    }
    return cut;
}

// Whether the characters that start from `begin` to `end` are all valid and inert, and one is solid.
// The whole warp looks.
__device__ bool is_filler(const u8* data, const u16* cuts, i64 begin, i64 end, i64 row_end) {
    bool are_inert = true, has_solid = false;
#pragma unroll 4
    for (i64 byte = begin + lane(); byte < end; byte += WARP) {
        Side side = read_side(data, cuts, byte, row_end);
        bool has_stray = byte + side.bytes < row_end && is_continuation(data[byte + side.bytes]);
        are_inert &= is_continuation(data[byte]) || (side.rules & INERT && !has_stray);
        has_solid |= (side.rules & SOLID) != 0;
    }
    return __all_sync(ALL_LANES, are_inert) && __any_sync(ALL_LANES, has_solid);
}

// The same for the stretch of each lane that `asks`.
__device__ bool own_is_filler(const Chunk& chunk, const u16* cuts, bool asks, i64 begin,
                              i64 row_end) {
    bool answer = false;
    for (u32 asking = __ballot_sync(ALL_LANES, asks); asking != 0; asking &= asking - 1) {
        int owner = __ffs(asking) - 1;
        i64 its_begin = __shfl_sync(ALL_LANES, begin, owner);
        i64 its_row_end = __shfl_sync(ALL_LANES, row_end, owner);
        i64 its_end = its_begin + chunk.segment_bytes;
        bool its_answer = is_filler(chunk.data, cuts, its_begin, its_end, its_row_end);
        if (lane() == owner) answer = its_answer;
    }
    return answer;
}

// The first cut within a segment's length of `from`. All lanes call it together.
__device__ Cut find_cut(const Chunk& chunk, Cuts cuts, i64 from, i64 text_end) {
    i64 row = from < text_end ? first_row_from(chunk, from) : chunk.rows;
    i64 row_start = offset_within_data(chunk, row);
    i64 reach = from + chunk.segment_bytes;
    i64 byte = search(chunk.data, cuts.table, from, min(row_start, reach));
    if (byte == NO_CUT && row_start < reach) byte = row_start;
    bool may_be_filler = cuts.has_filler && byte == NO_CUT;
    if (own_is_filler(chunk, cuts.table, may_be_filler, from, row_start)) return {NO_CUT, FILLER};
    return {byte, byte == text_end ? chunk.rows + 1 : row};
}

// All but `bad_offsets`, which other blocks may be setting.
__device__ void start_status(Status& status, i64 first_byte, i64 text_end) {
    status.tokens = status.invalid_byte = status.has_rare_rows = status.segments_taken = 0;
    status.first_byte = first_byte;
    status.text_end = text_end;
}

extern "C" __global__ void plan(Chunk chunk, Cuts cuts) {
    if (chunk.start.row == 0) check_offsets(chunk);

    i64 index = thread_index();
    i64 first_byte = max(chunk.start.byte, offset_within_data(chunk, 0));
    i64 text_end = offset_within_data(chunk, chunk.rows);
    if (index <= chunk.segments / GROUP_SEGMENTS) chunk.group_tokens[index] = 0;
    bool is_sought = index > 0 && index <= chunk.segments;
    i64 from = is_sought ? first_byte + index * chunk.segment_bytes : text_end;
    Cut cut = find_cut(chunk, cuts, from, text_end);
    if (is_sought) chunk.cuts[index] = cut;
    if (index == 0) {
        chunk.cuts[0] = {first_byte, chunk.start.row};
        start_status(*chunk.status, first_byte, text_end);
    }
}

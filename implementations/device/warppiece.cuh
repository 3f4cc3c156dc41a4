// What the kernel of a `CudaBackend` includes. All but `warppiece::internal` is a promise.
#pragma once

namespace warppiece {

namespace internal {
#include "chunk.cuh"
#include "utf8.cuh"
}  // namespace internal

constexpr int BLOCK_WARPS = WARPPIECE_BLOCK_WARPS;
constexpr bool SPANS = WARPPIECE_SPANS;  // the kernel is compiled once with them and once without

// In place of a count of tokens: the `cpu` backend is to encode the stretch's whole row.
constexpr long long LEAVE_ROW = -1;

// All or part of one row. It is valid UTF-8, and no word or added token reaches out of it.
struct Stretch {
    const unsigned char* text;
    long long size;     // in bytes, at least 1
    int* ids;           // room for `size` tokens, as these two have if SPANS
    long long* spans;   // for each token, its first byte in `text` and its end
    bool* word_starts;  // for each token, whether it is the first of its word
};

// The kernel's first argument.
struct Work {
    internal::Chunk internal_chunk;
};

namespace internal {

__device__ inline bool is_valid_at(const u8* text, i64 size, i64 byte) {
    if (is_continuation(text[byte])) return byte > 0;  // the character before answers for it
    u32 four = 0;
    for (int i = 0; i < LONGEST_UTF8 && byte + i < size; ++i) four |= u32(text[byte + i]) << 8 * i;
    int bytes = decode_utf8(four).bytes;
    return bytes > 0 && (byte + bytes == size || !is_continuation(text[byte + bytes]));
}

// Whether the text is UTF-8. If it is not, the host is told where.
__device__ inline bool check_utf8(const Chunk& chunk, i64 begin, i64 size) {
    const u8* text = chunk.data + begin;
    u32 bits = 0;
    for (i64 byte = lane(); byte < size; byte += WARP) bits |= text[byte];
    if (__all_sync(ALL_LANES, bits < 0x80)) return true;
    i64 byte = lane();
    while (byte < size && is_valid_at(text, size, byte)) byte += WARP;
    if (byte < size) atomicMax(&chunk.status->invalid_byte, ~u64(begin + byte));
    return __all_sync(ALL_LANES, byte >= size);
}

// Stages its tokens from index `token` on, and returns their number.
template <class Encode>
__device__ i64 encode_stretch(const Chunk& chunk, i64 begin, i64 size, i64 token, Encode& encode) {
    if (size == 0 || !check_utf8(chunk, begin, size)) return 0;
    Stretch stretch = {chunk.data + begin, size, reinterpret_cast<int*>(chunk.staged_ids) + token,
                       SPANS ? chunk.staged_spans + 2 * token : nullptr,
                       SPANS ? chunk.staged_word_starts + token : nullptr};
    i64 count = encode(Stretch(stretch));
    __syncwarp();
    if (count != __shfl_sync(ALL_LANES, count, 0)) __trap();  // the lanes' counts must be equal
    if (count < LEAVE_ROW || count > size) __trap();  // a count must be from 0 to stretch.size
    if (count == LEAVE_ROW) {
        if (lane() == 0) {
            stretch.ids[0] = RARE_ID;
            atomicMax(&chunk.status->has_rare_rows, 1ull);
        }
        return 1;
    }
    for (i64 i = lane(); SPANS && i < 2 * count; i += WARP) stretch.spans[i] += begin;
    return count;
}

template <class Encode>
__device__ i64 encode_rows(const Chunk& chunk, const Segment& segment, Encode& encode) {
    i64 begin = segment.begin.byte, count = 0;
    for (i64 row = segment.begin.row; row <= segment.end.row; ++row) {
        bool starts_here = row < segment.end.row;
        i64 end = starts_here ? chunk.offsets[row] : segment.end.byte;
        count += encode_stretch(chunk, begin, end - begin, segment.staged + count, encode);
        if (starts_here && lane() == 0) chunk.row_offsets[row] = count;
        begin = end;
    }
    return count;
}

}  // namespace internal

// Every thread calls this once. A warp's 32 lanes then call `encode(stretch)` together for each of
// the warp's stretches, and all return the number of ids that they wrote, or LEAVE_ROW.
template <class Encode>
__device__ void for_each_stretch(const Work& work, Encode encode) {
    const internal::Chunk& chunk = work.internal_chunk;
    if (chunk.status->bad_offsets) return;
    internal::u32 marks_rare_rows_later = 0;
    internal::encode_segments(chunk, marks_rare_rows_later, [&](const internal::Segment& segment) {
        return internal::encode_rows(chunk, segment, encode);
    });
}

}  // namespace warppiece

// A tile's text: loading it, and checking its UTF-8. Decoding one character is in device/utf8.cuh,
// since planning needs it too.
#pragma once
#include "../../device/chunk.cuh"
#include "../../device/utf8.cuh"
#include "masks.cuh"

constexpr int BYTE_VALUES = 256;
constexpr u32 FIRST_NON_ASCII = 0x80;
constexpr int LANE_WORDS = LANE_BYTES / 4;

struct LaneText {
    u32 words[LANE_WORDS];
};

// The part of the tile that holds text.
struct View {
    i64 base;      // the position of slot 0 in the data
    int first;     // the first slot to encode
    int end;       // one past the last
    bool is_last;  // whether it is sure that no word or token goes on, as where the segment ends
};

// In text that has been checked.
__device__ inline i64 character_start(const u8* data, i64 byte) {
    while (is_continuation(data[byte])) --byte;
    return byte;
}

// In text that has been checked.
__device__ inline u32 code_at(const u8* data, int byte) {
    u32 four = data[byte];
    for (int i = 1; i < leading_ones(data[byte]); ++i) four |= u32(data[byte + i]) << 8 * i;
    return decode_utf8(four).code;
}

// The tile that is loaded from `start` on, and encoded from `position` on.
__device__ inline View view_from(const Chunk& chunk, const Segment& segment, i64 start,
                                 i64 position) {
    i64 base = start - i64(u64(chunk.data + start) % VECTOR_BYTES);
    bool is_last = segment.end.byte - base <= TILE_BYTES;
    int end = is_last ? segment.end.byte - base : TILE_BYTES;
    return {base, int(position - base), end, is_last};
}

// It may be cut short. `firsts` are the bytes that do not continue a character.
__device__ inline void leave_out_last_character(View& view, Mask firsts) {
    if (!view.is_last) view.end = __shfl_sync(ALL_LANES, TILE_BYTES - 1 - __clz(firsts), WARP - 1);
}

// For the ends of the data. Bytes outside it read as zeros.
__device__ inline uint4 load_bytes(const Chunk& chunk, i64 position) {
    u64 halves[2] = {0, 0};
#pragma unroll 1
    for (i64 i = min(position + VECTOR_BYTES, chunk.size) - 1; i >= position; --i) {
        halves[1] = halves[1] << 8 | halves[0] >> 56;
        halves[0] = halves[0] << 8 | (i >= 0 ? chunk.data[i] : 0);
    }
    return make_uint4(halves[0], halves[0] >> 32, halves[1], halves[1] >> 32);
}

__device__ inline LaneText load_text(const Chunk& chunk, const View& view) {
    if (lane_start() >= view.end) return {};
    i64 position = view.base + lane_start();
    uint4 a, b;
    if (position >= 0 && position + LANE_BYTES <= chunk.size) {
        const uint4* vectors = reinterpret_cast<const uint4*>(chunk.data + position);
        a = __ldcs(vectors);
        b = __ldcs(vectors + 1);
    } else {
        a = load_bytes(chunk, position);
        b = load_bytes(chunk, position + VECTOR_BYTES);
    }
    return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
}

__device__ inline void store_bytes(u8* tile_text, const LaneText& text) {
    const u32* words = text.words;
    uint4* vectors = reinterpret_cast<uint4*>(tile_text + lane_start());
    vectors[0] = make_uint4(words[0], words[1], words[2], words[3]);
    vectors[1] = make_uint4(words[4], words[5], words[6], words[7]);
}

__device__ inline LaneText reload_bytes(const u8* tile_text) {
    const uint4* vectors = reinterpret_cast<const uint4*>(tile_text + lane_start());
    uint4 a = vectors[0], b = vectors[1];
    return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
}

// Four masks of the bytes, by a table with an entry for each value.
__device__ inline uint4 flag_bytes(const LaneText& text, const u32* byte_flags) {
    // An entry has one flag in each of its bytes, so eight shifted entries add up to eight bits of
    // four masks.
    u32 eights[4] = {};
#pragma unroll
    for (int i = 0; i < LANE_BYTES; ++i) {
        // A dot product picks the byte and scales it in one instruction.
        u32 offset = __dp4a(text.words[i / 4], u32(sizeof(u32)) << 8 * (i % 4), 0u);
        const u8* entry = reinterpret_cast<const u8*>(byte_flags) + offset;
        eights[i / 8] += *reinterpret_cast<const u32*>(entry) << i % 8;
    }
    // Transpose the four by four bytes.
    u32 front_01 = __byte_perm(eights[0], eights[1], 0x5140);
    u32 front_23 = __byte_perm(eights[0], eights[1], 0x7362);
    u32 back_01 = __byte_perm(eights[2], eights[3], 0x5140);
    u32 back_23 = __byte_perm(eights[2], eights[3], 0x7362);
    return make_uint4(
        __byte_perm(front_01, back_01, 0x5410), __byte_perm(front_01, back_01, 0x7632),
        __byte_perm(front_23, back_23, 0x5410), __byte_perm(front_23, back_23, 0x7632));
}

// The character at `position`. It is invalid too if a stray continuation byte follows it.
__device__ inline Decoded read_character(const u8* text, u32 position, int end) {
    const u32* words = reinterpret_cast<const u32*>(text) + position / 4;
    u64 bytes = (u64(words[1]) << 32 | words[0]) >> 8 * (position % 4);
    Decoded character = decode_utf8(u32(bytes));
    int next = position + character.bytes;
    bool is_followed = (next < end) & is_continuation(bytes >> 8 * character.bytes);
    return {character.code, (next > end) | is_followed ? 0 : character.bytes};
}

// Calls `visit` for each character that starts at one of `leads`, a lane a character, in order.
// Returns the first invalid slot, or TILE_BYTES.
template <class Visit>
__device__ int decode_each(const u8* text, u16* list, Mask leads, Mask continuations,
                           Mask row_starts, int end, Visit visit) {
    // Strays join the list, where they fail in their turn: the first fault is the one to report.
    Mask strays = continuations & (~following(leads | continuations) | row_starts);
    Mask waiting = leads | strays;
    Listing listing;
    do {
        listing = make_list(list, waiting);
        for (int round = 0; round < listing.count; round += WARP) {
            bool active = round + lane() < listing.count;
            int position = list[min(round + lane(), listing.count - 1)];
            Decoded character = read_character(text, position, end);
            u32 failed = __ballot_sync(ALL_LANES, character.bytes == 0);
            if (failed) return __shfl_sync(ALL_LANES, position, __ffs(failed) - 1);
            __syncwarp();
            if (active) visit(position, character);
            __syncwarp();
        }
    } while (!listing.is_last);
    return TILE_BYTES;
}

__device__ inline void report_invalid_byte(const Chunk& chunk, i64 byte) {
    if (lane() == 0) atomicMax(&chunk.status->invalid_byte, ~u64(byte));
    __syncwarp();
}

// Decoding and checking UTF-8.
#pragma once
#include "warp.cuh"

constexpr int LONGEST_UTF8 = 4;
constexpr u32 LAST_CODE_POINT = 0x10FFFF;
constexpr u32 FIRST_SURROGATE = 0xD800;
constexpr u32 SURROGATES = 0x800;

struct Decoded {
    u32 code;
    int bytes;  // 0 if they are not UTF-8
};

__device__ inline bool is_continuation(u32 byte) { return (byte & 0xC0) == 0x80; }

// In the lowest byte. A lead byte has as many as its character has bytes, and ASCII has none.
__device__ inline int leading_ones(u32 byte) { return __clz(~(byte << 24)); }

// The character that starts in the lowest byte of `four`.
__device__ inline Decoded decode_utf8(u32 four) {
    int ones = leading_ones(four);
    // Join the payloads as if there were four bytes, then drop those that do not belong.
    u32 payloads = four & (0x3F3F3F00 | 0x7F >> ones);
    u32 joined = __dp4a(payloads, 0x00000140u, 0u) << 12 | __dp4a(payloads, 0x01400000u, 0u);
    u32 code = joined >> 6 * max(LONGEST_UTF8 - ones, 0);
    bool is_shortest = code >> max(5 * min(ones, LONGEST_UTF8) - 4, 7) != 0;  // 7, 11 or 16 bits
    bool continued = ((four ^ 0x80808000) & 0xC0C0C000 & low_bits(8 * ones)) == 0;
    bool valid = (ones >= 2) & (ones <= LONGEST_UTF8) & continued & is_shortest &
                 (code <= LAST_CODE_POINT) & (code - FIRST_SURROGATE >= SURROGATES);
    return {ones == 0 ? payloads & 0x7F : code, ones == 0 ? 1 : valid ? ones : 0};
}

// Returns how many bytes it wrote.
__device__ inline int encode_utf8(u32 code, u8* to) {
    int bytes = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (int i = bytes - 1; i > 0; --i, code >>= 6) to[i] = 0x80 | (code & 0x3F);
    to[0] = bytes == 1 ? code : 0xFF00 >> bytes | code;
    return bytes;
}

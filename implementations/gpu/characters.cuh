// UTF-8, and the entries of the character table (tables/characters.py).
#pragma once
#include "warp.cuh"

constexpr u32 CODE_MASK = 0x1FFFFF;
constexpr u32 KIND_MASK = 3 << 21;
constexpr u32 LETTER = 0 << 21;
constexpr u32 ALONE = 1 << 21;
constexpr u32 DROPPED = 3 << 21;
constexpr u32 EXPANDS = 1 << 23;
constexpr u32 CUT_BEFORE = 1 << 24;
constexpr u32 CUT_AFTER = 1 << 25;
constexpr u32 RARE_CODE = 0xD800;
constexpr int LONGEST_EXPANSION = 3;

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
    int bytes = leading_ones(four);
    if (bytes == 0) return {four & 0x7F, 1};

    // Join the payloads as if there were four bytes, then drop those that do not belong.
    u32 joined = (four & (0x7F >> bytes)) << 18 | (four & 0x3F00) << 4 | (four & 0x3F0000) >> 10 |
                 (four & 0x3F000000) >> 24;
    u32 code = joined >> 6 * max(LONGEST_UTF8 - bytes, 0);
    u32 smallest = bytes == 2 ? 0x80 : bytes == 3 ? 0x800 : 0x10000;
    bool continued = ((four ^ 0x80808000) & 0xC0C0C000 & low_bits(8 * bytes)) == 0;
    bool valid = bytes >= 2 && bytes <= LONGEST_UTF8 && continued && code >= smallest &&
                 code <= LAST_CODE_POINT && code - FIRST_SURROGATE >= SURROGATES;
    return {code, valid ? bytes : 0};
}

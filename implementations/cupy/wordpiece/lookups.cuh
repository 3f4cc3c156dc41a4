// The two ways to find a piece's id: our own tables, and a cuDF hash file. Each is a cursor that
// takes a piece a character at a time, with a short cut for a whole ASCII word. The short cut may
// always find nothing, which only means "split it".
#pragma once
#include "tables.cuh"
#include "tile.cuh"

struct Piece {
    u32 id;
    int last;  // the slot of its last character
    int next;  // the slot after that character
};

struct TrieCursor : TrieWalk {
    __device__ static TrieCursor at_root(u32 root) { return {{root}}; }

    __device__ static TrieCursor for_piece(const Tables&, bool continues) {
        return at_root(continues ? CONTINUATION_ROOT : WORD_ROOT);
    }

    __device__ Step step(const Tables& tables, Character character) {
        return TrieWalk::step(tables, character.code, character.is_gap());
    }

    __device__ static WholeWord whole_word(const Tables& tables, const Tile& tile, int begin,
                                           int length) {
        return find_whole_word(tables, tile.high, begin, length);
    }
};

// The arithmetic is that of reference/cudf/hash_file.py, where the wrap at 2^64 is written out.
struct HashFileCursor {
    static constexpr u64 KEY_MULTIPLIER = 65599;
    static constexpr int KEY_BITS = 48;
    static constexpr u64 KEY_MASK = (1ull << KEY_BITS) - 1;
    static constexpr i64 PRIME_EXCESS = 21;
    static constexpr i64 PRIME = (1ll << KEY_BITS) + PRIME_EXCESS;

    u64 key;

    __device__ static HashFileCursor for_piece(const Tables& tables, bool continues) {
        return {continues ? tables.continuation_key : 0};
    }

    // A key cannot say that no longer piece exists, so every prefix is tried.
    __device__ Step step(const Tables& tables, Character character) {
        if (character.is_gap() || character.code == RARE_CODE) return {true, false, NO_ID};
        key = extend(key, character.code);
        return {true, false, may_hold(tables, key) ? find(tables, key) : NO_ID};
    }

    __device__ static WholeWord whole_word(const Tables& tables, const Tile& tile, int begin,
                                           int length) {
        if (length > min(tables.max_word_chars, SharedMask::LONGEST_REACH - 1)) return {};
        u64 key = 0;
        for (int position = begin; position < begin + length; ++position) {
            if (tile.high[position] >= FIRST_NON_ASCII) return {};
            key = extend(key, tile.high[position]);
        }
        u32 id = find(tables, key);
        return {id != NO_ID, id, length};
    }

    __device__ static u64 extend(u64 key, u32 code) {
        return (key * KEY_MULTIPLIER + code) & KEY_MASK;
    }

    __device__ static bool may_hold(const Tables& tables, u64 key) {
        constexpr int FILTER_BITS = 20;
        constexpr u32 FILTER_MULTIPLIER = 0x9E3779B1;
        u32 bit = u32(key) * FILTER_MULTIPLIER >> (32 - FILTER_BITS);
        return __ldg(tables.key_filter + bit / 32) >> bit % 32 & 1;
    }

    __device__ static u32 universal_hash(u64 key, u64 a, u64 b, u32 range, u64 reciprocal) {
        u64 wrapped = a * key + b;
        // 2^48 is -21 modulo the prime.
        i64 residue = i64(wrapped & KEY_MASK) - PRIME_EXCESS * i64(wrapped >> KEY_BITS);
        if (residue < 0) residue += PRIME;
        u64 remainder = residue - __umul64hi(residue, reciprocal) * range;
        return remainder < range ? remainder : remainder - range;
    }

    __device__ static u32 find(const Tables& tables, u64 key) {
        u32 outer = universal_hash(key, tables.outer_a, tables.outer_b, tables.bin_count,
                                   tables.bins_reciprocal);
        Bin bin = load_16_bytes(tables.bins + outer);
        u32 size = bin.coefficient & 0xFF;
        if (size == 0) return NO_ID;
        u64 a = bin.coefficient >> 16, b = bin.coefficient >> 9 & 0x7F;
        u32 inner = universal_hash(key, a, b, size, __ldg(tables.size_reciprocals + size));
        u64 slot = __ldg(tables.hashed_slots + bin.offset + inner);
        return slot >> 16 == key ? slot & 0xFFFF : NO_ID;
    }
};

#if HASH_FILE
using Cursor = HashFileCursor;
#else
using Cursor = TrieCursor;
#endif

// The two ways to find a piece's id: our own tables, and a cuDF hash file. Each gives
//   whole_word      the id of an ASCII word that is one token; NO_ID only means "split it"
//   longest_piece   the longest piece of a word that starts at a given character
#pragma once
#include "tables.cuh"
#include "window.cuh"

struct Piece {
    u32 id;
    int last;  // the slot of its last character
    int next;  // the slot after that character
};

template <class T>
__device__ inline T load_16_bytes(const T* address) {
    uint4 bytes = __ldg(reinterpret_cast<const uint4*>(address));
    return reinterpret_cast<const T&>(bytes);
}

struct TrieCursor {
    u32 node, hash;
    u32 id = NO_ID;  // of the string walked so far
    bool is_leaf = false;

    __device__ explicit TrieCursor(u32 root) : node(root), hash(root) {}

    // Follows the edge labelled `code`, if there is one.
    __device__ bool step(const Trie& trie, u32 code) {
        constexpr int ROTATION = 5;
        hash = (__funnelshift_l(hash, hash, ROTATION) ^ code) * trie.multiplier;
        u32 slot = hash >> trie.shift;
        Edge edge = load_16_bytes(trie.edges + slot);
        while (edge.parent != node || edge.code != code) {
            if (!(edge.flags & SPILLED)) return false;
            slot = (slot + 1) & (~0u >> trie.shift);
            edge = load_16_bytes(trie.edges + slot);
        }
        node = slot;
        id = edge.id;
        is_leaf = edge.flags & LEAF;
        return true;
    }
};

struct StringLookup {
    __device__ static u32 whole_word(const Tables& tables, const Window& window, int begin,
                                     int end) {
        if (end - begin > KEY_BYTES) return NO_ID;
        const u32* words = window.aligned_words(begin);
        u32 key[KEY_PARTS], hash = 0;
#pragma unroll
        for (int i = 0; i < KEY_PARTS; ++i) {
            u32 padding = ~low_bits(8 * (end - begin - 4 * i));
            key[i] = __funnelshift_r(words[i], words[i + 1], 8 * begin) | padding;
            hash += key[i] * tables.words.multipliers[i];
        }
        WordSlot slot = load_16_bytes(tables.words.slots + (hash >> tables.words.shift));
        bool same = slot.key[0] == key[0] && slot.key[1] == key[1] && slot.key[2] == key[2];
        return same ? slot.id : NO_ID;
    }

    template <class Word>
    __device__ static Piece longest_piece(const Tables& tables, const Word& word, int position,
                                          bool continues) {
        TrieCursor cursor(continues ? CONTINUATION_ROOT : WORD_ROOT);
        Piece longest = {NO_ID, 0, 0};
        while (position < word.end && !cursor.is_leaf) {
            Character character = word.at(position);
            int next = position + character.width;
            if (!character.is_gap()) {
                if (!cursor.step(tables.trie, character.code)) break;
                if (cursor.id != NO_ID) longest = {cursor.id, position, next};
            }
            position = next;
        }
        return longest;
    }
};

// The arithmetic is that of reference/hash_file.py, where the wrap at 2^64 is written out.
struct HashFileLookup {
    static constexpr u64 KEY_MULTIPLIER = 65599;
    static constexpr int KEY_BITS = 48;
    static constexpr u64 KEY_MASK = (1ull << KEY_BITS) - 1;
    static constexpr i64 PRIME_EXCESS = 21;
    static constexpr i64 PRIME = (1ll << KEY_BITS) + PRIME_EXCESS;

    __device__ static u64 extend(u64 key, u32 code) {
        return (key * KEY_MULTIPLIER + code) & KEY_MASK;
    }

    __device__ static u32 universal_hash(u64 key, u64 a, u64 b, u32 range, u64 reciprocal) {
        u64 wrapped = a * key + b;
        // 2^48 is -21 modulo the prime.
        i64 residue = i64(wrapped & KEY_MASK) - PRIME_EXCESS * i64(wrapped >> KEY_BITS);
        if (residue < 0) residue += PRIME;
        u64 remainder = residue - __umul64hi(residue, reciprocal) * range;
        return remainder < range ? remainder : remainder - range;
    }

    __device__ static u32 find(const HashFile& file, u64 key) {
        u32 outer =
            universal_hash(key, file.outer_a, file.outer_b, file.bin_count, file.bins_reciprocal);
        Bin bin = load_16_bytes(file.bins + outer);
        u32 size = bin.coefficient & 0xFF;
        if (size == 0) return NO_ID;
        u64 a = bin.coefficient >> 16, b = bin.coefficient >> 9 & 0x7F;
        u32 inner = universal_hash(key, a, b, size, __ldg(file.size_reciprocals + size));
        u64 slot = __ldg(file.slots + bin.offset + inner);
        return slot >> 16 == key ? slot & 0xFFFF : NO_ID;
    }

    __device__ static u32 whole_word(const Tables& tables, const Window& window, int begin,
                                     int end) {
        if (end - begin > tables.max_word_chars) return NO_ID;
        u64 key = 0;
        for (int position = begin; position < end; ++position) {
            if (window.high[position] >= 0x80) return NO_ID;
            key = extend(key, window.high[position]);
        }
        return find(tables.hashed, key);
    }

    // A key cannot say that no longer piece exists, so every prefix is tried.
    template <class Word>
    __device__ static Piece longest_piece(const Tables& tables, const Word& word, int position,
                                          bool continues) {
        u64 key = continues ? tables.hashed.continuation_key : 0;
        Piece longest = {NO_ID, 0, 0};
        while (position < word.end) {
            Character character = word.at(position);
            int next = position + character.width;
            if (!character.is_gap() && character.code != RARE_CODE) {
                key = extend(key, character.code);
                u32 id = find(tables.hashed, key);
                if (id != NO_ID) longest = {id, position, next};
            }
            position = next;
        }
        return longest;
    }
};

#if HASH_FILE
using Lookup = HashFileLookup;
#else
using Lookup = StringLookup;
#endif

// The vocabulary as the kernel sees it. The files of tables/ describe each array, and backend.py
// fills in these structs.
#pragma once
#include "../gpu/characters.cuh"
#include "../gpu/chunk.cuh"

constexpr u32 NO_ID = 0x1FFFFF;

struct __align__(16) Edge {
    u32 parent;
    u32 code;
    u32 id;
    u32 flags;
};
constexpr u32 SPILL_FLAGS = 16;
constexpr u32 SPILL_STRIDE = 0x9E3779B1;
constexpr u32 LEAF = 1 << SPILL_FLAGS;

constexpr u32 WORD_ROOT = 0xFFFFFFF0;
constexpr u32 CONTINUATION_ROOT = 0xFFFFFFF1;
constexpr u32 RAW_ADDED_ROOT = 0xFFFFFFF2;
constexpr u32 NORMALIZED_ADDED_ROOT = 0xFFFFFFF3;

struct Trie {
    const Edge* edges;
    u32 multiplier;
    u32 shift;
    u32 last_slot;
};

struct __align__(16) AlphanumericNode {
    u64 children;
    u32 before_children;
    u32 piece;
};
constexpr u32 ASCII_CODES = 128;
constexpr u32 CONTINUATION_PAIRS = 0;
constexpr u32 WORD_PAIRS = ASCII_CODES * ASCII_CODES;
constexpr u32 END_OF_WORD = ':';
constexpr int LENGTH_SHIFT = 24;
constexpr u32 PIECE_ID_MASK = (1 << LENGTH_SHIFT) - 1;

constexpr int KEY_PARTS = 3;
constexpr int KEY_BYTES = 4 * KEY_PARTS;

struct __align__(16) WordSlot {
    u32 key[KEY_PARTS];
    u32 id;
};

struct WordTable {
    const WordSlot* slots;
    u32 multipliers[KEY_PARTS];
    u32 shift;
};

struct __align__(16) Bin {
    u64 coefficient;
    u64 offset;
};

struct HashFile {
    const Bin* bins;
    const u64* slots;
    const u32* key_filter;
    const u64* size_reciprocals;
    u64 bin_count;
    u64 bins_reciprocal;
    u64 outer_a;
    u64 outer_b;
    u64 continuation_key;
};

struct Tables {
    const u32* byte_classes;
    const u32* characters;
    const u32* expansions;
    const u32* alone_ids;
    const AlphanumericNode* alphanumeric;
    Trie trie;
    WordTable words;
    HashFile hashed;  // only if HASH_FILE
    u32 unknown_id;
    int max_word_chars;
    int lowercase;
};

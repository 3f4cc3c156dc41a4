// The vocabulary as the kernel sees it. The files of models/wordpiece/ describe each array.
#pragma once
#include "../../models/trie.cuh"
#include "../../models/words.cuh"
#include "../common/segments.cuh"

// An entry of `characters`.
constexpr u32 CODE_MASK = 0x1FFFFF;
constexpr u32 KIND_MASK = 3 << 21;
constexpr u32 LETTER = 0 << 21;
constexpr u32 ALONE = 1 << 21;
constexpr u32 DROPPED = 3 << 21;
constexpr u32 EXPANDS = 1 << 23;
constexpr u32 PADDED = 1 << 24;
constexpr u32 RARE_CODE = 0xD800;
constexpr int LONGEST_EXPANSION = 3;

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

struct __align__(16) Bin {
    u64 coefficient;
    u64 offset;
};

struct Tables {
    TABLE_FIELDS  // those of `DeviceTables` in models/wordpiece/fields.py
};

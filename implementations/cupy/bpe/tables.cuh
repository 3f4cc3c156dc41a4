// The vocabulary as the kernel sees it. The files of models/bpe/ describe each array.
#pragma once
#include "../../models/trie.cuh"
#include "../../models/words.cuh"
#include "../common/segments.cuh"

// An entry of `characters`. One of `kinds` has WHITESPACE and ASCII_WORD, below its cuts.
constexpr u32 CLASSES = 32;
constexpr u32 CONTINUATION = 1;
constexpr u32 WHITESPACE = 1 << 6;
constexpr int FIRST_ORDER_SHIFT = 8;
constexpr int LAST_ORDER_SHIFT = 16;
constexpr u32 ORDER_MASK = 0xFF;
constexpr u32 CHANGES = 1 << 24;
constexpr u32 JOINS = 1 << 25;
constexpr u32 ACTIVE = ORDER_MASK << FIRST_ORDER_SHIFT | CHANGES | JOINS;

constexpr u32 WIDE_KINDS = 0x80;
constexpr u32 KIND_MASK = 0x7F;
constexpr u32 TAKEN = WIDE_KINDS;
constexpr u32 ASCII_WORD = 1 << 7;
constexpr int CUTS_SHIFT = 16;
constexpr int MOST_RULES = 8;

constexpr int MOST_OUTLOOKS = 16;
constexpr int MOST_STATES = 32;
constexpr u32 SYMBOLS = 64;

struct Tables {
    TABLE_FIELDS  // those of `DeviceTables` in models/bpe/fields.py
};

// All the block's threads call it.
template <class Cell, int COUNT>
__device__ void copy_table(Cell (&copy)[COUNT], const void* table) {
    for (int i = threadIdx.x; i < sizeof(copy) / VECTOR_BYTES; i += BLOCK_WARPS * WARP) {
        reinterpret_cast<uint4*>(copy)[i] = __ldg(static_cast<const uint4*>(table) + i);
    }
}

// The tables that are read for every byte, in shared memory.
struct __align__(16) SmallTables {
    u32 byte_flags[BYTE_VALUES];
    u32 kinds[BYTE_VALUES];
    u32 byte_ids[BYTE_VALUES];
    u8 class_offsets[BYTE_VALUES];
    u16 backward[MOST_OUTLOOKS * 2 * CLASSES];
    signed char forward[MOST_STATES * SYMBOLS];

    __device__ void fill(const Tables& tables) {
        copy_table(byte_flags, tables.byte_flags);
        copy_table(kinds, tables.kinds);
        copy_table(byte_ids, tables.byte_ids);
        copy_table(class_offsets, tables.class_offsets);
        copy_table(backward, tables.backward);
        copy_table(forward, tables.forward);
        __syncthreads();
    }
};

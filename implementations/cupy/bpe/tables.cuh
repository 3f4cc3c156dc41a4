// The vocabulary as the kernel sees it. The files of models/bpe/ describe each array.
#pragma once
#include "../../models/trie.cuh"
#include "../../models/words.cuh"
#include "../common/segments.cuh"

// An entry of `characters`. One of `kinds` has the class and WHITESPACE, below its cuts.
constexpr u32 CLASSES = 32;
constexpr u32 CLASS_MASK = CLASSES - 1;
constexpr u32 END = 0;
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
constexpr int CUTS_SHIFT = 16;
constexpr int MOST_RULES = 8;

// An entry of `automaton`.
constexpr u32 START = 0;
constexpr u32 ENDS = 1;
constexpr u32 MAY_END = 2;
constexpr u32 RETREATS = 4;
constexpr u32 STATE_MASK = ~CLASS_MASK;
constexpr int MOST_STATES = 32;

struct Tables {
    TABLE_FIELDS  // those of `DeviceTables` in models/bpe/fields.py
};

// The tables that are read for every byte, in shared memory.
struct SmallTables {
    u32 byte_flags[BYTE_VALUES];
    u32 kinds[BYTE_VALUES];
    u32 byte_ids[BYTE_VALUES];
    u16 class_cuts[CLASSES];
    u16 automaton[MOST_STATES * CLASSES];

    // All the block's threads call it.
    __device__ void fill(const Tables& tables) {
        for (int i = threadIdx.x; i < MOST_STATES * CLASSES; i += BLOCK_WARPS * WARP) {
            automaton[i] = tables.automaton[i];
            if (i >= BYTE_VALUES) continue;
            byte_flags[i] = tables.byte_flags[i];
            kinds[i] = tables.kinds[i];
            byte_ids[i] = tables.byte_ids[i];
            if (i < CLASSES) class_cuts[i] = tables.class_cuts[i];
        }
        __syncthreads();
    }
};

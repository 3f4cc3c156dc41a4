// The trie of trie.py, for CUDA C++.
#pragma once
#include "../device/warp.cuh"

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
constexpr u32 NORMALIZED_CODES_ROOT = 0xFFFFFFF4;

struct Step {
    bool taken;    // whether the cursor took the character; if not, offer it again unless `is_last`
    bool is_last;  // whether no longer piece can exist
    u32 id;        // of the piece so far, if the character was taken and is not a gap
};

struct TrieWalk {
    u32 node;
    u32 detour = 0;  // past the slots that held another edge than the one sought

    // One load and no branch, so that a lane that meets a collision does not hold up the others.
    template <class Tables>
    __device__ Step step(const Tables& tables, u32 code, bool is_gap = false) {
        u32 hash = node * tables.edge_multiplier >> tables.edge_shift;
        u32 slot = (hash + code + detour) & tables.last_edge;
        Edge edge = load_16_bytes(tables.edges + slot);

        bool found = edge.parent == node && edge.code == code;
        bool taken = found || is_gap;
        bool is_leaf = edge.flags >= LEAF;
        bool spilled = edge.flags >> code % SPILL_FLAGS & 1;
        node = found ? slot : node;
        detour = taken ? 0 : detour + SPILL_STRIDE;
        return {taken, bool((found & is_leaf) | (!taken & !spilled)), found ? edge.id : NO_ID};
    }
};

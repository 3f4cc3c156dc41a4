// Finding pairs in a cuckoo table.
#pragma once
#include "tables.cuh"

constexpr int FIELD_BITS = 21;
constexpr u64 KEY_MASK = (1ull << 2 * FIELD_BITS) - 1;

// The two slots in which a pair may lie. Nothing waits for their loads until `value` is called.
struct PairProbe {
    u64 key, first, second;

    // NO_ID if the table has no such pair.
    __device__ u32 value() const {
        u64 slot = (first & KEY_MASK) == key ? first : second;
        return (slot & KEY_MASK) == key ? u32(slot >> 2 * FIELD_BITS) : NO_ID;
    }
};

struct PairTable {
    const u64* slots;
    u32 a, b, c, d, shift;

    // A pair that is not wanted is sought as one that no table has, in slots that all lanes share.
    __device__ PairProbe probe(u32 left, u32 right, bool is_wanted = true) const {
        u32 first = is_wanted ? (left * a + right * b) >> shift : 0;
        u32 second = is_wanted ? (left * c + right * d) >> shift : 0;
        u64 key = u64(is_wanted ? left : NO_ID) << FIELD_BITS | right;
        return {key, __ldg(slots + first), __ldg(slots + second)};
    }

    __device__ u32 find(u32 left, u32 right) const { return probe(left, right).value(); }
};

__device__ inline PairTable ranks_of(const Tables& t) {
    return {t.ranks, t.ranks_a, t.ranks_b, t.ranks_c, t.ranks_d, t.ranks_shift};
}

__device__ inline PairTable compositions_of(const Tables& t) {
    return {t.compositions,   t.compositions_a, t.compositions_b,
            t.compositions_c, t.compositions_d, t.compositions_shift};
}

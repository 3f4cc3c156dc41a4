// Finding pairs in a cuckoo table.
#pragma once
#include "tables.cuh"

struct PairTable {
    static constexpr int FIELD_BITS = 21;
    static constexpr u64 KEY_MASK = (1ull << 2 * FIELD_BITS) - 1;

    const u64* slots;
    u32 a, b, c, d, shift;

    // NO_ID if it has no such pair. The two loads do not wait for each other.
    __device__ u32 find(u32 left, u32 right) const {
        u64 first = __ldg(slots + ((left * a + right * b) >> shift));
        u64 second = __ldg(slots + ((left * c + right * d) >> shift));
        u64 key = u64(left) << FIELD_BITS | right;
        u64 slot = (first & KEY_MASK) == key ? first : second;
        return (slot & KEY_MASK) == key ? u32(slot >> 2 * FIELD_BITS) : NO_ID;
    }
};

__device__ inline PairTable ranks_of(const Tables& t) {
    return {t.ranks, t.ranks_a, t.ranks_b, t.ranks_c, t.ranks_d, t.ranks_shift};
}

__device__ inline PairTable compositions_of(const Tables& t) {
    return {t.compositions,   t.compositions_a, t.compositions_b,
            t.compositions_c, t.compositions_d, t.compositions_shift};
}

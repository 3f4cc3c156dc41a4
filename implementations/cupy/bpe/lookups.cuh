// Finding pairs in a cuckoo table. Buckets of 16 bytes take half the loads, but are no faster.
#pragma once
#include "tables.cuh"

constexpr int FIELD_BITS = 21;
constexpr u64 KEY_MASK = (1ull << 2 * FIELD_BITS) - 1;

// The two slots in which a pair may lie. Nothing waits for their loads until it is asked.
struct PairProbe {
    u64 key, first, second;

    __device__ bool is_in(u64 slot) const { return ((slot ^ key) & KEY_MASK) == 0; }

    __device__ u64 slot() const { return is_in(first) ? first : second; }

    __device__ bool is_found() const { return is_in(slot()); }

    __device__ u32 value() const { return slot() >> 2 * FIELD_BITS; }
};

struct PairTable {
    const u64* slots;
    u32 a, b, c, d, shift;

    __device__ PairProbe probe(u32 left, u32 right) const {
        u64 first = __ldg(slots + ((left * a + right * b) >> shift));
        u64 second = __ldg(slots + ((left * c + right * d) >> shift));
        return {u64(left) << FIELD_BITS | right, first, second};
    }

    // Unless it `exists`, a pair that no table has is sought, in slots that stay in the cache.
    __device__ PairProbe probe_if(bool exists, u32 left, u32 right) const {
        return probe(exists ? left : NO_ID, exists ? right : 0);
    }

    // NO_ID if it has no such pair.
    __device__ u32 find(u32 left, u32 right) const {
        PairProbe pair = probe(left, right);
        return pair.is_found() ? pair.value() : NO_ID;
    }
};

__device__ inline PairTable ranks_of(const Tables& t) {
    return {t.ranks, t.ranks_a, t.ranks_b, t.ranks_c, t.ranks_d, t.ranks_shift};
}

__device__ inline PairTable compositions_of(const Tables& t) {
    return {t.compositions,   t.compositions_a, t.compositions_b,
            t.compositions_c, t.compositions_d, t.compositions_shift};
}

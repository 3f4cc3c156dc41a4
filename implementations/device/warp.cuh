// Integer types and warp helpers. Bare NVRTC has no standard headers.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

constexpr int WARP = 32;
constexpr u32 ALL_LANES = 0xFFFFFFFF;

__device__ inline int lane() { return threadIdx.x % WARP; }

__device__ inline i64 thread_index() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }

// Bit `first` and those above it: none if it is 32 or more.
__device__ inline u32 bits_from(u32 first) { return __funnelshift_lc(0, ~0u, first); }

// The lowest `count` bits: none if it is negative, all if it is 32 or more.
__device__ inline u32 low_bits(int count) { return ~bits_from(max(count, 0)); }

__device__ inline i64 warp_sum(i64 value) {
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    return value;
}

template <class T>
__device__ inline T load_16_bytes(const T* address) {
    uint4 bytes = __ldg(reinterpret_cast<const uint4*>(address));
    return reinterpret_cast<const T&>(bytes);
}

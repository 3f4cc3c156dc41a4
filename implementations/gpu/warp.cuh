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

// -1 if there is none.
__device__ inline int highest_bit(u32 value) {
#ifdef __CUDA_ARCH__
    int bit;  // the compiler would subtract from 31 twice
    asm("bfind.u32 %0, %1;" : "=r"(bit) : "r"(value));
    return bit;
#else
    return 31 - __clz(value);
#endif
}

// The sum of `value` over this lane and those before it.
__device__ inline int running_sum(int value) {
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
#ifdef __CUDA_ARCH__
        // The shuffle says whether there is such a lane, but the intrinsic drops the answer.
        asm volatile(
            "{ .reg .s32 earlier; .reg .pred exists;"
            "  shfl.sync.up.b32 earlier|exists, %0, %1, 0, 0xFFFFFFFF;"
            "  @exists add.s32 %0, %0, earlier; }"
            : "+r"(value) : "r"(distance));
#else
        int earlier = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane() >= distance) value += earlier;
#endif
    }
    return value;
}

__device__ inline i64 warp_sum(i64 value) {
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    return value;
}

// The warp and bit helpers that only the encoding kernels need.
#pragma once
#include "../../device/warp.cuh"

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

template <class T>
__device__ inline T load_16_bytes(const T* address) {
    uint4 bytes = __ldg(reinterpret_cast<const uint4*>(address));
    return reinterpret_cast<const T&>(bytes);
}

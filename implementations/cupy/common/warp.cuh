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

__device__ inline int warp_in_block() { return __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0); }

// Has a `splitter` in each lane work through `count` words.
// Lanes that have finished a word take the next ones.
template <int steps_per_check = 1, class Splitter, class Words>
__device__ void split_words(Splitter splitter, const Words& words, int count) {
    // Starting words holds up the other lanes, so several start at once.
    constexpr int REFILL_LANES = 8;  // sweep: 1, 16
    for (int taken = 0; taken < count;) {
        u32 idle = __ballot_sync(ALL_LANES, splitter.is_idle());
        int index = taken + __popc(idle & low_bits(lane()));
        if (splitter.is_idle() && index < count) splitter.start(words.bounds(index));
        taken += __popc(idle);

        int enough_idle = taken < count ? REFILL_LANES : WARP;
        do {
#pragma unroll
            for (int i = 0; i < steps_per_check; ++i) {
                if (!splitter.is_idle()) splitter.step();
            }
        } while (__popc(__ballot_sync(ALL_LANES, splitter.is_idle())) < enough_idle);
        if (splitter.is_idle()) splitter.finish();
        __syncwarp();
    }
}

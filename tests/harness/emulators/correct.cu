// Toy kernels with no bug in them.

using u8 = unsigned char;
using u32 = unsigned int;
using u64 = unsigned long long;
using i32 = int;
using i64 = long long;

constexpr u32 FULL = 0xffffffffu;

struct Input {
    const u32* values;
    i64 count;
};

struct Output {
    u64* values;
};

struct Window {
    u32 values[32];
};

__device__ __forceinline__ u32 warp_scan(u32 value) {
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        u32 below = __shfl_up_sync(FULL, value, distance);
        if (threadIdx.x % 32 >= distance) value += below;
    }
    return value;
}

// Running sums within each block. Threads past the end return before the barrier.
extern "C" __global__ void __launch_bounds__(256)
    block_scan(const __grid_constant__ Input in, Output out) {
    __shared__ u32 totals[8];
    i64 i = i64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= in.count) return;
    u32 sum = warp_scan(__ldg(in.values + i));
    if (threadIdx.x % 32 == 31) totals[threadIdx.x / 32] = sum;
    __syncthreads();
    for (u32 warp = 0; warp < threadIdx.x / 32; ++warp) sum += totals[warp];
    out.values[i] = sum;
}

// One row of results for each warp call, from one warp.
extern "C" __global__ void warp_calls(Input in, Output out) {
    u32 lane = threadIdx.x, value = in.values[lane];
    u64 wide = u64(value) << 32 | lane;
    u32 peers = __match_any_sync(FULL, value % 3);
    u64 results[] = {
        __ballot_sync(FULL, value & 2),
        u64(__any_sync(FULL, lane == 7) + 2 * __any_sync(FULL, lane == 32)),
        u64(__all_sync(FULL, lane + 2) + 2 * __all_sync(FULL, lane)),
        peers,
        __match_any_sync(FULL, u64(value % 3) << 40),
        __shfl_sync(FULL, wide, lane + 35),
        __shfl_sync(FULL, value, 3, 8),
        __shfl_up_sync(FULL, wide, 3),
        __shfl_up_sync(FULL, value, 3, 8),
        __shfl_down_sync(FULL, wide, 3),
        __shfl_down_sync(FULL, value, 3, 8),
        __shfl_xor_sync(FULL, wide, 5),
        __reduce_add_sync(FULL, value),
        __reduce_add_sync(peers, value),
        __reduce_min_sync(FULL, value),
        u32(__reduce_min_sync(FULL, i32(value))),
        __reduce_max_sync(FULL, value),
        u32(__reduce_max_sync(FULL, i32(value))),
        __reduce_or_sync(FULL, 1u << value % 32),
        __reduce_and_sync(FULL, ~(1u << value % 32)),
    };
    for (u32 row = 0; row < sizeof results / sizeof(u64); ++row) {
        out.values[32 * row + lane] = results[row];
    }
}

// Half the lanes meet among themselves while the others wait for all. Some have returned.
extern "C" __global__ void nested_masks(Input in, Output out) {
    u32 lane = threadIdx.x, value = in.values[lane];
    if (lane >= 24) return;
    if (lane < 16) value = __reduce_max_sync(0xffff, value);
    out.values[lane] = u64(__ballot_sync(FULL, true)) << 32 | value;
}

// One row of results for each thread, from its three values.
extern "C" __global__ void arithmetic(Input in, Output out) {
    const uint4 loaded = __ldcs(reinterpret_cast<const uint4*>(in.values) + threadIdx.x);
    u32 a = loaded.x, b = loaded.y, c = loaded.z;
    u64 wide = u64(b) << 32 | a;
    u64 results[] = {
        u64(__popc(a)),
        u64(__popcll(wide)),
        u64(__ffs(a)),
        u64(__ffsll(wide)),
        u64(__clz(a)),
        u64(__clzll(wide)),
        __brev(a),
        __fns(a, b % 32, 2),
        __fns(a, b % 32, -2),
        __funnelshift_l(a, b, c % 64),
        __funnelshift_r(a, b, c % 64),
        __funnelshift_lc(a, b, c % 64),
        __funnelshift_rc(a, b, c % 64),
        __byte_perm(a, b, c),
        __umulhi(a, b),
        __umul64hi(wide, wide),
        __dp4a(a, b, c),
        u32(__dp4a(i32(a), i32(b), i32(c))),
        min(i32(a), b),
        u32(max(i32(a), i32(b))),
    };
    constexpr u32 COLUMNS = sizeof results / sizeof(u64);
    for (u32 column = 0; column < COLUMNS; ++column) {
        __stcs(out.values + COLUMNS * threadIdx.x + column, results[column]);
    }
}

extern "C" __global__ void atomics(Input in, Output out) {
    u32 value = in.values[blockIdx.x * blockDim.x + threadIdx.x];
    atomicAdd(out.values, u64(value));
    atomicAdd(reinterpret_cast<i32*>(out.values + 1), i32(value));
    atomicOr(out.values + 2, 1ull << value % 50);
    atomicAnd(out.values + 3, ~(1ull << value % 50));
    atomicMin(out.values + 4, u64(value));
    atomicMax(reinterpret_cast<u32*>(out.values + 5), value);
    if (atomicCAS(out.values + 6, 0ull, 7ull) == 0) atomicAdd(out.values + 7, 1ull);
    if (atomicExch(out.values + 8, 9ull) == 0) atomicAdd(out.values + 9, 1ull);
}

// Lists the threads in the order in which they ran, after a counter.
extern "C" __global__ void running_order(Input, Output out) {
    out.values[1 + atomicAdd(out.values, 1ull)] = blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ __forceinline__ Window& own_window() {
    __shared__ Window windows[2];
    return windows[threadIdx.x / 32];
}

// Shows what each block finds in shared memory, and leaves zeros there.
extern "C" __global__ void fresh_shared_memory(Input, Output out) {
    u32& mine = own_window().values[threadIdx.x % 32];
    out.values[blockIdx.x * blockDim.x + threadIdx.x] = mine;
    mine = 0;
}

// Keeps more values across each barrier than a few registers can hold. One row for each thread.
extern "C" __global__ void many_live_values(Input in, Output out) {
    u32 values[40];
#pragma unroll
    for (int i = 0; i < 40; ++i) values[i] = in.values[40 * threadIdx.x + i];
    for (i64 round = 0; round < in.count % 7; ++round) {
        __syncthreads();
#pragma unroll
        for (int i = 1; i < 40; ++i) values[i] += values[i - 1];
    }
#pragma unroll
    for (int i = 0; i < 40; ++i) out.values[40 * threadIdx.x + i] = values[i];
}

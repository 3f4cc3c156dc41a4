// Toy kernels with one bug each.

using u8 = unsigned char;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

constexpr u32 FULL = 0xffffffffu;

struct Input {
    const u8* bytes;
    i64 count;
};

struct Output {
    u64* values;
};

struct Window {
    u32 values[32];
};

extern "C" __global__ void read_past_end(Input in, Output out) {
    if (threadIdx.x <= in.count) out.values[threadIdx.x] = in.bytes[threadIdx.x];
}

extern "C" __global__ void read_before_start(Input in, Output out) {
    out.values[0] = in.bytes[-16];
}

extern "C" __global__ void write_past_end(Input in, Output out) { out.values[in.count] = 0; }

extern "C" __global__ void write_before_start(Input, Output out) { out.values[-1] = 0; }

extern "C" __global__ void misaligned_vector(Input in, Output out) {
    uint4 loaded = *reinterpret_cast<const uint4*>(in.bytes + 4);
    out.values[0] = loaded.x;
}

__device__ __noinline__ void store(u32* address, u32 value) { *address = value; }

extern "C" __global__ void shared_overflow(Input in, Output out) {
    __shared__ u32 values[32];
    store(values + threadIdx.x + 1, 1);
}

// The write stays inside the shared array, in the next warp's window.
extern "C" __global__ void window_overflow(Input in, Output out) {
    __shared__ Window windows[2];
    Window& window = windows[0];
    window.values[threadIdx.x + 1] = 1;
}

extern "C" __global__ void divergent_shuffle(Input, Output out) {
    u32 lane = threadIdx.x;
    out.values[lane] = lane < 16 ? __shfl_sync(FULL, lane, 0) : __shfl_sync(FULL, lane, 1);
}

extern "C" __global__ void lane_outside_mask(Input, Output) { __syncwarp(0xffff); }

extern "C" __global__ void barrier_in_half_a_warp(Input, Output) {
    if (threadIdx.x < 16) __syncthreads();
    __syncwarp();
}

extern "C" __global__ void different_barriers(Input, Output) {
    if (threadIdx.x < 32) {
        __syncthreads();
    } else {
        __syncthreads();
    }
}

extern "C" __global__ void spin_for_ever(Input in, Output) {
    while (*static_cast<const volatile u8*>(in.bytes) == 0) {
    }
}

extern "C" __global__ void vote_for_ever(Input in, Output) {
    while (__any_sync(FULL, in.bytes[0] == 0)) {
    }
}

extern "C" __global__ void shuffle_from_returned_lane(Input, Output out) {
    if (threadIdx.x == 31) return;
    out.values[threadIdx.x] = __shfl_sync(FULL, 5, 31);
}

// In these two, thread `count - 1` reads what another wrote. The first byte turns the barrier on.
extern "C" __global__ void optional_syncwarp(Input in, Output out) {
    __shared__ Window window;
    window.values[threadIdx.x] = threadIdx.x;
    if (in.bytes[0]) __syncwarp();
    if (threadIdx.x == in.count - 1) out.values[0] = window.values[1];
}

extern "C" __global__ void optional_syncthreads(Input in, Output out) {
    __shared__ u32 values[96];
    values[threadIdx.x] = threadIdx.x;
    __syncwarp();
    if (in.bytes[0]) __syncthreads();
    if (threadIdx.x == in.count - 1) out.values[0] = values[33];
}

// Runs code that LLVM compiled for the CPU as a kernel of the CUDA C++ emulator, and serves its
// calls to the GPU. compiled.py defines FIRST_BYTES and SECOND_BYTES, the sizes of its arguments.
using u32 = unsigned int;

// In the order of `_SERVICES` in compiled.py.
enum Service { THREAD, BLOCK, SYNC_BLOCK, SYNC_WARP, SHUFFLE, VOTE, BYTE_PERM };
// NVVM's modes.
enum { SHUFFLE_INDEX = 0, SHUFFLE_UP = 1 };
enum { VOTE_ALL = 0, VOTE_ANY = 1, VOTE_BALLOT = 3 };

static u32 serve(u32 service, u32 a, u32 b, u32 c, u32 d) {
    switch (service) {
        case THREAD: return threadIdx.x;
        case BLOCK: return blockIdx.x;
        case SYNC_BLOCK: __syncthreads(); return 0;
        case SYNC_WARP: __syncwarp(a); return 0;
        case BYTE_PERM: return __byte_perm(a, b, c);
        case SHUFFLE:
            if (b == SHUFFLE_INDEX) return __shfl_sync(a, c, d);
            if (b == SHUFFLE_UP) return __shfl_up_sync(a, c, d);
            break;
        case VOTE:
            if (b == VOTE_ALL) return __all_sync(a, c);
            if (b == VOTE_ANY) return __any_sync(a, c);
            if (b == VOTE_BALLOT) return __ballot_sync(a, c);
            break;
    }
    __builtin_trap();
}

template <int BYTES>
struct Argument {
    alignas(8) char bytes[BYTES];
};

struct Code {
    void (*run)(decltype(serve)*, const void*, const void*);
};

extern "C" __global__ void bridge(Code code, Argument<FIRST_BYTES> first,
                                  Argument<SECOND_BYTES> second) {
    code.run(serve, &first, &second);
}

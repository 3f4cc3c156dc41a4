// A thread's place in the grid, and the calls that threads make together.
//
// A lane writes down its call and gives way. The scheduler answers once all its partners wait.
#pragma once

#include "grid.h"

namespace emulator {

static Grid grid;

#ifdef EMULATOR_SANITIZE
// The emulator's own accesses are many, and need no checking.
#define EMULATOR_MEET __attribute__((noinline, no_sanitize("address", "undefined")))
#else
#define EMULATOR_MEET __attribute__((always_inline))
#endif

EMULATOR_MEET inline u64 meet(const char* site, Operation operation, u32 mask, u64 value,
                              u32 source = 0) {
    Lane* lane = grid.running;
    lane->site = site;
    lane->operation = operation;
    lane->mask = mask;
    lane->value = value;
    lane->source = source;
    grid.running = lane->next;
#if defined(EMULATOR_SANITIZE) || defined(EMULATOR_UCONTEXT)
    grid.switch_lanes(lane, lane->next);
#else
    jump(&lane->registers, &lane->next->registers);
#endif
    return lane->result;
}

inline const Index& thread_index() { return grid.running->index; }
inline u32 lane_index() { return thread_index().x % WARP_SIZE; }

inline void sync_warp(const char* site, u32 mask = ALL_LANES) {
    meet(site, Operation::SyncWarp, mask, 0);
}
inline u32 ballot(const char* site, u32 mask, int predicate) {
    return meet(site, Operation::Ballot, mask, predicate != 0);
}
inline int any(const char* site, u32 mask, int predicate) {
    return ballot(site, mask, predicate) != 0;
}
inline int all(const char* site, u32 mask, int predicate) {
    return meet(site, Operation::All, mask, predicate != 0);
}

template <typename T> u64 bits_of(T value) {
    static_assert(sizeof(T) <= sizeof(u64), "a warp call takes 32 or 64 bits");
    u64 bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

template <typename T> u32 match_any(const char* site, u32 mask, T value) {
    return meet(site, Operation::Match, mask, bits_of(value));
}

// `+value` here and below: CUDA has overloads for int and wider, so narrow types are promoted.
template <typename T> auto read_lane(const char* site, u32 mask, T value, u32 source) {
    auto result = +value;
    u64 bits = meet(site, Operation::Shuffle, mask, bits_of(result), source);
    __builtin_memcpy(&result, &bits, sizeof result);
    return result;
}

template <typename T>
auto shuffle(const char* site, u32 mask, T value, u32 source, u32 width = WARP_SIZE) {
    return read_lane(site, mask, value, (lane_index() & -width) | (source & (width - 1)));
}

// The hardware reads only five bits of a distance.
template <typename T>
auto shuffle_up(const char* site, u32 mask, T value, u32 distance, u32 width = WARP_SIZE) {
    u32 lane = lane_index();
    distance %= WARP_SIZE;
    return read_lane(site, mask, value, lane % width >= distance ? lane - distance : lane);
}

template <typename T>
auto shuffle_down(const char* site, u32 mask, T value, u32 distance, u32 width = WARP_SIZE) {
    u32 lane = lane_index();
    distance %= WARP_SIZE;
    return read_lane(site, mask, value, lane % width + distance < width ? lane + distance : lane);
}

template <typename T>
auto shuffle_xor(const char* site, u32 mask, T value, u32 flip, u32 width = WARP_SIZE) {
    u32 lane = lane_index();
    u32 source = lane ^ (flip % WARP_SIZE);
    return read_lane(site, mask, value, source <= (lane | (width - 1)) ? source : lane);
}

// Signed and unsigned 32-bit values both keep their order as signed 64-bit ones.
template <typename T> auto reduce(const char* site, Operation operation, u32 mask, T value) {
    static_assert(sizeof(+value) == 4, "a warp reduction takes 32 bits");
    return static_cast<decltype(+value)>(meet(site, operation, mask, static_cast<i64>(value)));
}

inline u32 reduce_bits(const char* site, Operation operation, u32 mask, u32 value) {
    return meet(site, operation, mask, value);
}

}  // namespace emulator

#define threadIdx (emulator::thread_index())
static const emulator::Index& blockIdx = emulator::grid.block_index;
static const emulator::Index& blockDim = emulator::grid.block_size;
static const emulator::Index& gridDim = emulator::grid.size;
constexpr int warpSize = emulator::WARP_SIZE;

// A call site is known by the address of its description. The count after the NUL tells apart two
// calls on one line. Code addresses would not do: the optimiser both copies and merges calls.
#define EMULATOR_QUOTE(text) #text
#define EMULATOR_TEXT(text) EMULATOR_QUOTE(text)
#define EMULATOR_SITE(name) \
    #name " at " __FILE__ ":" EMULATOR_TEXT(__LINE__) "\0" EMULATOR_TEXT(__COUNTER__)
#define EMULATOR_CALL(function, name, ...) emulator::function(EMULATOR_SITE(name), __VA_ARGS__)
#define EMULATOR_REDUCE(function, name, operation, ...) \
    emulator::function(EMULATOR_SITE(name), emulator::Operation::operation, __VA_ARGS__)

#define __syncthreads() \
    ((void)EMULATOR_REDUCE(meet, __syncthreads, SyncBlock, emulator::ALL_LANES, 0))
#define __trap() ((void)EMULATOR_REDUCE(meet, __trap, Trap, emulator::ALL_LANES, 0))
#define __syncwarp(...) emulator::sync_warp(EMULATOR_SITE(__syncwarp) __VA_OPT__(,) __VA_ARGS__)
#define __ballot_sync(...) EMULATOR_CALL(ballot, __ballot_sync, __VA_ARGS__)
#define __any_sync(...) EMULATOR_CALL(any, __any_sync, __VA_ARGS__)
#define __all_sync(...) EMULATOR_CALL(all, __all_sync, __VA_ARGS__)
#define __match_any_sync(...) EMULATOR_CALL(match_any, __match_any_sync, __VA_ARGS__)
#define __shfl_sync(...) EMULATOR_CALL(shuffle, __shfl_sync, __VA_ARGS__)
#define __shfl_up_sync(...) EMULATOR_CALL(shuffle_up, __shfl_up_sync, __VA_ARGS__)
#define __shfl_down_sync(...) EMULATOR_CALL(shuffle_down, __shfl_down_sync, __VA_ARGS__)
#define __shfl_xor_sync(...) EMULATOR_CALL(shuffle_xor, __shfl_xor_sync, __VA_ARGS__)
#define __reduce_add_sync(...) EMULATOR_REDUCE(reduce, __reduce_add_sync, Add, __VA_ARGS__)
#define __reduce_min_sync(...) EMULATOR_REDUCE(reduce, __reduce_min_sync, Min, __VA_ARGS__)
#define __reduce_max_sync(...) EMULATOR_REDUCE(reduce, __reduce_max_sync, Max, __VA_ARGS__)
#define __reduce_or_sync(...) EMULATOR_REDUCE(reduce_bits, __reduce_or_sync, Or, __VA_ARGS__)
#define __reduce_and_sync(...) EMULATOR_REDUCE(reduce_bits, __reduce_and_sync, And, __VA_ARGS__)

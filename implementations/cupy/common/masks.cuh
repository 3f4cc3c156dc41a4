// Sets of a tile's slots, as bits.
#pragma once
#include "warp.cuh"

constexpr int LANE_BYTES = 32;
constexpr int TILE_BYTES = WARP * LANE_BYTES;
constexpr int VECTOR_BYTES = 16;

// A set of slots, spread over the warp: each lane holds the bits of its own 32.
using Mask = u32;

__device__ inline int lane_start() { return lane() * LANE_BYTES; }

__device__ inline Mask before(int position) { return low_bits(position - lane_start()); }

__device__ inline Mask between(int begin, int end) { return before(end) & ~before(begin); }

__device__ inline Mask only(int position) { return between(position, position + 1); }

__device__ inline Mask of_previous_lane(Mask mask) {
    Mask previous = __shfl_up_sync(ALL_LANES, mask, 1);
    return lane() == 0 ? 0 : previous;
}

__device__ inline Mask of_next_lane(Mask mask) {
    Mask next = __shfl_down_sync(ALL_LANES, mask, 1);
    return lane() == WARP - 1 ? 0 : next;
}

// The slots that follow those of `mask`.
__device__ inline Mask following(Mask mask) {
    return __funnelshift_l(of_previous_lane(mask), mask, 1);
}

// The slots that precede those of `mask`.
__device__ inline Mask preceding(Mask mask) { return __funnelshift_r(mask, of_next_lane(mask), 1); }

__device__ inline bool contains(Mask mask, int position) {
    return __shfl_sync(ALL_LANES, mask, position / LANE_BYTES) >> position % LANE_BYTES & 1;
}

// TILE_BYTES if the mask is empty.
__device__ inline int first_of(Mask mask) {
    u32 lanes = __ballot_sync(ALL_LANES, mask != 0);
    if (lanes == 0) return TILE_BYTES;
    return __shfl_sync(ALL_LANES, lane_start() + __ffs(mask) - 1, __ffs(lanes) - 1);
}

// The mask must not be empty.
__device__ inline int last_of(Mask mask) {
    u32 lanes = __ballot_sync(ALL_LANES, mask != 0);
    return __shfl_sync(ALL_LANES, lane_start() + highest_bit(mask), highest_bit(lanes));
}

// A mask in shared memory, where any lane can reach any bit.
struct SharedMask {
    u32 bits[WARP + 1];  // the last is for `reach_from`, and must be zero there

    __device__ Mask& own() { return bits[lane()]; }

    __device__ bool has(u32 position) const { return bits[position / 32] >> position % 32 & 1; }

    __device__ void add(u32 position) { atomicOr(&bits[position / 32], 1u << position % 32); }

    __device__ void remove(u32 position) {
        atomicAnd(&bits[position / 32], ~(1u << position % 32));
    }

    // The bits of one lane's part that lie between two positions.
    __device__ static u32 range(int part, int begin, int end) {
        return low_bits(end - part * 32) & ~low_bits(begin - part * 32);
    }

    // Only the first and the last part are shared with other words. With an atomic in the loop,
    // the compiler could not prove that the warp comes together again.
    __device__ void remove(int begin, int end) {
        int first = begin / 32, last = (end - 1) / 32;
        atomicAnd(&bits[first], ~range(first, begin, end));
        atomicAnd(&bits[last], ~range(last, begin, end));
#pragma unroll 1
        for (int part = first + 1; part < last; ++part) bits[part] = 0;
    }

    __device__ int count(int begin, int end) const {
        int count = 0;
#pragma unroll 1
        for (int part = begin / 32; part * 32 < end; ++part) {
            count += __popc(bits[part] & range(part, begin, end));
        }
        return count;
    }

    // Its first position from `begin` on, or `end` if it has none before that.
    __device__ int first_between(int begin, int end) const {
#pragma unroll 1
        for (int part = begin / 32; part * 32 < end; ++part) {
            u32 found = bits[part] & range(part, begin, end);
            if (found) return part * 32 + __ffs(found) - 1;
        }
        return end;
    }

    static constexpr int LONGEST_REACH = 31;

    // Its 32 bits from `position` on.
    __device__ u32 from(u32 position) const {
        return __funnelshift_r(bits[position / 32], bits[position / 32 + 1], position);
    }

    // One more than how many positions in a row it has after `position`, up to LONGEST_REACH.
    __device__ int reach_from(u32 position) const {
        u32 onward = from(position);
        return __popc(onward ^ (onward + 2));  // the carry runs through them
    }
};

// Most tiles need no more, and the L1 cache gets what shared memory leaves.
constexpr int LIST_SIZE = TILE_BYTES / 2;

struct Listing {
    int count;
    int before_lane;  // how many of the mask's positions lie in earlier lanes
    bool is_last;
};

// Moves positions from `waiting` to `list`, in order: all if they fit, or else those of the
// first half of the lanes.
__device__ inline Listing make_list(u16* list, Mask& waiting) {
    constexpr int BITS_PER_CHECK = 3;
    int through_lane = running_sum(__popc(waiting));
    bool fits = __all_sync(ALL_LANES, through_lane <= LIST_SIZE);
    int last_lane = fits ? WARP - 1 : LIST_SIZE / LANE_BYTES - 1;
    int count = __shfl_sync(ALL_LANES, through_lane, last_lane);
    Listing listing = {count, through_lane - __popc(waiting), fits};
    Mask mask = lane() <= last_lane ? waiting : 0;
    waiting ^= mask;
    __syncwarp();
    // From the top, since the highest bit is found in one instruction and the lowest in two.
    for (u16* end = list + through_lane; mask != 0; end -= BITS_PER_CHECK) {
#pragma unroll
        for (int i = 1; i <= BITS_PER_CHECK; ++i) {
            int bit = highest_bit(mask);
            if (mask != 0) end[-i] = lane_start() + bit;
            mask ^= __funnelshift_lc(0, 1, bit);  // no bit for -1
        }
    }
    __syncwarp();
    return listing;
}

// The end of the word at `begin`, given the slots that go on with the word before them.
__device__ inline int end_of_word(const SharedMask& joined, int begin) {
    int last = begin, reach;
    do {
        reach = joined.reach_from(last);
        last += reach - 1;
    } while (reach == SharedMask::LONGEST_REACH);
    return last + 1;
}

// Calls `look_up` for each listed word. Those that it does not find stay listed, and are counted.
// It returns a `found` and whatever `keep` needs, which is then called for each that was found.
template <class LookUp, class Keep>
__device__ int sift_words(u16* list, int count, LookUp look_up, Keep keep) {
    int misses = 0;
    for (int round = 0; round < count; round += WARP) {
        bool active = round + lane() < count;
        u32 begin = list[min(round + lane(), count - 1)];
        auto word = look_up(begin);
        bool missed = active & !word.found;
        u32 missing = __ballot_sync(ALL_LANES, missed);
        __syncwarp();  // a word's load takes in the slots of its neighbours
        if (active & word.found) keep(begin, word);
        if (missed) list[misses + __popc(missing & low_bits(lane()))] = begin;
        misses += __popc(missing);
        __syncwarp();
    }
    return misses;
}

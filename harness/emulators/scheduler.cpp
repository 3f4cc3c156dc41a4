// Runs a launch on one processor thread, in an order that the seed chooses.
//
// Blocks run one after another. Within a block the unit of work is a round: each ready lane of one
// warp runs up to its next warp call, and then the calls that have all their lanes are answered.
// Blocks, warps and lanes all go in shuffled order, so that a missing barrier changes the result.

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "fibers.h"
#include "watchdog.h"

#define FOR_EACH_BIT(bit, mask) \
    for (u32 rest = (mask), bit; rest && (bit = __builtin_ctz(rest), true); rest &= rest - 1)

namespace emulator {
namespace {

constexpr u32 LANE_ORDERS = 16;

struct Warp {
    Fiber* lanes;
    u32 alive;            // the lanes that have not returned
    u32 ready;            // those that can run
    const char* barrier;  // the __syncthreads at which it waits
};

const Kernel* kernel;
const char* arguments;
Warp warps[MAX_THREADS / WARP_SIZE];
unsigned char lane_orders[LANE_ORDERS][WARP_SIZE];
u64 random_state;
char failure[2048];
volatile sig_atomic_t ticks_in_block;

u64 random_bits() {
    random_state += 0x9e3779b97f4a7c15;
    unsigned __int128 product = random_state;
    product *= random_state ^ 0xd6e8feb86659fd93;
    return product >> 64 ^ product;
}

u32 random_below(u32 bound) { return (random_bits() >> 32) * bound >> 32; }

u32 random_member(u32 set) {
    for (u32 skip = random_below(__builtin_popcount(set)); skip; --skip) set &= set - 1;
    return __builtin_ctz(set);
}

u32 lowest_bits(u32 count) { return count < 32 ? (1u << count) - 1 : ~0u; }

// Adds to the message, and returns false for the caller to pass on.
__attribute__((format(printf, 1, 2))) bool fail(const char* format, ...) {
    size_t used = strlen(failure);
    va_list values;
    va_start(values, format);
    vsnprintf(failure + used, sizeof failure - used, format, values);
    va_end(values);
    return false;
}

u32 block_index() { return kernel->grid->block_index.x; }

void hand_over(Lane* from, Lane* to) {
    kernel->grid->running = to;
    switch_lanes(from, to);
}

void run_lane() {
    finish_switch();
    kernel->run(arguments);
    Lane* lane = kernel->grid->running;
    warps[lane->index.x / WARP_SIZE].alive &= ~(1u << lane->index.x % WARP_SIZE);
    hand_over(lane, lane->next);
}

// The time limit is two ticks, of which the first may come at once. After the third, the scheduler
// gives up when the round ends. If a fourth comes the round will never end, so leave the lane.
constexpr int TICKS_ALLOWED = 2;

void on_tick(int) {
    ticks_in_block = ticks_in_block + 1;
    Lane* lane = kernel->grid->running;
    if (ticks_in_block > TICKS_ALLOWED + 1 && lane != &scheduler) hand_over(lane, &scheduler);
}

void run_lanes(Fiber* lanes, u32 ready) {
    u64 random = random_bits();
    u32 flip = random % WARP_SIZE;
    Lane* first = &scheduler;
    for (u32 place : lane_orders[random / WARP_SIZE % LANE_ORDERS]) {
        u32 lane = place ^ flip;
        if (ready >> lane & 1) {
            lanes[lane].next = first;
            first = &lanes[lane];
        }
    }
    hand_over(&scheduler, first);
}

// Which of the lanes `among` wait at the same call as `leader`.
u32 waiting_with(const Warp& warp, const Lane& leader, u32 among) {
    u32 others = 0;
    FOR_EACH_BIT(i, among) {
        const Lane& lane = warp.lanes[i];
        if (__builtin_expect(lane.site != leader.site || lane.mask != leader.mask, 0)) {
            others |= 1u << i;
        }
    }
    return among & ~others;
}

template <typename Combine> void reduce(Fiber* lanes, u32 group, i64 total, Combine combine) {
    FOR_EACH_BIT(i, group) total = combine(total, static_cast<i64>(lanes[i].value), i);
    FOR_EACH_BIT(i, group) lanes[i].result = total;
}

void match(Fiber* lanes, u32 group) {
    while (group) {
        u64 value = lanes[__builtin_ctz(group)].value;
        u32 equal = 0;
        FOR_EACH_BIT(i, group) equal |= u32{lanes[i].value == value} << i;
        FOR_EACH_BIT(i, equal) lanes[i].result = equal;
        group &= ~equal;
    }
}

// Reading a lane that takes no part is allowed, and gives an undefined value.
void shuffle(Fiber* lanes, u32 group) {
    FOR_EACH_BIT(i, group) {
        u32 source = lanes[i].source % WARP_SIZE;
        lanes[i].result = group >> source & 1 ? lanes[source].value : random_bits();
    }
}

void answer(Fiber* lanes, u32 group, const Lane& leader) {
    i64 first = leader.value;
    switch (leader.operation) {
        case Operation::SyncBlock:
        case Operation::SyncWarp:
        case Operation::Trap:
            return;
        case Operation::Match:
            return match(lanes, group);
        case Operation::Shuffle:
            return shuffle(lanes, group);
        case Operation::Ballot:
            return reduce(lanes, group, 0, [](i64 a, i64 b, u32 lane) { return a | b << lane; });
        case Operation::Add:
            return reduce(lanes, group, 0, [](i64 a, i64 b, u32) { return a + b; });
        case Operation::Min:
            return reduce(lanes, group, first, [](i64 a, i64 b, u32) { return a < b ? a : b; });
        case Operation::Max:
            return reduce(lanes, group, first, [](i64 a, i64 b, u32) { return a > b ? a : b; });
        case Operation::Or:
            return reduce(lanes, group, first, [](i64 a, i64 b, u32) { return a | b; });
        case Operation::All:
        case Operation::And:
            return reduce(lanes, group, first, [](i64 a, i64 b, u32) { return a & b; });
    }
}

bool fail_as_divergent(const Warp& warp) {
    fail("the lanes of warp %td of block %u wait for each other at different calls:",
         &warp - warps, block_index());
    for (u32 rest = warp.alive; rest;) {
        const Lane& leader = warp.lanes[__builtin_ctz(rest)];
        u32 group = waiting_with(warp, leader, rest);
        fail("\n  lanes 0x%08x: %s, with mask 0x%08x", group, leader.site, leader.mask);
        rest &= ~group;
    }
    return false;
}

// As on a GPU, a call does not wait for lanes that have returned.
bool answer_complete_calls(Warp& warp) {
    warp.ready = 0;
    for (u32 pending = warp.alive; pending;) {
        u32 first = __builtin_ctz(pending);
        const Lane& leader = warp.lanes[first];
        if (leader.operation == Operation::Trap) {
            return fail("thread %u of block %u called %s", leader.index.x, block_index(),
                        leader.site);
        }
        if (!(leader.mask >> first & 1)) {
            return fail("thread %u of block %u is not in its own mask 0x%08x: %s", leader.index.x,
                        block_index(), leader.mask, leader.site);
        }
        u32 group = leader.mask & warp.alive;
        u32 arrived = waiting_with(warp, leader, group);
        pending &= ~arrived;
        if (arrived != group) continue;
        if (leader.operation == Operation::SyncBlock) {
            warp.barrier = leader.site;
            return true;
        }
        answer(warp.lanes, group, leader);
        warp.ready |= group;
    }
    return warp.ready || !warp.alive || fail_as_divergent(warp);
}

// Until every warp has returned or waits at a barrier.
bool run_warps(u32 runnable) {
    // Some races need warps in step, and others need one far ahead.
    u32 longest_turn = 1u << 4 * random_below(4);
    while (runnable) {
        u32 chosen = random_member(runnable);
        Warp& warp = warps[chosen];
        for (u32 rounds = 1 + random_below(longest_turn); rounds && warp.ready; --rounds) {
            run_lanes(warp.lanes, warp.ready);
            if (ticks_in_block > TICKS_ALLOWED) {
                return fail("block %u ran past the time limit: it loops for ever, or it spins on "
                            "a value that another thread has yet to write", block_index());
            }
            if (!answer_complete_calls(warp)) return false;
        }
        if (!warp.ready) runnable &= ~(1u << chosen);
    }
    return true;
}

void fill_shared_memory_with_junk() {
    char* byte = kernel->shared_begin;
    for (; byte + sizeof(u64) <= kernel->shared_end; byte += sizeof(u64)) {
        u64 junk = random_bits();
        __builtin_memcpy(byte, &junk, sizeof junk);
    }
    for (; byte < kernel->shared_end; ++byte) *byte = random_bits();
}

bool run_block(u32 block, u32 threads) {
    ticks_in_block = 0;
    kernel->grid->block_index = {block, 0, 0};
    fill_shared_memory_with_junk();
    for (u32 thread = 0; thread < threads; ++thread) {
        fibers[thread].index = {thread, 0, 0};
        restart(fibers[thread], run_lane);
    }
    u32 count = (threads + WARP_SIZE - 1) / WARP_SIZE;
    for (u32 i = 0; i < count; ++i) {
        u32 lanes = lowest_bits(threads - i * WARP_SIZE);
        warps[i] = {fibers + i * WARP_SIZE, lanes, lanes, nullptr};
    }

    for (u32 runnable = lowest_bits(count); runnable;) {
        if (!run_warps(runnable)) return false;
        runnable = 0;
        for (u32 i = 0; i < count; ++i) {
            if (!warps[i].alive) continue;
            runnable |= 1u << i;
            warps[i].ready = warps[i].alive;
            u32 first = __builtin_ctz(runnable);
            if (warps[i].barrier != warps[first].barrier) {
                return fail("the warps of block %u wait for each other at different barriers:\n"
                            "  warp %u: %s\n  warp %u: %s",
                            block, first, warps[first].barrier, i, warps[i].barrier);
            }
        }
    }
    return true;
}

void shuffle_lane_orders() {
    for (auto& order : lane_orders) {
        for (u32 lane = 0; lane < WARP_SIZE; ++lane) {
            u32 place = random_below(lane + 1);
            order[lane] = order[place];
            order[place] = lane;
        }
    }
}

}  // namespace

// Returns what went wrong, or null. The caller allows one launch at a time.
extern "C" const char* launch(const Kernel* launched, const char* packed_arguments,
                              const u32* block_order, u32 blocks, u32 threads, u64 seed,
                              double seconds_per_block) {
    if (!allocate_stacks(threads)) return "there is no memory for the threads' stacks";
    kernel = launched;
    arguments = packed_arguments;
    *kernel->grid = {&scheduler, {}, {threads, 1, 1}, {blocks, 1, 1}, switch_lanes};
    random_state = seed;
    failure[0] = '\0';
    shuffle_lane_orders();

    Watchdog watchdog(seconds_per_block / TICKS_ALLOWED, on_tick);
    for (u32 i = 0; i < blocks; ++i) {
        if (!run_block(block_order[i], threads)) {
            for (u32 thread = 0; thread < threads; ++thread) abandon(fibers[thread]);
            return failure;
        }
    }
    return nullptr;
}

}  // namespace emulator

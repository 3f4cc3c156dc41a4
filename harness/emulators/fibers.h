// The lanes' stacks, and switching between them.
#pragma once

#include <sys/mman.h>

#include "grid.h"

#ifdef EMULATOR_UCONTEXT
#include <ucontext.h>
#endif
#ifdef EMULATOR_SANITIZE
#include <sanitizer/asan_interface.h>
#endif

namespace emulator {

constexpr u32 MAX_THREADS = 1024;
constexpr size_t STACK_BYTES = 256 << 10;  // a sanitizer writes its report on this stack
constexpr size_t STACK_GUARD_BYTES = 64 << 10;

struct Fiber : Lane {
    const void* stack;
    size_t stack_bytes;
#ifdef EMULATOR_UCONTEXT
    ucontext_t context;
#endif
};

static Fiber fibers[MAX_THREADS];
static Fiber scheduler;

// Stacks are kept for later launches.
inline bool allocate_stacks(u32 threads) {
    for (Fiber* fiber = fibers; fiber < fibers + threads; ++fiber) {
        if (fiber->stack) continue;
        void* memory = mmap(nullptr, STACK_GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (memory == MAP_FAILED) return false;
        mprotect(memory, STACK_GUARD_BYTES, PROT_NONE);
        fiber->stack = static_cast<char*>(memory) + STACK_GUARD_BYTES;
        // Staggered, or the top of every stack would compete for the same few cache lines.
        fiber->stack_bytes = STACK_BYTES - (fiber - fibers) % 64 * 320;
    }
    return true;
}

// The next switch to `fiber` calls `entry`, which must call `finish_switch` and never return.
inline void restart(Fiber& fiber, void (*entry)()) {
    char* stack = static_cast<char*>(const_cast<void*>(fiber.stack));
#ifdef EMULATOR_UCONTEXT
    getcontext(&fiber.context);
    fiber.context.uc_stack = {stack, 0, fiber.stack_bytes};
    fiber.context.uc_link = nullptr;
    makecontext(&fiber.context, entry, 0);
#else
    void** return_address = reinterpret_cast<void**>(stack + fiber.stack_bytes) - 1;
    *return_address = nullptr;  // ends a stack trace
    fiber.registers = {return_address, nullptr, reinterpret_cast<void*>(entry)};
#endif
}

#ifdef EMULATOR_SANITIZE
static Fiber* switching_from;

inline void start_switch(Fiber* from, Fiber* to) {
    switching_from = from;
    __sanitizer_start_switch_fiber(nullptr, to->stack, to->stack_bytes);
}

// This is also how the bounds of the scheduler's own stack become known.
inline void finish_switch() {
    __sanitizer_finish_switch_fiber(nullptr, &switching_from->stack, &switching_from->stack_bytes);
}

// Functions that never returned have left the red zones of their variables behind.
inline void abandon(Fiber& fiber) { __asan_unpoison_memory_region(fiber.stack, fiber.stack_bytes); }
#else
inline void start_switch(Fiber*, Fiber*) {}
inline void finish_switch() {}
inline void abandon(Fiber&) {}
#endif

__attribute__((always_inline)) inline void switch_lanes(Lane* from, Lane* to) {
    start_switch(static_cast<Fiber*>(from), static_cast<Fiber*>(to));
#ifdef EMULATOR_UCONTEXT
    swapcontext(&static_cast<Fiber*>(from)->context, &static_cast<Fiber*>(to)->context);
#else
    jump(&from->registers, &to->registers);
#endif
    finish_switch();
}

}  // namespace emulator

// What a kernel's library and the scheduler's library know of each other.
//
// No system header is included on the kernel's side: NVRTC has none, so a kernel may use any name.
#pragma once

namespace emulator {

using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

constexpr u32 WARP_SIZE = 32;
constexpr u32 ALL_LANES = 0xffffffffu;

struct Index {
    u32 x, y, z;
};

enum class Operation {
    SyncBlock, SyncWarp, Ballot, All, Match, Shuffle, Add, Min, Max, Or, And, Trap
};

struct Registers {
    void* stack;
    void* frame;
    void* resume;
};

// A CUDA thread. It runs until its next warp call, then hands over to `next`.
struct Lane {
    Registers registers;
    Lane* next;
    Index index;

    // The call at which it waits.
    Operation operation;
    const char* site;
    u32 mask;
    u32 source;  // the lane that a shuffle reads
    u64 value;
    u64 result;
};

struct Grid {
    Lane* running;
    Index block_index, block_size, size;
    void (*switch_lanes)(Lane* from, Lane* to);
};

struct Kernel {
    void (*run)(const char* arguments);
    char *shared_begin, *shared_end;
    Grid* grid;
};

#ifndef EMULATOR_UCONTEXT
// Naming every register as clobbered makes the compiler save just the live ones. A jump is used
// because the processor would mispredict every `ret` into another lane.
__attribute__((always_inline)) inline void jump(Registers* from, Registers* to) {
    asm volatile(
        "leaq 1f(%%rip), %%rax\n\t"
        "movq %%rsp, 0(%0)\n\t"
        "movq %%rbp, 8(%0)\n\t"
        "movq %%rax, 16(%0)\n\t"
        "movq 0(%1), %%rsp\n\t"
        "movq 8(%1), %%rbp\n\t"
        "jmpq *16(%1)\n"
        "1:"
        : "+D"(from), "+S"(to)
        :
        : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0",
          "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
          "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
}
#endif

}  // namespace emulator

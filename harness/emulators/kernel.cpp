// Makes a library of the kernel EMULATOR_KERNEL of the file EMULATOR_SOURCE.

#include "intrinsics.h"
#include "warp.h"

// AddressSanitizer guards only the end of a variable, so these two guard the start of the kernel's
// first, in whichever order they are laid out.
__shared__ char emulator_shared_before[1];
#include EMULATOR_SOURCE
__shared__ char emulator_shared_after[1];

// The linker marks the ends of every section.
extern "C" __attribute__((visibility("hidden"))) char __start_shared_memory[],
    __stop_shared_memory[];

namespace emulator {

template <typename Function> struct Signature;

template <typename... Parameters> struct Signature<void(Parameters...)> {
    static constexpr u32 sizes[] = {sizeof(Parameters)..., 0};

    template <typename T> static T take(const char*& bytes) {
        T value;
        __builtin_memcpy(&value, bytes, sizeof value);
        bytes += sizeof value;
        return value;
    }

    // A constructor, because only braces evaluate arguments from left to right.
    Signature(const Parameters&... arguments) { ::EMULATOR_KERNEL(arguments...); }

    static void run(const char* bytes) { Signature{take<Parameters>(bytes)...}; }
};

using Entry = Signature<decltype(::EMULATOR_KERNEL)>;

extern "C" {
__attribute__((externally_visible)) Kernel emulated_kernel = {
    Entry::run, __start_shared_memory, __stop_shared_memory, &grid};

// Zero after the last.
__attribute__((externally_visible)) u32 emulated_parameter_size(u32 index) {
    return Entry::sizes[index];
}
}

}  // namespace emulator

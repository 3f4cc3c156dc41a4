// CUDA's qualifiers, vector types and the intrinsics that concern one thread alone.
#pragma once

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
// The promise is false here, where other lanes write in the middle of a function.
#define __restrict__
// Blocks run one at a time. The section lets the scheduler fill it all with junk between them.
#define __shared__ static __attribute__((used, section("shared_memory")))

using size_t = decltype(sizeof(0));
extern "C" void* memcpy(void*, const void*, size_t) noexcept;
extern "C" void* memset(void*, int, size_t) noexcept;
extern "C" int printf(const char*, ...);

#define EMULATOR_VECTOR2(name, T)                \
    struct alignas(2 * sizeof(T)) name {         \
        T x, y;                                  \
    };                                           \
    inline name make_##name(T x, T y) { return {x, y}; }
#define EMULATOR_VECTOR4(name, T)                \
    struct alignas(4 * sizeof(T)) name {         \
        T x, y, z, w;                            \
    };                                           \
    inline name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }

EMULATOR_VECTOR2(int2, int)
EMULATOR_VECTOR2(uint2, unsigned)
EMULATOR_VECTOR2(longlong2, long long)
EMULATOR_VECTOR2(ulonglong2, unsigned long long)
EMULATOR_VECTOR4(uchar4, unsigned char)
EMULATOR_VECTOR4(ushort4, unsigned short)
EMULATOR_VECTOR4(int4, int)
EMULATOR_VECTOR4(uint4, unsigned)

// As in CUDA, a signed and an unsigned argument are compared as unsigned.
#define EMULATOR_MIN_MAX(A, B)                          \
    inline auto min(A a, B b) { return a < b ? a : b; } \
    inline auto max(A a, B b) { return a > b ? a : b; }
#define EMULATOR_MIN_MAX_FAMILY(T)           \
    EMULATOR_MIN_MAX(T, T)                   \
    EMULATOR_MIN_MAX(T, unsigned T)          \
    EMULATOR_MIN_MAX(unsigned T, T)          \
    EMULATOR_MIN_MAX(unsigned T, unsigned T)

EMULATOR_MIN_MAX_FAMILY(int)
EMULATOR_MIN_MAX_FAMILY(long)
EMULATOR_MIN_MAX_FAMILY(long long)

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }

inline unsigned __brev(unsigned x) {
    x = (x & 0x55555555u) << 1 | (x >> 1 & 0x55555555u);
    x = (x & 0x33333333u) << 2 | (x >> 2 & 0x33333333u);
    x = (x & 0x0f0f0f0fu) << 4 | (x >> 4 & 0x0f0f0f0fu);
    return __builtin_bswap32(x);
}

inline unsigned long long __brevll(unsigned long long x) {
    return static_cast<unsigned long long>(__brev(x)) << 32 | __brev(x >> 32);
}

// The position of the `offset`th set bit from `base` on (downwards if negative), or all ones.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return mask >> base & 1 ? base : ~0u;
    int step = offset > 0 ? 1 : -1;
    for (unsigned bit = base; bit < 32; bit += step) {
        if ((mask >> bit & 1) && (offset -= step) == 0) return bit;
    }
    return ~0u;
}

namespace emulator {
inline unsigned long long join(unsigned low, unsigned high) {
    return static_cast<unsigned long long>(high) << 32 | low;
}
}  // namespace emulator

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return emulator::join(low, high) << min(shift, 32u) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return emulator::join(low, high) >> min(shift, 32u);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift & 31);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned result = 0;
    for (int i = 0; i < 4; ++i) {
        unsigned byte = selector >> 4 * i & 7;
        result |= (emulator::join(low, high) >> 8 * byte & 0xff) << 8 * i;
    }
    return result;
}

inline unsigned __umulhi(unsigned a, unsigned b) {
    return static_cast<unsigned long long>(a) * b >> 32;
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return static_cast<unsigned __int128>(a) * b >> 64;
}

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    return sum;
}
inline int __dp4a(int a, int b, int sum) {
    unsigned total = sum;
    for (int shift = 0; shift < 32; shift += 8) {
        total += static_cast<signed char>(a >> shift) * static_cast<signed char>(b >> shift);
    }
    return total;
}

namespace emulator {
template <typename T> struct Identity {
    using Type = T;
};
// Takes its type from the pointer beside it, so that the value converts as with CUDA's overloads.
template <typename T> using Operand = typename Identity<T>::Type;
}  // namespace emulator

template <typename T> T __ldg(const T* address) { return *address; }
template <typename T> T __ldcs(const T* address) { return *address; }
template <typename T> T __ldcg(const T* address) { return *address; }
template <typename T> void __stcs(T* address, emulator::Operand<T> value) { *address = value; }
template <typename T> void __stcg(T* address, emulator::Operand<T> value) { *address = value; }

// Only one thread runs at a time, so fences are empty and atomics are plain code.
inline void __threadfence() {}
inline void __threadfence_block() {}

template <typename T> T atomicExch(T* address, emulator::Operand<T> value) {
    T old = *address;
    *address = value;
    return old;
}
template <typename T> T atomicAdd(T* address, emulator::Operand<T> value) {
    T sum;
    __builtin_add_overflow(*address, value, &sum);  // wraps, even when signed
    return atomicExch(address, sum);
}
template <typename T> T atomicOr(T* address, emulator::Operand<T> value) {
    return atomicExch(address, *address | value);
}
template <typename T> T atomicAnd(T* address, emulator::Operand<T> value) {
    return atomicExch(address, *address & value);
}
template <typename T> T atomicXor(T* address, emulator::Operand<T> value) {
    return atomicExch(address, *address ^ value);
}
template <typename T> T atomicMin(T* address, emulator::Operand<T> value) {
    return atomicExch(address, min(*address, value));
}
template <typename T> T atomicMax(T* address, emulator::Operand<T> value) {
    return atomicExch(address, max(*address, value));
}
template <typename T>
T atomicCAS(T* address, emulator::Operand<T> expected, emulator::Operand<T> value) {
    return atomicExch(address, *address == expected ? value : *address);
}

// Finds words, by the two passes of models/bpe/lookahead.py. Each lane reads its own bytes.
//
// A lane needs its neighbour's last state before it can begin. The neighbour guesses that from a
// few bytes, and the pass is made again in the rare tile where a guess was wrong.
#pragma once
#include "tile.cuh"

constexpr int GUESS_BYTES = 4;  // sweep: 6, 8

// `factor * word's byte + rest`, in one instruction.
__device__ inline u32 scaled_byte(u32 word, int index, u32 factor, u32 rest) {
    return __dp4a(word, factor << 8 * index, rest);
}

// Shifts the lowest byte of `value` into the word.
__device__ inline u32 push_byte(u32 word, u32 value) { return __byte_perm(value, word, 0x6540); }

// Four bits of a mask, a byte each.
__device__ inline u32 spread_bits(Mask mask, int first) {
    return (mask >> first & 0xF) * 0x00204081 & 0x01010101;
}

// Half of a lane's bytes. A pass loops over the two: unrolled, it would push the kernel's busy code
// out of the instruction cache.
struct __align__(16) Half {
    static constexpr int BYTES = LANE_BYTES / 2;
    u32 words[BYTES / 4];
};

struct Splitter {
    static constexpr int OUTLOOK = 1;  // its byte in an entry of `backward`, above the symbol

    const SmallTables& small;
    const Half* kinds;
    Mask text_starts;
    Half front = {}, back = {};  // the symbols

    // Reads the first `count` bytes of a half, from the last, and leaves their symbols in `front`.
    // Returns the outlook before them.
    template <int count>
    __device__ u32 read_backward(int half, u32 outlook) {
        Half bytes = kinds[half];
        Mask starts = text_starts >> half * Half::BYTES;
        u32 entry = outlook << 8 * OUTLOOK;
        const u8* table = reinterpret_cast<const u8*>(small.backward);
#pragma unroll
        for (int i = count - 1; i >= 0; --i) {
            u32 offset = small.class_offsets[scaled_byte(bytes.words[i / 4], i % 4, 1, 0)];
            offset = scaled_byte(spread_bits(starts, i & ~3), i % 4, 2 * CLASSES, offset);
            offset = scaled_byte(entry, OUTLOOK, 4 * CLASSES, offset);
            entry = *reinterpret_cast<const u16*>(table + offset);
            front.words[i / 4] = push_byte(front.words[i / 4], entry);
        }
        return entry >> 8 * OUTLOOK;
    }

    // Reads the last `count` symbols, and shifts a bit for each into `starts`. Returns the state.
    template <int count>
    __device__ u32 read_forward(Half symbols, u32 state, u32& starts) const {
#pragma unroll
        for (int i = Half::BYTES - count; i < Half::BYTES; ++i) {
            int entry = small.forward[scaled_byte(symbols.words[i / 4], i % 4, 1, state * SYMBOLS)];
            starts = __funnelshift_l(entry, starts, 1);  // STARTS_A_WORD is its sign
            state = entry & (MOST_STATES - 1);
        }
        return state;
    }

    __device__ Mask word_starts() {
        u32 guess, outlook = read_backward<GUESS_BYTES>(0, 0);
        do {
            guess = outlook;
            outlook = of_next_lane(guess);
#pragma unroll 1
            for (int half = 1; half >= 0; --half) {
                back = front;
                outlook = read_backward<Half::BYTES>(half, outlook);
            }
        } while (__any_sync(ALL_LANES, outlook != guess));

        u32 starts = 0, state = read_forward<GUESS_BYTES>(back, 0, starts);
        do {
            guess = state;
            state = of_previous_lane(guess);
#pragma unroll 1
            for (int half = 0; half < 2; ++half) {
                state = read_forward<Half::BYTES>(half ? back : front, state, starts);
            }
        } while (__any_sync(ALL_LANES, state != guess));
        return __brev(starts);
    }
};

// Returns the slots before `end` where a word starts, and leaves the others in `tile.joined`.
__device__ inline Mask find_words(Tile& tile, const SmallTables& small, const View& view, int end) {
    Mask inside = between(view.first, end);
    Mask text_starts = tile.row_starts.own() | between(view.first, view.first + 1) | ~before(end);
    const Half* kinds = reinterpret_cast<const Half*>(tile.kinds + lane_start());
    Mask starts = Splitter{small, kinds, text_starts}.word_starts() & inside;
    tile.set_joined(inside & ~starts);
    return starts;
}

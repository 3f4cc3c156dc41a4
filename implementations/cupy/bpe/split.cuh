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

struct Splitter {
    static constexpr int OUTLOOK = 1;  // its byte in an entry of `backward`, above the symbol

    const SmallTables& small;
    LaneText kinds;
    Mask text_starts;
    LaneText symbols = {};

    // Reads the lane's first `count` bytes, from the last. Returns the outlook before them.
    template <int count>
    __device__ u32 read_backward(u32 outlook) {
        u32 entry = outlook << 8 * OUTLOOK;
        const u8* table = reinterpret_cast<const u8*>(small.backward);
#pragma unroll
        for (int i = count - 1; i >= 0; --i) {
            u32 offset = small.class_offsets[scaled_byte(kinds.words[i / 4], i % 4, 1, 0)];
            offset = scaled_byte(spread_bits(text_starts, i & ~3), i % 4, 2 * CLASSES, offset);
            offset = scaled_byte(entry, OUTLOOK, 4 * CLASSES, offset);
            entry = *reinterpret_cast<const u16*>(table + offset);
            symbols.words[i / 4] = push_byte(symbols.words[i / 4], entry);
        }
        return entry >> 8 * OUTLOOK;
    }

    // Reads its last `count` symbols. Returns the state after them.
    template <int count>
    __device__ u32 read_forward(u32 state, Mask& starts) const {
#pragma unroll
        for (int i = LANE_BYTES - count; i < LANE_BYTES; ++i) {
            int entry = small.forward[scaled_byte(symbols.words[i / 4], i % 4, 1, state * SYMBOLS)];
            starts = __funnelshift_l(entry, starts, 1);  // STARTS_A_WORD is its sign
            state = entry & (MOST_STATES - 1);
        }
        starts = __brev(starts);
        return state;
    }

    __device__ Mask word_starts() {
        u32 guess, outlook = read_backward<GUESS_BYTES>(0);
        do {
            __syncwarp();  // or the compiler would keep 32 classes in registers for a second pass
            guess = outlook;
            outlook = read_backward<LANE_BYTES>(of_next_lane(guess));
        } while (__any_sync(ALL_LANES, outlook != guess));

        Mask starts = 0;
        u32 state = read_forward<GUESS_BYTES>(0, starts);
        do {
            guess = state;
            state = read_forward<LANE_BYTES>(of_previous_lane(guess), starts);
        } while (__any_sync(ALL_LANES, state != guess));
        return starts;
    }
};

// Returns the slots before `end` where a word starts, and leaves the others in `tile.joined`.
__device__ inline Mask find_words(Tile& tile, const SmallTables& small, const View& view, int end) {
    Mask inside = between(view.first, end);
    Mask text_starts = tile.row_starts.own() | between(view.first, view.first + 1) | ~before(end);
    Mask starts = Splitter{small, reload_bytes(tile.kinds), text_starts}.word_starts() & inside;
    tile.joined.own() = inside & ~starts;
    if (lane() == 0) tile.joined.bits[WARP] = 0;  // `reach_from` reads past the last lane
    return starts;
}

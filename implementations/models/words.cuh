// The table of whole words of words.py, for CUDA C++.
#pragma once
#include "../device/warp.cuh"

constexpr int KEY_PARTS = 3;
constexpr int KEY_BYTES = 4 * KEY_PARTS;
constexpr int LONG_KEY_PARTS = 7;

struct __align__(16) WordSlot {
    u32 key[KEY_PARTS];
    u32 id;
};

struct WholeWord {
    bool found;
    u32 id;
    int length;
};

template <int PARTS>
struct Key {
    u32 parts[PARTS];

    // `text` is aligned, and can be read for a whole key past the word.
    __device__ Key(const u8* text, u32 begin, int length) {
        const u32* words = reinterpret_cast<const u32*>(text) + begin / 4;
#pragma unroll
        for (int i = 0; i < PARTS; ++i) {
            u32 padding = i == 0 ? bits_from(8 * length) : ~low_bits(8 * length - 32 * i);
            parts[i] = __funnelshift_r(words[i], words[i + 1], 8 * begin) | padding;
        }
    }

    __device__ u32 hash(u32 front, u32 middle, u32 back) const {
        u32 multipliers[KEY_PARTS] = {front, middle, back}, sum = 0;
#pragma unroll
        for (int i = 0; i < PARTS; ++i) sum += parts[i] * multipliers[i % KEY_PARTS];
        return sum;
    }

    // Whether the slot holds three of its parts, from the `first` on.
    __device__ bool is_in(const WordSlot& slot, int first = 0) const {
        return slot.key[0] == parts[first] && slot.key[1] == parts[first + 1] &&
               slot.key[2] == parts[first + 2];
    }
};

template <class Tables>
__device__ WholeWord find_whole_word(const Tables& tables, const u8* text, u32 begin, int length) {
    Key<KEY_PARTS> key(text, begin, length);
    u32 hash = key.hash(tables.front_multiplier, tables.middle_multiplier, tables.back_multiplier);
    WordSlot slot = load_16_bytes(tables.words + (hash >> tables.word_shift));
    return {key.is_in(slot) && length <= KEY_BYTES, slot.id, length};
}

// For a word that is too long for that. Any other looks in the first slot, which stays in the cache.
template <class Tables>
__device__ WholeWord find_long_word(const Tables& tables, const u8* text, u32 begin, int length) {
    Key<LONG_KEY_PARTS> key(text, begin, length);
    u32 hash = key.hash(tables.long_front_multiplier, tables.long_middle_multiplier,
                        tables.long_back_multiplier);
    bool fits = KEY_BYTES < length && length <= 4 * LONG_KEY_PARTS;
    const WordSlot* halves = tables.long_words + 2 * (fits ? hash >> tables.long_word_shift : 0);
    WordSlot front = load_16_bytes(halves), back = load_16_bytes(halves + 1);
    bool same = key.is_in(front) && front.id == key.parts[KEY_PARTS] && key.is_in(back, KEY_PARTS + 1);
    return {same && fits, back.id, length};
}

// The table of whole words of words.py, for CUDA C++.
#pragma once
#include "../device/warp.cuh"

constexpr int KEY_PARTS = 3;
constexpr int KEY_BYTES = 4 * KEY_PARTS;

struct __align__(16) WordSlot {
    u32 key[KEY_PARTS];
    u32 id;
};

struct WholeWord {
    bool found;
    u32 id;
    int length;
};

// `text` is aligned, and can be read for a whole key past the word.
template <class Tables>
__device__ WholeWord find_whole_word(const Tables& tables, const u8* text, u32 begin, int length) {
    const u32* words = reinterpret_cast<const u32*>(text) + begin / 4;
    u32 key[KEY_PARTS];
#pragma unroll
    for (int i = 0; i < KEY_PARTS; ++i) {
        u32 padding = i == 0 ? bits_from(8 * length) : ~low_bits(8 * length - 32 * i);
        key[i] = __funnelshift_r(words[i], words[i + 1], 8 * begin) | padding;
    }
    u32 hash = key[0] * tables.front_multiplier + key[1] * tables.middle_multiplier +
               key[2] * tables.back_multiplier;
    WordSlot slot = load_16_bytes(tables.words + (hash >> tables.word_shift));
    bool same = slot.key[0] == key[0] && slot.key[1] == key[1] && slot.key[2] == key[2];
    return {same && length <= KEY_BYTES, slot.id, length};
}

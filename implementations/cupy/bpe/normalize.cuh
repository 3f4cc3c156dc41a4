// Gives each character beyond ASCII its kind, and recognises text that is in NFC. A row that may
// not be is left as rare.
#pragma once
#include "lookups.cuh"
#include "tile.cuh"

// Whether NFC may change an active character: by itself, by moving it, or by joining it to the
// last character with no combining class. The text before it has been checked.
__device__ inline bool may_change(const Tile& tile, const Tables& tables, const View& view,
                                  int position, u32 code, u32 entry) {
    if (entry & CHANGES) return true;
    u32 order = entry >> FIRST_ORDER_SHIFT & ORDER_MASK;
    while (position > view.first) {
        position = character_start(tile.text, position - 1);
        u32 earlier = read_character(tile.text, position, view.end).code;
        u32 its_entry = __ldg(tables.characters + earlier);
        if (order != 0 && order < (its_entry >> LAST_ORDER_SHIFT & ORDER_MASK)) return true;
        if (!(entry & JOINS)) return false;
        bool is_starter = (its_entry >> FIRST_ORDER_SHIFT & ORDER_MASK) == 0;
        if (is_starter) return compositions_of(tables).find(earlier, code) != NO_ID;
    }
    return false;
}

// Returns the first invalid slot, or TILE_BYTES.
__device__ inline int classify_characters(Tile& tile, const Tables& tables, const View& view,
                                          Mask leads, Mask continuations) {
    if (!__any_sync(ALL_LANES, (leads | continuations) != 0)) return TILE_BYTES;
    auto classify = [&](int position, Decoded character) {
        u32 entry = __ldg(tables.characters + character.code);
        tile.kinds[position] = WIDE_KINDS | (entry & KIND_MASK);
#pragma unroll
        for (int i = 1; i < LONGEST_UTF8; ++i) {
            u32 later_kind = WIDE_KINDS | CONTINUATION | (entry & WHITESPACE);
            if (i < character.bytes) tile.kinds[position + i] = later_kind;
        }
        bool is_active = NFC && entry & ACTIVE;
        if (is_active && may_change(tile, tables, view, position, character.code, entry)) {
            tile.rare.add(position);
        }
    };
    return decode_each(tile.text, tile.decoding_list, leads, continuations, tile.row_starts.own(),
                       view.end, classify);
}

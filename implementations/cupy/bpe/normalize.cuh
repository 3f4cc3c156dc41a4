// Gives each character beyond ASCII its kind, finds the flaws of text that is not in NFC, and
// normalises a short stretch round one.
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
            tile.flaws.add(position);
        }
    };
    return decode_each(tile.text, tile.decoding_list, leads, continuations, tile.row_starts.own(),
                       view.end, classify);
}

// Where a row lacks the space that `add_prefix_space` gives it.
__device__ inline Mask unspaced_row_starts(Tile& tile) {
    Mask unspaced = 0;
    for (Mask left = PREFIX_SPACE ? tile.row_starts.own() : 0; left != 0; left &= left - 1) {
        if (tile.text[lane_start() + __ffs(left) - 1] != ' ') unspaced |= left & -left;
    }
    return unspaced;
}

// NFC of the tile's text, by one lane. models/bpe/normalizer.py explains the table.
struct Normalizer {
    static constexpr int MOST_PARTS = 4;
    static constexpr int MOST_GROWTH = 3;
    static constexpr int LONGEST = (TILE_BYTES - 1) / MOST_GROWTH;
    static constexpr int ORDER_SHIFT = 24;  // a part is a code with its combining class above it

    Tile& tile;
    const Tables& tables;

    // The result replaces the text. Returns its size.
    __device__ int normalize(Range stretch, bool after_space) {
        int count = compose(decompose(stretch)), size = 0;
        if (after_space) tile.text[size++] = ' ';
        for (int i = 0; i < count; ++i) {
            size += encode_utf8(tile.slots[i] & NO_ID, tile.text + size);
        }
        return size;
    }

    __device__ int decompose(Range stretch) {
        int count = 0;
        for (int position = stretch.begin; position < stretch.end;) {
            Decoded character = read_character(tile.text, position, stretch.end);
            for (int i = 0; i < MOST_PARTS; ++i) {
                u32 part = compositions_of(tables).find(character.code, i);
                if (part != NO_ID || i == 0) insert(count++, part == NO_ID ? character.code : part);
                if (part == NO_ID) break;
            }
            position += character.bytes;
        }
        return count;
    }

    // A mark goes before those of a greater class.
    __device__ void insert(int place, u32 code) {
        u32 order = __ldg(tables.characters + code) >> FIRST_ORDER_SHIFT & ORDER_MASK;
        for (; order != 0 && place > 0 && order < order_at(place - 1); --place) {
            tile.slots[place] = tile.slots[place - 1];
        }
        tile.slots[place] = order << ORDER_SHIFT | code;
    }

    __device__ int compose(int count) {
        int kept = 0, starter = -1;  // the last part with no combining class
        for (int i = 0; i < count; ++i) {
            u32 part = tile.slots[i], both = NO_ID;
            if (starter >= 0 && (starter == kept - 1 || order_at(kept - 1) < order_at(i))) {
                // The table has decompositions where the second is below MOST_PARTS.
                u32 second = max(part & NO_ID, u32(MOST_PARTS));
                both = compositions_of(tables).find(tile.slots[starter], second);
            }
            if (both != NO_ID) {
                tile.slots[starter] = both;
            } else {
                if (order_at(i) == 0) starter = kept;
                tile.slots[kept++] = part;
            }
        }
        return kept;
    }

    __device__ u32 order_at(int place) const { return tile.slots[place] >> ORDER_SHIFT; }
};

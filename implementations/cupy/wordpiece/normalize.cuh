// Fills a tile: loads the text, checks its UTF-8, normalises it and classifies every slot.
//
// ASCII is finished 32 bytes a lane with no branch. The other characters are listed and decoded a
// lane each, so a curly quote costs one round and Russian keeps all lanes busy.
#pragma once
#include "tables.cuh"
#include "tile.cuh"

struct Classes {
    Mask letters;  // the slots of words, with any dropped characters in or beside them
    Mask alone;    // the first slot of each character that is a word by itself
    Mask decode;   // what needs the character table; with no bit in `letters`, a continuation byte
    Mask added;    // where a raw added token may start
    Mask tokens;   // the first slot of each added token that was found
};

__device__ inline u32 lowercase_ascii(u32 four) {
    constexpr u32 EACH = 0x01010101;
    // Adding to seven bits sets a byte's top bit just when it has reached a bound.
    u32 seven = four & 0x7F * EACH;
    u32 from_a = seven + (0x80 - 'A') * EACH;
    u32 past_z = seven + (0x7F - 'Z') * EACH;
    u32 capitals = from_a & ~past_z & ~four;
    return four | (capitals >> 2 & 0x20 * EACH);
}

__device__ inline void store_text(Tile& tile, LaneText text, bool lowercase) {
    u32* words = text.words;
    if (lowercase) {
#pragma unroll
        for (int i = 0; i < LANE_WORDS; ++i) words[i] = lowercase_ascii(words[i]);
    }
    store_bytes(tile.high, text);
}

__device__ inline Classes classify_bytes(const LaneText& text, const u32* byte_classes) {
    uint4 flags = flag_bytes(text, byte_classes);
    return {flags.x, flags.y, flags.z, flags.w, 0};
}

__device__ inline void keep_only(Classes& classes, Mask kept) {
    classes.letters &= kept;
    classes.alone &= kept;
    classes.decode &= kept;
    classes.added &= kept;
}

// The token of a character that is a word by itself is in its own slot if ASCII, or else the next.
__device__ inline Mask alone_tokens(const Classes& classes) {
    return (classes.alone & ~classes.decode) | following(classes.alone & classes.decode);
}

__device__ inline void write_normalized(Tile& tile, const Tables& tables, int position,
                                        Decoded character) {
    u32 entry = __ldg(tables.characters + character.code);
    u32 kind = entry & KIND_MASK, code = entry & CODE_MASK;
    if (entry & EXPANDS) {
        const u32* parts = tables.expansions + code * LONGEST_EXPANSION;
        int count = parts[LONGEST_EXPANSION - 1] ? LONGEST_EXPANSION : LONGEST_EXPANSION - 1;
#pragma unroll
        for (int i = 0; i < LONGEST_EXPANSION; ++i) {
            if (i == count) break;
            tile.put_character(position + i, parts[i], i + 1 < count ? 1 : character.bytes - i);
            tile.characters.add(position + i);
        }
    } else if (kind == DROPPED) {
        tile.put_character(position, Character::GAP, character.bytes);
        tile.characters.remove(position);
    } else {
        tile.put_character(position, code, character.bytes);
        if (kind != LETTER) {
            (kind == ALONE ? tile.alone : tile.spaces).add(position);
            // Its second slot takes its id, since an added token may yet need the character.
            tile.put_token(position + 1, position + 1, __ldg(tables.alone_ids + code), true);
            if (code == RARE_CODE) tile.report_rare_row();
        }
    }
}

// The slots of whole characters, given their first ones.
__device__ inline Mask whole_characters(Mask firsts, Mask continuations) {
    u64 marks = u64(firsts) << 32 | of_previous_lane(firsts);
    u64 runs = u64(continuations) << 32 | of_previous_lane(continuations);
    // A one added at the start of a run carries through it, and so clears it.
    return firsts | (runs & ~(runs + (marks << 1 & runs))) >> 32;
}

// Normalises all that is not plain ASCII. Returns the first invalid slot, or TILE_BYTES.
__device__ inline int decode_characters(Tile& tile, const Tables& tables, const View& view,
                                        Classes& classes) {
    Mask continuations = classes.decode & ~classes.letters;
    tile.characters.own() = ~continuations;
    if (!__any_sync(ALL_LANES, classes.decode != 0)) return TILE_BYTES;
    tile.spaces.own() = tile.alone.own() = 0;

    auto write = [&](int position, Decoded character) {
        write_normalized(tile, tables, position, character);
    };
    int invalid = decode_each(tile.high, tile.list, classes.decode & classes.letters, continuations,
                              tile.row_starts.own(), view.end, write);
    if (invalid != TILE_BYTES) return invalid;

    Mask separators = tile.spaces.own() | tile.alone.own();
    classes.letters |= continuations;
    classes.letters &= ~whole_characters(separators, continuations);
    classes.alone |= tile.alone.own();
    return TILE_BYTES;
}

// A warp's workspace: one kibibyte of text, normalised in place and then turned into ids in place.
//
// Each byte of text has a slot. No character becomes more characters than it has bytes, and a
// token has at least one character, so the slots never run out and nothing is moved until the
// tokens are written.
#pragma once
#include "../common/masks.cuh"
#include "tables.cuh"

constexpr u32 FIRST_PRINTABLE = 0x20;

// A normalised character, and how many slots on the next one is.
struct Character {
    u32 code;
    int width;

    static constexpr u32 GAP = 0x1F0000;  // what a dropped character leaves
    __device__ bool is_gap() const { return code == GAP; }
};

struct Tile {
    // A slot is 24 bits, in two arrays so that ASCII text is already in its final form:
    //   an ASCII character   0ccccccc
    //   any other            1wwccccc cccccccc cccccccc   (w: its width less one)
    //   a token's id         000iiiii iiiiiiii iiiiiiii   (in a slot of its first character)
    __align__(16) u8 high[TILE_BYTES + VECTOR_BYTES];  // padded for loads that run past a word
    u16 low[TILE_BYTES];

    u16 list[LIST_SIZE];  // the slots that a step works on, so that 32 lanes take 32 at a time
    SharedMask row_starts;
    SharedMask characters;  // where a normalised character starts
    // The first of each pair serves while decoding, for characters of its kind that are not ASCII.
    union {
        SharedMask spaces;
        SharedMask joined;  // the slots that go on with the word, or added token, before them
    };
    union {
        SharedMask alone;
        SharedMask tokens;  // where they start
    };
    u16 span_ends[SPANS ? TILE_BYTES : 1];  // for each token, its last slot and STARTS_WORD

    u32 has_rare_rows;

    __device__ Character at(int position) const {
        u32 tag = high[position];
        u32 wide = __byte_perm(low[position], tag, 0x5410) & CODE_MASK;
        return {tag < FIRST_NON_ASCII ? tag : wide, max(int(tag >> 5) - 3, 1)};
    }

    __device__ void put_character(int position, u32 code, int width) {
        high[position] = 0x80 | (width - 1) << 5 | code >> 16;
        low[position] = u16(code);
    }

    __device__ void put_token(int first, int last, u32 id, bool starts_word) {
        high[first] = id >> 16;
        low[first] = u16(id);
        if (SPANS) span_ends[first] = last | (starts_word ? STARTS_WORD : 0);
    }

    __device__ void report_rare_row() { atomicOr(&has_rare_rows, 1u); }

    // ASCII punctuation stays in its slot until its id is written out.
    __device__ bool holds_id(int position) const { return high[position] < FIRST_PRINTABLE; }

    __device__ u32 id_at(int position) const { return high[position] << 16 | low[position]; }
};

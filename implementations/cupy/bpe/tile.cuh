// A warp's workspace: one kibibyte of text, with a slot for each byte in which tokens are made.
#pragma once
#include "tables.cuh"

constexpr u16 START = 0;  // the automaton's state before a word

// What a tile hands to the next. In registers it would make the merging spill.
struct Resume {
    u16 is_open;      // whether a stretch with no cut goes on: see stretches.cuh
    u16 state;        // unless it is START, so does a word
    u16 token_bytes;  // and this must be the length of its next token
    u16 flawed_begin, flawed_bytes;  // the text at which it stopped, if that is to be normalised
};

struct Tile {
    __align__(16) u8 text[TILE_BYTES + 2 * VECTOR_BYTES];  // padded for loads that run past a word
    union {
        __align__(16) u8 kinds[TILE_BYTES];  // until the words are found: see models/bpe/fields.py
        u16 list[LIST_SIZE];                 // then the slots that a step works on
    };
    union {
        u16 decoding_list[LIST_SIZE];
        __align__(16) u32 slots[TILE_BYTES];  // merges.cuh leaves a token's id in its first
    };
    u16 span_ends[SPANS ? TILE_BYTES : 1];  // for each token, its last slot and STARTS_WORD

    SharedMask row_starts;
    SharedMask inner;  // the slots at which no token of a word starts
    SharedMask rare;   // a slot of each row that must be redone
    union {
        SharedMask flaws;  // the characters that NFC may change
        SharedMask joined;  // the slots that go on with the word, or added token, before them
    };
    u32 has_rare_rows;
    Resume resume;

    __device__ void set_resume(Resume next) {
        __syncwarp();
        if (lane() == 0) resume = next;
        __syncwarp();
    }

    __device__ void set_joined(Mask slots) {
        joined.own() = slots;
        if (lane() == 0) joined.bits[WARP] = 0;  // `reach_from` reads past the last lane
    }

    __device__ void put_token(int first, int last, u32 id, bool starts_word) {
        slots[first] = id;
        put_span(first, last, starts_word);
    }

    __device__ void put_span(int first, int last, bool starts_word) {
        if (SPANS) span_ends[first] = last | (starts_word ? STARTS_WORD : 0);
    }
};

struct Range {
    int begin;
    int end;
};

// A warp's workspace: one kibibyte of text, with a slot for each byte in which tokens are made.
#pragma once
#include "tables.cuh"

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

// WordPiece on one word, as a state machine that does one lookup a step. Nested loops would make
// every lane wait at each piece for the longest one in the warp.
//
// `Words` holds the characters. Its `emit` may overwrite those of the token that it is given.
#pragma once
#include "lookups.cuh"

struct Bounds {
    int begin, end;
};

// For any word.
template <class Words>
struct Splitter {
    const Tables& tables;
    Words& words;
    Bounds word = {0, 0};
    int piece_begin = 0;
    int position = 0;
    Cursor cursor = {};
    Piece longest = {};

    __device__ bool is_idle() const { return position >= word.end; }

    __device__ void start(Bounds bounds) {
        word = bounds;
        start_piece(word.begin, false);
        int limit = tables.max_word_chars;
        if (word.end - word.begin > limit && words.count_characters(word.begin, word.end) > limit) {
            position = word.end;
        }
    }

    __device__ void step() {
        Character character = words.at(position);
        int next = position + character.width;
        Step step = cursor.step(tables, character);
        if (step.id != NO_ID) longest = {step.id, position, next};
        if (step.taken) position = next;
        if (step.is_last) position = word.end;
        if (position < word.end || longest.id == NO_ID) return;

        words.emit(first_character(piece_begin), longest.last, longest.id,
                   piece_begin == word.begin);
        start_piece(longest.next, true);
    }

    // For an idle one. If it stopped short of the end, the whole word is one unknown token.
    __device__ void finish() {
        if (piece_begin < word.end) give_up();
    }

    __device__ void start_piece(int begin, bool continues) {
        piece_begin = position = begin;
        cursor = Cursor::for_piece(tables, continues);
        longest.id = NO_ID;
    }

    // Dropped characters at a word's end need no piece, and a word of nothing else has no token.
    __device__ void give_up() {
        bool has_characters = words.count_characters(piece_begin, word.end) > 0;
        if (has_characters || piece_begin == word.begin) words.retract(word);
        if (has_characters) {
            u32 id = words.at(piece_begin).code == RARE_CODE ? RARE_ID : tables.unknown_id;
            words.emit(first_character(word.begin), last_character(), id, true);
        }
        piece_begin = word.end;
    }

    // Only a span cares that dropped characters at its ends are not part of a token.
    __device__ int first_character(int from) const {
        while (SPANS && !words.starts_character(from)) ++from;
        return from;
    }

    __device__ int last_character() const {
        int last = word.end - 1;
        while (SPANS && !words.starts_character(last)) --last;
        return last;
    }
};

// For a word that the alphanumeric trie serves, in half as many steps, and shorter ones.
template <class Words>
struct AlphanumericSplitter {
    const Tables& tables;
    Words& words;
    Bounds word = {0, 0};
    int piece_begin = 0;
    int position = 0;
    u32 node_index = 0;

    __device__ bool is_idle() const { return piece_begin >= word.end; }

    __device__ void start(Bounds bounds) {
        word = bounds;
        start_piece(word.begin, WORD_PAIRS);
        if (word.end - word.begin > tables.max_word_chars) {
            words.emit(word.begin, word.end - 1, tables.unknown_id, true);
            piece_begin = word.end;
        }
    }

    __device__ void step() {
        AlphanumericNode node = load_16_bytes(tables.alphanumeric + node_index);
        // With the child's own bit at the top, what is left counts the children up to it.
        u64 children = node.children << (63 - child_bit(letter(position++)));
        node_index = node.before_children + __popcll(children);
        if (i64(children) < 0) return;

        int next = piece_begin + (node.piece >> LENGTH_SHIFT);
        words.emit(piece_begin, next - 1, node.piece & PIECE_ID_MASK, piece_begin == word.begin);
        start_piece(next, CONTINUATION_PAIRS);
    }

    __device__ void finish() {}

    __device__ void start_piece(int begin, u32 pairs) {
        piece_begin = begin;
        node_index = pairs + letter(begin) * ASCII_CODES + letter(begin + 1);
        position = begin + 2;
    }

    __device__ u32 letter(int at) const { return at < word.end ? words.ascii_at(at) : END_OF_WORD; }

    // Digits get 0 to 9, END_OF_WORD 10, capitals 11 to 36 and the rest 37 to 62.
    __device__ static u32 child_bit(u32 letter) { return letter - 6 * (letter / 32) - 42; }
};

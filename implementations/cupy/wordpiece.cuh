// Turns words into tokens.
#pragma once
#include "lookups.cuh"

template <class Word>
__device__ int skip_gaps(const Word& word, int position) {
    while (position < word.end && word.at(position).is_gap()) ++position;
    return position;
}

template <class Word>
__device__ bool is_too_long(const Word& word, int position, int max_chars) {
    if (word.end - position <= max_chars) return false;
    int chars = 0;
    while (position < word.end && chars <= max_chars) {
        Character character = word.at(position);
        chars += !character.is_gap();
        position += character.width;
    }
    return chars > max_chars;
}

template <class Word>
__device__ int last_character(const Word& word, int from) {
    int last = word.end - 1;
    while (last > from && word.at(last).is_gap()) --last;
    return last;
}

// WordPiece itself. A `Word` has characters `at` positions from `begin` to `end`; it takes tokens
// by `emit`, which may overwrite the characters before the token's end, and drops them by `clear`.
template <class Word>
__device__ void split_word(const Tables& tables, Word& word) {
    int first = skip_gaps(word, word.begin);
    if (first != word.begin) word.clear();
    if (first >= word.end) return;

    int position = first;
    if (!is_too_long(word, first, tables.max_word_chars)) {
        while (true) {
            Piece piece = Lookup::longest_piece(tables, word, position, position != first);
            if (piece.id == NO_ID) break;
            word.emit(position, piece.last, piece.id, position == first);
            position = skip_gaps(word, piece.next);
            if (position >= word.end) return;
        }
    }
    u32 id = word.at(position).code == RARE_CODE ? RARE_ID : tables.unknown_id;
    word.clear();
    word.emit(first, SPANS ? last_character(word, position) : first, id, true);
}

struct WindowWord {
    Window& window;
    int begin, end;

    __device__ Character at(int position) const { return window.at(position); }

    __device__ void emit(int first, int last, u32 id, bool starts_word) {
        window.put_token(first, last, id, starts_word);
        window.tokens.add(first);
    }

    __device__ void clear() { window.tokens.remove(begin, end); }
};

__device__ inline int end_of_word(const Window& window, u32 begin) {
    u32 part = begin / 32;
    u32 breaks = ~window.joined.bits[part] & ~1u << begin % 32;
    while (breaks == 0) breaks = ++part < WARP ? ~window.joined.bits[part] : 1;
    return part * 32 + __ffs(breaks) - 1;
}

// Leaves the ids of the words that begin at `starts` in their slots, and returns those slots with
// the ones in `tokens`. `joined` holds the other slots of the words.
__device__ inline Mask encode_words(Window& window, const Tables& tables, Mask starts, Mask joined,
                                    Mask tokens) {
    window.joined.own() = joined;
    window.tokens.own() = tokens | starts;
    int words = make_list(window, starts).count;

    // Most words are one token. The rest move to the front of the list, to be split side by side.
    int misses = 0;
    for (int round = 0; round < words; round += WARP) {
        bool active = round + lane() < words;
        int begin = window.list[min(round + lane(), words - 1)];
        int end = end_of_word(window, begin);
        u32 id = Lookup::whole_word(tables, window, begin, end);
        u32 missed = __ballot_sync(ALL_LANES, active && id == NO_ID);
        __syncwarp();
        if (active && id != NO_ID) window.put_token(begin, end - 1, id, true);
        if (active && id == NO_ID) window.list[misses + __popc(missed & low_bits(lane()))] = begin;
        misses += __popc(missed);
        __syncwarp();
    }

    for (int round = 0; round < misses; round += WARP) {
        if (round + lane() < misses) {
            int begin = window.list[round + lane()];
            WindowWord word = {window, begin, end_of_word(window, begin)};
            split_word(tables, word);
        }
        __syncwarp();
    }
    return window.tokens.own();
}

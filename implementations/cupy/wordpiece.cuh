// Turns words into tokens.
#pragma once
#include "lookups.cuh"

struct Bounds {
    int begin, end;
};

// WordPiece on one word, as a state machine that does one lookup a step. Nested loops would make
// every lane wait at each piece for the longest one in the warp.
//
// `Words` holds the characters. Its `emit` may overwrite those of the token that it is given.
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

// Splits `count` words across the warp. Lanes that have finished a word take the next ones.
template <class Words>
__device__ void split_words(const Tables& tables, Words& words, int count) {
    constexpr int REFILL_LANES = 8;  // starting words holds up the others, so several start at once
    constexpr int STEPS_PER_CHECK = 2;
    Splitter<Words> splitter = {tables, words};
    for (int taken = 0; taken < count;) {
        u32 idle = __ballot_sync(ALL_LANES, splitter.is_idle());
        int index = taken + __popc(idle & low_bits(lane()));
        if (splitter.is_idle() && index < count) splitter.start(words.bounds(index));
        taken += __popc(idle);

        int enough_idle = taken < count ? REFILL_LANES : WARP;
        do {
#pragma unroll
            for (int i = 0; i < STEPS_PER_CHECK; ++i) {
                if (!splitter.is_idle()) splitter.step();
            }
        } while (__popc(__ballot_sync(ALL_LANES, splitter.is_idle())) < enough_idle);
        if (splitter.is_idle()) splitter.finish();
        __syncwarp();
    }
}

// The words in a window's list. Each has a token in its first slot until that is retracted.
struct ListedWords {
    Window& window;

    __device__ Bounds bounds(int index) const {
        int begin = window.list[index], last = begin, reach;
        do {
            reach = window.joined.reach_from(last);
            last += reach - 1;
        } while (reach == LANE_BYTES);
        if (SPANS) window.tokens.remove(begin);  // it may start with dropped characters
        return {begin, last + 1};
    }

    __device__ Character at(int position) const { return window.at(position); }

    __device__ bool starts_character(int position) const { return window.characters.has(position); }

    __device__ int count_characters(int begin, int end) const {
        return window.characters.count(begin, end);
    }

    __device__ void emit(int first, int last, u32 id, bool starts_word) {
        window.put_token(first, last, id, starts_word);
        window.tokens.add(first);
    }

    __device__ void retract(Bounds word) { window.tokens.remove(word.begin, word.end); }
};

// Gives its id to each listed word that is one token. Keeps the others listed, and counts them.
__device__ inline int look_up_whole_words(Window& window, const Tables& tables, int count) {
    int misses = 0;
    for (int round = 0; round < count; round += WARP) {
        bool active = round + lane() < count;
        u32 begin = window.list[min(round + lane(), count - 1)];
        int length = window.joined.reach_from(begin);
        u32 id = Cursor::whole_word(tables, window, begin, length);
        u32 missing = __ballot_sync(ALL_LANES, active && id == NO_ID);
        __syncwarp();  // a word's load takes in the slots of its neighbours
        if (active && id != NO_ID) window.put_token(begin, begin + length - 1, id, true);
        if (active && id == NO_ID) window.list[misses + __popc(missing & low_bits(lane()))] = begin;
        misses += __popc(missing);
        __syncwarp();
    }
    return misses;
}

// Leaves the tokens of the words that begin at `starts` in their slots, and returns those slots.
// `joined` holds the words' other slots.
__device__ inline Mask encode_words(Window& window, const Tables& tables, Mask starts, Mask joined) {
    window.joined.own() = joined;
    window.tokens.own() = starts;
    int misses = look_up_whole_words(window, tables, make_list(window, starts).count);
    ListedWords listed = {window};
    split_words(tables, listed, misses);
    return window.tokens.own();
}

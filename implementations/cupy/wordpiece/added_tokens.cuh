// Takes special and added tokens out of a tile. The whitespace that they strip is in no word anyway.
#pragma once
#include "../common/added_tokens.cuh"
#include "normalize.cuh"

// The text as it was given, a byte at a time.
struct RawText {
    static constexpr u32 ROOT = RAW_ADDED_ROOT;
    const u8* bytes;
    const u32* characters;

    __device__ Character at(int position) const { return {bytes[position], 1}; }

    __device__ bool starts_character(int position) const {
        return !is_continuation(bytes[position]);
    }

    __device__ bool is_word(int position) const {
        return characters[code_at(bytes, position)] & IS_WORD;
    }
};

struct NormalizedText {
    static constexpr u32 ROOT = NORMALIZED_CODES_ROOT;
    const Tile& tile;
    const u32* characters;

    // Tabs and line ends are still in the tile as they came.
    __device__ Character at(int position) const {
        Character found = tile.at(position);
        if (found.code < FIRST_PRINTABLE) found.code = characters[found.code] & CODE_MASK;
        return found;
    }

    __device__ bool starts_character(int position) const { return tile.characters.has(position); }

    __device__ bool is_word(int position) const {
        return (characters[tile.at(position).code] & (IS_WORD | PADDED)) == IS_WORD;
    }
};

// A match goes on only through `tile.joined`.
template <class Text>
struct Matcher {
    const Tile& tile;
    const Tables& tables;
    Text text;
    View view;

    __device__ bool is_in_next_tile(int position) const {
        return position >= view.end && !view.is_last;
    }

    __device__ Search search_from(int start) const { return Search::from(Text::ROOT, start); }

    __device__ void step(Search& search) const {
        Character character = text.at(search.position);
        Step step = search.walk.step(tables, character.code, character.is_gap());
        search.advance(step, character.width, [&](int slot) { return tile.joined.has(slot); });
    }

    // If the tile ends before it is known which token starts there, the match reaches past the view.
    __device__ Match judge(int start, const Search& token) const {
        if (token.could_go_on && is_in_next_tile(token.position)) return {TILE_BYTES, false};
        if (token.entry == NO_ID) return {};
        if (!SINGLE_WORD_TOKENS || !(token.entry & SINGLE_WORD)) return {token.end, true};

        int left = start, right = token.end;
        while (tile.joined.has(left) && !text.starts_character(left - 1)) --left;
        while (tile.joined.has(right) && !text.starts_character(right)) ++right;
        if (is_in_next_tile(right)) return {TILE_BYTES, false};
        bool follows_word = tile.joined.has(left) && text.is_word(left - 1);
        bool precedes_word = tile.joined.has(right) && text.is_word(right);
        return {token.end, !follows_word && !precedes_word};
    }
};

struct AddedTokenFinder {
    Tile& tile;
    const Tables& tables;
    View& view;
    Classes& classes;
    Mask covered = 0, taken = 0;

    // It shortens the view to leave what is undecided to the next tile.
    __device__ void take_all(const u8* raw) {
        take(RawText{raw, tables.characters}, classes.added);
        if (NORMALIZED_ADDED_TOKENS) {
            take(NormalizedText{tile, tables.characters}, tile.characters.own());
        }
        if (SINGLE_WORD_TOKENS && !view.is_last) end_before_separator();
    }

    template <class Text>
    __device__ void take(Text text, Mask candidates) {
        if (!__any_sync(ALL_LANES, candidates != 0)) return;
        Matcher<Text> matcher = {tile, tables, text, view};
        Mask free = between(view.first, view.end) & ~taken;
        join(free & following(free) & ~tile.row_starts.own());
        Matches chosen = choose_matches(candidates & free, matcher);

        // An id overwrites text, so from here on a lane reads no slot outside its own tokens.
        join(chosen.taken & ~chosen.starts);
        u32 flags = 0;
        for (Mask left = chosen.starts & chosen.taken; left != 0; left &= left - 1) {
            int start = lane_start() + __ffs(left) - 1;
            Search token = matcher.search_from(start);
            while (!token.is_over) matcher.step(token);
            put_token(start, token.last, token.entry);
            flags |= token.entry;
        }
        if (flags & NEEDS_HOST) tile.report_rare_row();  // outside the loop: see encode.cu
        __syncwarp();
        covered |= chosen.covered;
        taken |= chosen.taken;
        classes.tokens |= chosen.starts & chosen.taken;
        keep_only(classes, ~taken);
        if (!view.is_last && contains(chosen.covered, view.end)) end_at(last_of(chosen.starts));
    }

    // The next tile then begins with a character that is in no match, and so sees every neighbour.
    __device__ void end_before_separator() {
        Mask separators = tile.characters.own() & ~classes.letters & ~covered;
        Mask ends = (separators & before(view.end)) | (tile.row_starts.own() & before(view.end + 1));
        end_at(last_of(ends | between(view.first, view.first + 1)));
        view.is_last = true;
    }

    // If nothing would be left, a match or a word fills the tile, and its row is rare.
    __device__ void end_at(int end) {
        keep_only(classes, before(end));
        classes.tokens &= before(end);
        if (end > view.first) {
            view.end = end;
            return;
        }
        if (lane() == 0) {
            put_token(end, end, NEEDS_HOST);
            tile.report_rare_row();
        }
        __syncwarp();
        classes.tokens = between(end, end + 1);
        covered = taken = ~Mask(0);
    }

    __device__ void put_token(int first, int last, u32 entry) {
        tile.put_token(first, last, entry & NEEDS_HOST ? RARE_ID : entry & NO_ID, true);
    }

    __device__ void join(Mask joined) {
        __syncwarp();
        tile.joined.own() = joined;
        __syncwarp();
    }
};

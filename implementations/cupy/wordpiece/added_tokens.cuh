// Takes special and added tokens out of a tile: the leftmost, then the longest, never overlapping.
#pragma once
#include "lookups.cuh"
#include "normalize.cuh"

// The text as it was given, a byte at a time.
struct RawText {
    static constexpr u32 ROOT = RAW_ADDED_ROOT;
    const u8* bytes;

    __device__ Character at(int position) const { return {bytes[position], 1}; }
};

struct NormalizedText {
    static constexpr u32 ROOT = NORMALIZED_ADDED_ROOT;
    const Tile& tile;

    __device__ Character at(int position) const { return tile.at(position); }
};

// Stands for an id where the tile ends before it is known which token starts there, if any.
constexpr u32 UNDECIDED = NO_ID + 1;

// The longest token that starts at `start` and goes on only through `tile.joined`.
template <class Text>
__device__ Piece match_added(const Tile& tile, const Tables& tables, const Text& text,
                             const View& view, int start) {
    Piece longest = {NO_ID, 0, 0};
    TrieCursor cursor = TrieCursor::at_root(Text::ROOT);
    for (int position = start; position < view.end;) {
        if (position != start && !tile.joined.has(position)) return longest;
        Character character = text.at(position);
        int next = position + character.width;
        Step step = cursor.step(tables, character);
        if (step.id != NO_ID) longest = {step.id, position, next};
        if (step.is_last) return longest;
        if (step.taken) position = next;
    }
    return view.is_last ? longest : Piece{UNDECIDED, 0, 0};
}

// Finds the tokens that start at one of `candidates` and lie within `passable` and within a row.
// Shortens the view to leave an undecided one to the next tile.
template <class Text>
__device__ void take_added_tokens(Tile& tile, const Tables& tables, const Text& text,
                                 Mask candidates, Mask passable, View& view, Classes& classes) {
    if (!__any_sync(ALL_LANES, candidates != 0)) return;
    __syncwarp();
    tile.joined.own() = passable & ~tile.row_starts.own();
    __syncwarp();

    Mask matches = 0;
    for (; candidates != 0; candidates &= candidates - 1) {
        int bit = __ffs(candidates) - 1;
        Piece match = match_added(tile, tables, text, view, lane_start() + bit);
        if (match.id != NO_ID) matches |= 1u << bit;
    }

    // An earlier match hides those that it overlaps, so the warp takes them one by one.
    for (int start = first_of(matches); start < view.end; start = first_of(matches)) {
        Piece match = match_added(tile, tables, text, view, start);
        if (match.id == UNDECIDED && start > view.first) {
            view.end = start;
            keep_only(classes, before(start));
            break;
        }
        // Only hundreds of dropped characters inside a token can leave a whole tile undecided.
        if (match.id == UNDECIDED) match = {RARE_ID, start, view.end};
        __syncwarp();
        if (lane() == 0) tile.put_token(start, match.last, match.id, true);
        if (match.id == RARE_ID) tile.report_rare_row();
        classes.tokens |= between(start, start + 1);
        keep_only(classes, ~between(start, match.next));
        matches &= ~before(match.next);
    }
    __syncwarp();
}

// A block's shared memory, and how a warp encodes one segment in it, a tile at a time.
#pragma once
#include "added_tokens.cuh"
#include "long_words.cuh"

constexpr i64 ALL_TOKENS = -1;

struct Workspace {
    Tile tiles[BLOCK_WARPS];
    u32 byte_classes[BYTE_VALUES];
    u32 ascii_ids[FIRST_NON_ASCII];  // the start of `alone_ids`

    // All the block's threads call it. Returns their warp's tile.
    __device__ Tile& prepare(const Tables& tables) {
        for (int byte = threadIdx.x; byte < BYTE_VALUES; byte += BLOCK_WARPS * WARP) {
            byte_classes[byte] = tables.byte_classes[byte];
            if (byte < FIRST_NON_ASCII) ascii_ids[byte] = tables.alone_ids[byte];
        }
        Tile& tile = tiles[warp_in_block()];
        if (lane() == 0) {
            tile.has_rare_rows = 0;
            tile.joined.bits[WARP] = 0;  // `reach_from` reads past the last lane
        }
        __syncthreads();
        return tile;
    }
};

struct SegmentEncoder {
    const Chunk& chunk;
    const Tables& tables;
    const Workspace& workspace;
    Tile& tile;
    Segment segment;
    Output output = {segment.staged, segment.begin.row};

    static constexpr int NO_LONG_WORD = -1;
    int long_word_chars = NO_LONG_WORD;

    // Returns the number of tokens, or INVALID_TEXT. Once it has `wanted`, it only checks the text.
    __device__ i64 encode(i64 wanted = ALL_TOKENS) {
        for (i64 position = segment.begin.byte; position < segment.end.byte;) {
            View view;
            Classes classes;
            if (!fill_tile(position, view, classes)) return INVALID_TEXT;
            AddedTokenFinder{tile, tables, view, classes}.take_all(chunk.data + view.base);
            bool has_enough = wanted != ALL_TOKENS && output.next_token - segment.staged >= wanted;
            position = view.base + (has_enough ? view.end : encode_tile(view, classes));
            bool is_too_long = long_word_chars > max(tables.max_word_chars, 1);
            if (is_too_long) position = skip_filler(chunk, position);
        }
        return finish_segment(chunk, segment, output);
    }

    // Returns whether the text is valid.
    __device__ bool fill_tile(i64 position, View& view, Classes& classes) {
        // A normalised token can end inside a character that expanded, and a tile with it.
        bool may_split = NORMALIZED_ADDED_TOKENS && position != segment.begin.byte;
        i64 start = may_split ? resume_point(position) : position;
        view = view_from(chunk, segment, start, position);

        LaneText text = load_text(chunk, view);
        mark_row_starts(tile.row_starts, chunk, segment, view, output.next_row);
        classes = classify_bytes(text, workspace.byte_classes);
        store_text(tile, text, tables.lowercase);
        leave_out_last_character(view, classes.letters | ~classes.decode);
        keep_only(classes, between(start - view.base, view.end));

        int invalid = decode_characters(tile, tables, view, classes);
        if (invalid != TILE_BYTES) {
            report_invalid_byte(chunk, view.base + invalid);
            return false;
        }
        if (may_split) keep_only(classes, ~before(view.first));
        return true;
    }

    // The start of the character that holds `position`, which an earlier tile has reached.
    __device__ i64 resume_point(i64 position) const {
        i64 earliest = max(position - (LONGEST_UTF8 - 1), segment.begin.byte);
        while (position > earliest && is_continuation(chunk.data[position])) --position;
        return position;
    }

    // Encodes the words that end in the tile. Returns the slot where the next tile starts.
    __device__ int encode_tile(const View& view, const Classes& classes) {
        Mask joinable = classes.letters & ~tile.row_starts.own();
        Mask joined = joinable & following(classes.letters);
        Mask starts = classes.letters & ~joined;

        int end = view.end;
        if (!view.is_last && contains(classes.letters, view.end - 1)) end = last_of(starts);
        if (long_word_chars != NO_LONG_WORD) {
            int word_end = first_of(~joinable & ~before(view.first));
            return continue_long_word(view, word_end);
        }
        if (end == view.first) {
            write_row_offsets(chunk, segment, view, 0, 0, view.first + 1, output);  // its own row's
            long_word_chars = 0;
            return continue_long_word(view, view.end);
        }
        Mask decoded = classes.letters & classes.decode;
        Mask pieces = encode_words(tile, tables, starts & before(end), joined, decoded);
        Mask tokens = pieces | alone_tokens(classes) | classes.tokens;
        write_tokens(tile, chunk, workspace.ascii_ids, segment, view, tokens, end, output);
        return end;
    }

    __device__ int continue_long_word(const View& view, int word_end) {
        __syncwarp();
        long_word_chars = collect_long_word(tile, chunk, tables, view, word_end,
                                            output.next_token, long_word_chars);
        if (word_end < view.end || view.is_last) {
            output.next_token +=
                split_long_word(chunk, segment, tables, output.next_token, long_word_chars);
            long_word_chars = NO_LONG_WORD;
        }
        return word_end;
    }
};

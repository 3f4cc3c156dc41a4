// UTF-8 in, WordPiece ids out, in one pass. What makes it fast:
//
//  * Work is divided by bytes. A warp takes a segment of a few kibibytes and never waits for
//    another warp: there is no barrier in the loop, and no look-back.
//  * Normalised text never leaves shared memory, and is never compacted (window.cuh).
//  * Word boundaries are found with bit masks, 32 bytes a lane. Characters to decode, words and
//    tokens are then listed, so that each lane has one to work on.
//  * Most words cost one 16-byte load. The others are split together afterwards, so that they hold
//    up a warp once a window and not once a round (wordpiece.cuh).
//  * The compiler can prove that a warp stays together, and so puts no check before each shuffle.
//    That takes a `__syncwarp` wherever one lane has gone alone, and a warp number from a shuffle.
//
// It is compiled with three switches, each 0 or 1: HASH_FILE, SPANS and NORMALIZED_ADDED_TOKENS.
#include "added_tokens.cuh"
#include "long_words.cuh"

constexpr int BLOCK_WARPS = 4;
constexpr int BLOCKS_PER_SM = SPANS ? 6 : 9;  // as many as an H100's shared memory holds
constexpr int BYTE_VALUES = 256;

struct SegmentEncoder {
    const Chunk& chunk;
    const Tables& tables;
    const u32* byte_classes;
    Window& window;
    Segment segment;
    Output output;

    static constexpr int NO_LONG_WORD = -1;
    int long_word_chars = NO_LONG_WORD;

    // Returns the number of tokens. After invalid UTF-8 it means nothing.
    __device__ i64 encode() {
        for (i64 position = segment.begin.byte; position < segment.end.byte;) {
            View view;
            Classes classes;
            if (!fill_window(position, view, classes)) return 0;
            find_added_tokens(view, classes);
            position = view.base + encode_window(view, classes);
        }
        i64 count = output.next_token - segment.staged;
#pragma unroll 1
        for (i64 row = output.next_row + lane(); row < segment.end.row; row += WARP) {
            chunk.row_offsets[row] = count;
        }
        return count;
    }

    // Returns whether the text is valid.
    __device__ bool fill_window(i64 position, View& view, Classes& classes) {
        // A normalised token can end inside a character that expanded, and a window with it.
        bool may_split = NORMALIZED_ADDED_TOKENS && position != segment.begin.byte;
        i64 start = may_split ? resume_point(position) : position;
        view.base = start - i64(u64(chunk.data + start) % VECTOR_BYTES);
        view.first = position - view.base;
        view.is_last = segment.end.byte - view.base <= WINDOW_BYTES;
        view.end = view.is_last ? segment.end.byte - view.base : WINDOW_BYTES;

        LaneText text = load_text(chunk, view);
        mark_row_starts(window, chunk, segment, view, output.next_row);
        classes = classify_bytes(text, byte_classes);
        store_text(window, text, tables.lowercase);
        if (!view.is_last) {
            // Leave out the last character, which may be cut short.
            Mask firsts = classes.letters | ~classes.decode;
            view.end = __shfl_sync(ALL_LANES, WINDOW_BYTES - 1 - __clz(firsts), WARP - 1);
        }
        keep_only(classes, between(start - view.base, view.end));

        int invalid = decode_characters(window, tables, view, classes);
        if (invalid != WINDOW_BYTES) {
            if (lane() == 0) atomicMax(&chunk.status->invalid_byte, ~u64(view.base + invalid));
            __syncwarp();
            return false;
        }
        if (may_split) keep_only(classes, ~before(view.first));
        return true;
    }

    // The start of the character that holds `position`, which an earlier window has reached.
    __device__ i64 resume_point(i64 position) const {
        i64 earliest = max(position - (LONGEST_UTF8 - 1), segment.begin.byte);
        while (position > earliest && is_continuation(chunk.data[position])) --position;
        return position;
    }

    __device__ void find_added_tokens(View& view, Classes& classes) {
        RawText raw = {chunk.data + view.base};
        cut_added_tokens(window, tables, raw, classes.added, ~Mask(0), view, classes);
        if (NORMALIZED_ADDED_TOKENS) {
            Mask unspaced = classes.letters | classes.alone;
            NormalizedText normalized = {window};
            Mask candidates = unspaced & window.characters.own();
            cut_added_tokens(window, tables, normalized, candidates, unspaced, view, classes);
        }
    }

    // Encodes the words that end in the window. Returns the slot where the next window starts.
    __device__ int encode_window(const View& view, const Classes& classes) {
        Mask joinable = classes.letters & ~window.row_starts.own();
        Mask joined = joinable & following(classes.letters);
        Mask starts = classes.alone | (classes.letters & ~joined);

        int end = view.end;
        if (!view.is_last && contains(classes.letters, view.end - 1)) end = last_of(starts);
        if (long_word_chars != NO_LONG_WORD) {
            int word_end = first_of(~joinable & ~before(view.first));
            return continue_long_word(view, word_end);
        }
        if (end == view.first) {
            write_tokens(window, chunk, segment, view, 0, view.first + 1, output);  // its row
            long_word_chars = 0;
            return continue_long_word(view, view.end);
        }
        Mask tokens = classes.tokens | encode_words(window, tables, starts & before(end), joined);
        write_tokens(window, chunk, segment, view, tokens, end, output);
        return end;
    }

    __device__ int continue_long_word(const View& view, int word_end) {
        __syncwarp();
        long_word_chars = collect_long_word(window, chunk, tables, view, word_end,
                                            output.next_token, long_word_chars);
        if (word_end < view.end || view.is_last) {
            output.next_token += split_long_word(chunk, tables, output.next_token, long_word_chars);
            long_word_chars = NO_LONG_WORD;
        }
        return word_end;
    }
};

__device__ inline i64 take_segment(const Chunk& chunk) {
    u64 index = 0;
    if (lane() == 0) index = atomicAdd(&chunk.status->segments_taken, 1ull);
    return __shfl_sync(ALL_LANES, index, 0);
}

extern "C" __global__ void __launch_bounds__(BLOCK_WARPS * WARP, BLOCKS_PER_SM)
    encode(const __grid_constant__ Chunk chunk, const __grid_constant__ Tables tables) {
    __shared__ u32 byte_classes[BYTE_VALUES];
    __shared__ Window windows[BLOCK_WARPS];
    if (chunk.status->bad_offsets) return;
    for (int byte = threadIdx.x; byte < BYTE_VALUES; byte += blockDim.x) {
        byte_classes[byte] = tables.byte_classes[byte];
    }
    Window& window = windows[__shfl_sync(ALL_LANES, threadIdx.x / WARP, 0)];
    if (lane() == 0) window.has_rare_rows = window.joined.bits[WARP] = 0;
    __syncthreads();

    // Segments differ in cost, so each warp takes a new one when it is free.
    for (i64 index = take_segment(chunk); index <= chunk.segments; index = take_segment(chunk)) {
        Segment segment = find_segment(chunk, index);
        i64 count = 0;
        if (segment.exists()) {
            Output output = {segment.staged, segment.begin.row};
            count = SegmentEncoder{chunk, tables, byte_classes, window, segment, output}.encode();
        }
        if (lane() == 0) report_segment(chunk, segment, index, count);
        __syncwarp();
    }
    if (lane() == 0 && window.has_rare_rows) atomicMax(&chunk.status->has_rare_rows, 1ull);
}

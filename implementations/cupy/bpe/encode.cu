// UTF-8 in, BPE ids out, in one pass. Work is divided by bytes, as in ../wordpiece/encode.cu.
//
//  * A tile ends at a cut, and so does each lane's share of it. A lane can then find added tokens
//    and words by itself, with the plain loops of a CPU, for any pattern (split.cuh).
//  * Most words are one token and cost one 16-byte load. The others are merged afterwards, a lane
//    a word, in shared memory (merges.cuh).
//  * What would need more slots than the text has bytes, or more than a tile, is left as rare: a
//    row that is not in NFC, that has a byte with no token, or that goes a tile without a cut.
//
// launch.py defines TABLE_FIELDS, BLOCK_WARPS, and as 0 or 1 SPANS, NFC, RANKS_ARE_IDS and
// UNREACHABLE_TOKENS.
#include "added_tokens.cuh"
#include "normalize.cuh"
#include "split.cuh"
#include "words.cuh"

constexpr int BLOCKS_PER_SM = 4;

struct SegmentEncoder {
    const Chunk& chunk;
    const Tables& tables;
    const SmallTables& small;
    Tile& tile;
    Segment segment;
    Output output = {segment.staged, segment.begin.row};

    Mask raw_starts = 0, normalized_starts = 0;  // where an added token may start

    // Returns the number of tokens, or INVALID_TEXT.
    __device__ i64 encode() {
        for (i64 position = segment.begin.byte; position < segment.end.byte;) {
            View view = view_from(chunk, segment, position, position);
            if (!fill_tile(view)) return INVALID_TEXT;
            int end = encode_tile(view);
            write_tokens(view, end);
            position = view.base + end;
        }
        return finish_segment(chunk, segment, output);
    }

    // Returns whether the text is valid.
    __device__ bool fill_tile(View& view) {
        LaneText text = load_text(chunk, view);
        mark_row_starts(tile.row_starts, chunk, segment, view, output.next_row);
        store_bytes(tile.text, text);
        store_bytes(tile.kinds, text);
        tile.tokens.own() = tile.taken.own() = tile.rare.own() = 0;

        uint4 flags = flag_bytes(text, small.byte_flags);
        leave_out_last_character(view, ~flags.y);
        Mask inside = between(view.first, view.end);
        raw_starts = flags.z & inside;
        normalized_starts = flags.w & inside;
        int invalid = classify_characters(tile, tables, view, flags.x & inside, flags.y & inside);
        if (invalid != TILE_BYTES) report_invalid_byte(chunk, view.base + invalid);
        __syncwarp();
        return invalid == TILE_BYTES;
    }

    // Encodes the text up to the tile's last cut. Returns the slot where the next tile starts.
    __device__ int encode_tile(const View& view) {
        Mask first = between(view.first, view.first + 1);
        Mask row_starts = tile.row_starts.own() & before(view.end);
        Mask cuts = first | row_starts | first_cut(tile, small, view);
        int end = view.is_last ? view.end : last_of(cuts);
        if (end == view.first) {
            tile.rare.own() |= first;
            return view.end;
        }
        Range range = own_range(cuts, end);
        AddedTokenFinder finder = {tile, tables, small, range};
        finder.take_all(RAW_ADDED_ROOT, raw_starts);
        finder.take_all(NORMALIZED_ADDED_ROOT, normalized_starts);
        encode_words(tile, tables, small, find_words(tile, small, view, range, end));
        return end;
    }

    __device__ void write_tokens(const View& view, int end) {
        Mask rare = tile.rare.own() & before(end);
        if (rare) atomicOr(&tile.has_rare_rows, 1u);
        for (Mask left = rare; left != 0; left &= left - 1) {
            int position = lane_start() + __ffs(left) - 1;
            tile.put_token(position, position, RARE_ID, true);
        }
        auto id_at = [&](int first) { return tile.slots[first]; };
        auto span_end_at = [&](int first) { return tile.span_ends[first]; };
        Mask tokens = tile.tokens.own() | rare;
        stage_tokens(chunk, segment, view, tile.list, tokens, end, output, id_at, span_end_at);
    }
};

extern "C" __global__ void __launch_bounds__(BLOCK_WARPS * WARP, BLOCKS_PER_SM)
    encode(const __grid_constant__ Chunk chunk, const __grid_constant__ Tables tables) {
    __shared__ SmallTables small;
    __shared__ Tile tiles[BLOCK_WARPS];
    if (chunk.status->bad_offsets) return;
    Tile& tile = tiles[warp_in_block()];
    if (lane() == 0) tile.has_rare_rows = 0;
    small.fill(tables);
    encode_segments(chunk, tile.has_rare_rows, [&](const Segment& segment) {
        return SegmentEncoder{chunk, tables, small, tile, segment}.encode();
    });
}

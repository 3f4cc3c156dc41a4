// UTF-8 in, BPE ids out, in one pass. Work is divided by bytes, as in ../wordpiece/encode.cu.
//
//  * Any pattern's words are found by two passes of table lookups, in which all lanes keep in step
//    and none branches (split.cuh). A tile ends at a cut, so it needs nothing of the next.
//  * Most words are one token and cost one 16-byte load. The others are merged afterwards, a lane
//    a word, in shared memory (merges.cuh).
//  * Text that is in NFC is only looked at. A tile stops before a flaw, and the few words round
//    that are normalised into a tile of their own (normalize.cuh). A missing prefix space is a
//    flaw too.
//  * A long word is merged by the whole warp (long_words.cuh), and may go on from one tile to the
//    next (stretches.cuh).
//  * What does not fit this is left as rare: docs/design.md has the list.
//
// Its busy code nearly fills the instruction cache, so even unused code between its parts costs
// time. That is why few loops are unrolled, and why each large function is called in one place.
//
// launch.py defines TABLE_FIELDS, BLOCK_WARPS, and as 0 or 1 SPANS, NFC, PREFIX_SPACE,
// RANKS_ARE_IDS and UNREACHABLE_TOKENS.
#include "added_tokens.cuh"
#include "cuts.cuh"
#include "normalize.cuh"
#include "split.cuh"
#include "stretches.cuh"
#include "words.cuh"

constexpr int BLOCKS_PER_SM = 4;  // sweep: 3, 5
#if __CUDA_ARCH__ < 800
constexpr int FITTING_BLOCKS = 2;  // an older GPU's shared memory holds no more
#else
constexpr int FITTING_BLOCKS = BLOCKS_PER_SM;
#endif
constexpr bool HAS_FLAWS = NFC || PREFIX_SPACE;

struct SegmentEncoder {
    const Chunk& chunk;
    const Tables& tables;
    const SmallTables& small;
    Tile& tile;
    Segment segment;
    Output output = {segment.staged, segment.begin.row};

    Mask raw_starts = 0, normalized_starts = 0;  // where an added token may start
    bool has_rare_rows = false;

    // Returns the number of tokens, or INVALID_TEXT.
    __device__ i64 encode() {
        tile.set_resume({});
        for (i64 position = segment.begin.byte; position < segment.end.byte;) {
            int flawed_bytes = HAS_FLAWS ? tile.resume.flawed_bytes : 0;
            View view;
            LaneText text = flawed_bytes ? normalize(position, view) : load(position, view);
            if (!fill_tile(text, view)) return INVALID_TEXT;
            if (flawed_bytes) raw_starts = tile.flaws.own() = 0;

            Mask tokens = 0;
            int end = encode_tile(view, tokens);
            tokens |= rare_tokens(end);
            position = view.base + (flawed_bytes ? flawed_bytes : end);
            if (flawed_bytes) {
                tokens = fitted(tokens, position);
                end = 1;  // only its own row starts in it
            }
            auto id_at = [&](int first) {
                u32 id = tile.slots[first] & NO_ID;
                has_rare_rows |= id == RARE_ID;  // as a byte that has no token gives too
                return id;
            };
            auto span_end_at = [&](int first) { return tile.span_ends[first]; };
            stage_tokens(chunk, segment, view, tile.list, tokens, end, output, id_at, span_end_at);
        }
        if (has_rare_rows) atomicOr(&tile.has_rare_rows, 1u);
        __syncwarp();
        return finish_segment(chunk, segment, output);
    }

    __device__ LaneText load(i64 position, View& view) {
        view = view_from(chunk, segment, position, position);
        LaneText text = load_text(chunk, view);
        mark_row_starts(tile.row_starts, chunk, segment, view, output.next_row);
        return text;
    }

    __device__ LaneText normalize(i64 position, View& view) {
        Resume resume = tile.resume;
        Range flawed = {resume.flawed_begin, resume.flawed_begin + resume.flawed_bytes};
        bool needs_space = contains(unspaced_row_starts(tile), flawed.begin);
        __syncwarp();
        int size = lane() == 0 ? Normalizer{tile, tables}.normalize(flawed, needs_space) : 0;
        __syncwarp();
        view = {position, 0, __shfl_sync(ALL_LANES, size, 0), true};
        tile.set_resume({});
        tile.row_starts.own() = 0;
        return reload_bytes(tile.text);
    }

    // Returns whether the text is valid.
    __device__ bool fill_tile(const LaneText& text, View& view) {
        store_bytes(tile.text, text);
        store_bytes(tile.kinds, text);
        tile.rare.own() = tile.flaws.own() = 0;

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
    __device__ int encode_tile(const View& view, Mask& tokens) {
        int end = view.is_last ? view.end : next_cut(tile, small, view, view.end - 1, BACKWARD);
        bool is_uncut = end == view.first || tile.resume.is_open;
        Stretch stretch = {tile, tables, small, view.first};
        Mask starts;
        if (is_uncut) {
            int cut = end = next_cut(tile, small, view, view.first + 1, FORWARD);
            stretch.is_closed = cut < view.end || view.is_last;
            if (!is_plain_up_to(cut)) return give_up(view, cut);
            starts = stretch.find_words(end);
            if (end == view.first) return give_up(view, cut);
        } else {
            if (HAS_FLAWS) end = stop_at_flaw(view, end);
            Mask free = take_added_tokens(view, end, tokens);
            starts = find_words(tile, small, view, end) & free;
        }
        Mask part_start = is_uncut && stretch.has_part() ? only(view.first) : 0;
        encode_words(tile, tables, small, starts, part_start);
        int next = is_uncut ? stretch.finish(end) : end;
        if (is_uncut && next == view.first) return give_up(view, end);
        tokens |= ~tile.inner.own() & before(next);
        return next;
    }

    // Returns the text that they leave.
    __device__ Mask take_added_tokens(const View& view, int end, Mask& tokens) {
        AddedTokenFinder finder = {tile, tables, small, between(view.first, end)};
        if (__any_sync(ALL_LANES, (raw_starts | normalized_starts) != 0)) {
#pragma unroll 1
            for (int pass = 0; pass < 2; ++pass) {
                finder.take_all(pass == 0 ? RAW_ADDED_ROOT : NORMALIZED_ADDED_ROOT,
                                pass == 0 ? raw_starts : normalized_starts);
            }
        }
        tokens = finder.tokens;
        return finder.free;
    }

    // An added token or a flaw could change what earlier tiles have made of the stretch.
    __device__ bool is_plain_up_to(int end) {
        Mask flaws = tile.flaws.own() | unspaced_row_starts(tile);
        return first_of(raw_starts | normalized_starts | flaws) >= end &&
               segment.end.byte - segment.begin.byte <= LONGEST_STRETCH;
    }

    __device__ int give_up(const View& view, int end) {
        tile.rare.own() = only(view.first);
        tile.set_resume({});
        return end;
    }

    // Returns the cut before the first flaw, if the stretch from there can have a tile of its own.
    __device__ int stop_at_flaw(const View& view, int end) {
        int flaw = first_of(tile.flaws.own() | unspaced_row_starts(tile));
        if (flaw >= end) return end;
        Range stretch = {next_cut(tile, small, view, flaw, BACKWARD),
                         next_cut(tile, small, view, flaw + 1, FORWARD)};
        bool may_hold_token = first_of(raw_starts & ~before(stretch.begin)) < stretch.end;
        if (SPANS || may_hold_token || stretch.end - stretch.begin > Normalizer::LONGEST) {
            tile.rare.own() = only(flaw);
            return stretch.end;
        }
        tile.set_resume({false, START, 0, u16(stretch.begin), u16(stretch.end - stretch.begin)});
        return stretch.begin;
    }

    __device__ Mask rare_tokens(int end) {
        Mask rare = tile.rare.own() & before(end);
        for (Mask left = rare; left != 0; left &= left - 1) {
            put_rare(lane_start() + __ffs(left) - 1);
        }
        return rare;
    }

    // NFC may have made more tokens than there are staged cells, one for each byte to `position`.
    __device__ Mask fitted(Mask tokens, i64 position) {
        i64 room = position - segment.begin.byte - (output.next_token - segment.staged);
        if (warp_sum(__popc(tokens)) <= room) return tokens;
        if (lane() == 0) put_rare(0);
        return before(1);
    }

    __device__ void put_rare(int position) { tile.put_token(position, position, RARE_ID, true); }
};

extern "C" __global__ void __launch_bounds__(BLOCK_WARPS * WARP, FITTING_BLOCKS)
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

// UTF-8 in, WordPiece ids out, in one pass. What makes it fast:
//
//  * Work is divided by bytes. A warp takes a segment of a few kibibytes and never waits for
//    another warp: there is no barrier in the loop, and no look-back.
//  * Normalised text never leaves shared memory, and is never compacted (tile.cuh).
//  * Word boundaries are found with bit masks, 32 bytes a lane. Characters to decode, words and
//    tokens are then listed, so that each lane has one to work on.
//  * Most words cost one 16-byte load. The others are split together afterwards, so that they hold
//    up a warp once a tile and not once a round (words.cuh). Punctuation and CJK need no
//    search, and most pieces of an ASCII word cost one load (splitters.cuh).
//  * The compiler can prove that a warp stays together, and so puts no check before each shuffle.
//    That takes a `__syncwarp` wherever one lane has gone alone, a warp number from a shuffle,
//    and no atomic in a loop that lanes leave at different times.
//
// Its limit is the path to L1 and shared memory. Longer segments, cache hints for the text and the
// ids, and running beside another chunk's gather each gain too little to keep.
//
// launch.py defines TABLE_FIELDS, BLOCK_WARPS, and as 0 or 1 HASH_FILE, SPANS,
// NORMALIZED_ADDED_TOKENS and SINGLE_WORD_TOKENS.
#include "encode.cuh"

// For an H100. Without spans, this many leave 60 KiB of its memory to the L1 cache.
constexpr int BLOCKS_PER_SM = SPANS ? 7 : 5;  // sweep: 4, 6

extern "C" __global__ void __launch_bounds__(BLOCK_WARPS * WARP, BLOCKS_PER_SM)
    encode(const __grid_constant__ Chunk chunk, const __grid_constant__ Tables tables) {
    __shared__ Workspace workspace;
    if (chunk.status->bad_offsets) return;
    Tile& tile = workspace.prepare(tables);
    encode_segments(chunk, tile.has_rare_rows, [&](const Segment& segment) {
        return SegmentEncoder{chunk, tables, workspace, tile, segment}.encode();
    });
}

// A short batch from text to padded rows in a single launch, a warp a row.
//
// It has nothing to report but that something is unusual: bad text, a rare row, or one so long
// that sharing it among warps pays. The host then starts again on the general path.
#include "../../device/cells.cuh"
#include "encode.cuh"

constexpr i64 LONGEST_ROW = 16 << 10;

struct ShortBatch {
    i64 text_bytes;  // `chunk.size` may be more: over PCIe, loading the last bytes singly is slow
    u32* is_unusual;
    Chunk chunk;  // it needs only the text, `status` and the staged ids
    Packing packing;
};

extern "C" __global__ void __launch_bounds__(BLOCK_WARPS * WARP, 1)
    padded_rows(const __grid_constant__ ShortBatch batch, const __grid_constant__ Tables tables) {
    __shared__ Workspace workspace;
    const Chunk& chunk = batch.chunk;
    const Packing& packing = batch.packing;
    i64 index = i64(blockIdx.x) * BLOCK_WARPS + warp_in_block();
    // The offsets may lie in host memory, so they are asked for early.
    i64 begin = chunk.offsets[min(index, chunk.rows)];
    i64 end = chunk.offsets[min(index + 1, chunk.rows)];
    Tile& tile = workspace.prepare(tables);
    if (index >= chunk.rows) return;

    i64 count = INVALID_TEXT, staged = begin;
    if (begin >= 0 && begin <= end && end <= batch.text_bytes && end - begin <= LONGEST_ROW) {
        Segment segment = {{begin, index}, {end, index}, staged};  // no other row starts in it
        i64 wanted = packing.layout.keep_end ? ALL_TOKENS : packing.layout.keep;
        count = SegmentEncoder{chunk, tables, workspace, tile, segment}.encode(wanted);
    }
    __syncwarp();
    if (count == INVALID_TEXT || tile.has_rare_rows) {
        if (lane() == 0) *batch.is_unusual = 1;
        return;
    }

    Row row = describe_row(packing, index, truncated(packing.layout, staged, staged + count));
    for (i64 column = lane(); column < row.width; column += WARP) write_cell(packing, row, column);
    if (lane() == 0) write_row_summary(packing, row, index);
}

// Lays tokens out in padded rows, and fills every output that is wanted in the same pass.
//
// A thread takes a cell of the output and works out what belongs there. So all writes are
// coalesced, padding needs no pass of its own, and a long row costs no more than many short ones.
#include "cells.cuh"

__device__ i64 row_of_cell(const Packing& packing, i64 cell) {
    if (!packing.windows.bounds) return cell / packing.width;
    i64 low = 0, high = packing.rows;  // bounds[low] <= cell < bounds[high]
    while (high - low > 1) {
        i64 middle = (low + high) / 2;
        (packing.windows.bounds[middle] <= cell ? low : high) = middle;
    }
    return low;
}

__device__ Row find_row(const Packing& packing, i64 index) {
    const Windows& windows = packing.windows;
    const i64* offsets = packing.tokens.row_offsets;
    Run first_text = windows.begins ? Run{windows.begins[index], windows.counts[index]}
                                    : truncated(packing.layout, offsets[index], offsets[index + 1]);
    return describe_row(packing, index, first_text);
}

extern "C" __global__ void pack(Packing packing) {
    i64 threads = i64(gridDim.x) * blockDim.x;
    for (i64 cell = thread_index(); cell < packing.cells; cell += threads) {
        Row row = find_row(packing, row_of_cell(packing, cell));
        write_cell(packing, row, cell - row.first_cell);
    }
    const Outputs& outputs = packing.outputs;
    if (max(max(outputs.lengths, outputs.samples), outputs.metadata) == NOT_WANTED) return;
    for (i64 index = thread_index(); index < packing.rows; index += threads) {
        write_row_summary(packing, find_row(packing, index), index);
    }
}

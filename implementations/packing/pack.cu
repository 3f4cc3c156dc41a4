// Lays tokens out in padded rows, and fills every output that is wanted in the same pass.
//
// A thread takes a cell of the output and works out what belongs there. So all writes are
// coalesced, padding needs no pass of its own, and a long row costs no more than many short ones.
#include "cells.cuh"

__device__ i64 row_of_cell(const Job& job, i64 cell) {
    if (!job.windows.bounds) return cell / job.width;
    i64 low = 0, high = job.rows;  // bounds[low] <= cell < bounds[high]
    while (high - low > 1) {
        i64 middle = (low + high) / 2;
        (job.windows.bounds[middle] <= cell ? low : high) = middle;
    }
    return low;
}

__device__ Row find_row(const Job& job, i64 index) {
    const Windows& windows = job.windows;
    const i64* offsets = job.tokens.row_offsets;
    Run first_text = windows.begins ? Run{windows.begins[index], windows.counts[index]}
                                    : truncated(job.layout, offsets[index], offsets[index + 1]);
    return describe_row(job, index, first_text);
}

extern "C" __global__ void pack(Job job) {
    i64 threads = i64(gridDim.x) * blockDim.x;
    for (i64 cell = thread_index(); cell < job.cells; cell += threads) {
        Row row = find_row(job, row_of_cell(job, cell));
        write_cell(job, row, cell - row.first_cell);
    }
    const Outputs& outputs = job.outputs;
    if (max(max(outputs.lengths, outputs.samples), outputs.metadata) == NOT_WANTED) return;
    for (i64 index = thread_index(); index < job.rows; index += threads) {
        write_row_summary(job, find_row(job, index), index);
    }
}

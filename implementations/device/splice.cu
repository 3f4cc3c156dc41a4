// The steps of rare_rows.py that go through all the tokens. splicer.py launches them.
#include "chunk.cuh"

struct Marks {
    const u32* ids;
    i64 tokens;
    const i64* offsets;
    i64 rows;
    bool* is_marked;
};

struct Runs {
    const void* sources[2];  // of the even runs and of the odd
    const i64* begins;
    const i64* bounds;
    i64 count;
    i64 cells_per_item;
    i64 cell_bytes;  // 1 or 4
    void* joined;
};

// The last of `count` ranges that starts at or before `item`.
__device__ i64 range_of(const i64* bounds, i64 count, i64 item) {
    i64 low = 0, high = count - 1;
    while (low < high) {
        i64 middle = high - (high - low) / 2;
        if (bounds[middle] <= item) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

extern "C" __global__ void find_marks(Marks marks) {
    i64 first = thread_index() / WARP * WARP_ITEMS, end = min(first + WARP_ITEMS, marks.tokens);
#pragma unroll 8
    for (i64 token = first + lane(); token < end; token += WARP) {
        if (__ldg(marks.ids + token) != RARE_ID) continue;
        marks.is_marked[range_of(marks.offsets, marks.rows, token)] = true;
    }
}

template <class Cell>
__device__ void copy_items(const Runs& runs, i64 run, i64 first, i64 end) {
    const Cell* from = static_cast<const Cell*>(runs.sources[run % 2]);
    from += (runs.begins[run] + first - runs.bounds[run]) * runs.cells_per_item;
    Cell* to = static_cast<Cell*>(runs.joined) + first * runs.cells_per_item;
    int cells = (end - first) * runs.cells_per_item;
#pragma unroll 8
    for (int cell = lane(); cell < cells; cell += WARP) to[cell] = __ldg(from + cell);
}

extern "C" __global__ void interleave(Runs runs) {
    i64 first = thread_index() / WARP * WARP_ITEMS;
    i64 end = min(first + WARP_ITEMS, runs.bounds[runs.count]);
    for (i64 run = range_of(runs.bounds, runs.count, first); first < end; ++run) {
        i64 run_end = min(runs.bounds[run + 1], end);
        if (runs.cell_bytes == 1) {
            copy_items<u8>(runs, run, first, run_end);
        } else {
            copy_items<u32>(runs, run, first, run_end);
        }
        first = run_end;
    }
}

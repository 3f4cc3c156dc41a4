// Lays tokens out in padded rows, and fills every output that is wanted in the same pass.
//
// A thread takes a cell of the output and works out what belongs there. So all writes are
// coalesced, padding needs no pass of its own, and a long row costs no more than many short ones.
// layout.py describes the fields. Each is 64 bits, and a pointer that is not wanted is null.
#include "../gpu/warp.cuh"

struct Layout {
    i64 keep;
    i64 keep_end;
    i64 framed;
    i64 first_id;
    i64 last_id;
    i64 between_count;
    i64 first_between_id;
    i64 second_between_id;
    i64 second_type_id;
    i64 pad_id;
    i64 pad_left;
    i64 wide;  // whether the outputs' elements have 64 bits, and not 32
};

struct Tokens {
    const int* ids;
    const i64* row_offsets;
    const i64* offsets;
    const i64* words;
};

struct Windows {
    const i64* begins;  // null if each row of `Tokens` gives one output row
    const i64* counts;
    const i64* second_begins;
    const i64* second_counts;
    const i64* bounds;
    const i64* samples;
};

struct Outputs {
    void* ids;
    void* mask;
    void* types;
    void* special;
    void* sequences;
    void* words;
    void* offsets;
    void* lengths;
    void* samples;
    void* metadata;
};

struct Job {
    i64 rows;
    i64 width;
    i64 cells;
    Layout layout;
    Tokens tokens;
    Windows windows;
    Outputs outputs;
};

struct Row {
    i64 first_cell, width;
    i64 begin, count;
    i64 between;
    i64 second_begin, second_count;
    i64 length;  // without padding
    i64 indent;  // the padding on its left
};

struct Cell {
    i64 id;
    bool is_padding;
    bool is_second;  // of the second text, or the token after it
    i64 token;       // its index in `Tokens`, or -1
};

__device__ Row describe_row(const Job& job, i64 index) {
    const Layout& layout = job.layout;
    const Windows& windows = job.windows;
    Row row = {index * job.width, job.width};
    if (windows.bounds) {
        row.first_cell = windows.bounds[index];
        row.width = windows.bounds[index + 1] - row.first_cell;
    }
    if (windows.begins) {
        row.begin = windows.begins[index];
        row.count = windows.counts[index];
    } else {
        i64 begin = job.tokens.row_offsets[index], end = job.tokens.row_offsets[index + 1];
        row.count = min(end - begin, layout.keep);
        row.begin = layout.keep_end ? end - row.count : begin;
    }
    if (windows.second_begins) {
        row.between = layout.between_count;
        row.second_begin = windows.second_begins[index];
        row.second_count = windows.second_counts[index];
    }
    row.length = 2 * layout.framed + row.count + row.between + row.second_count;
    row.indent = layout.pad_left ? row.width - row.length : 0;
    return row;
}

__device__ i64 row_of_cell(const Job& job, i64 cell) {
    if (!job.windows.bounds) return cell / job.width;
    i64 low = 0, high = job.rows;  // bounds[low] <= cell < bounds[high]
    while (high - low > 1) {
        i64 middle = (low + high) / 2;
        (job.windows.bounds[middle] <= cell ? low : high) = middle;
    }
    return low;
}

// Steps over the parts of the row from the left, until `column` lies in one.
__device__ Cell describe_cell(const Job& job, const Row& row, i64 column) {
    const Layout& layout = job.layout;
    i64 place = column - row.indent;
    if (place < 0 || place >= row.length) return {layout.pad_id, true, false, -1};
    if (place < layout.framed) return {layout.first_id, false, false, -1};
    place -= layout.framed;
    if (place < row.count) {
        return {job.tokens.ids[row.begin + place], false, false, row.begin + place};
    }
    place -= row.count;
    if (place < row.between) {
        return {place == 0 ? layout.first_between_id : layout.second_between_id, false, false, -1};
    }
    place -= row.between;
    if (place < row.second_count) {
        return {job.tokens.ids[row.second_begin + place], false, true, row.second_begin + place};
    }
    return {layout.last_id, false, job.windows.second_begins != nullptr, -1};
}

__device__ void store(const Job& job, void* output, i64 index, i64 value) {
    if (!output) return;
    if (job.layout.wide) {
        static_cast<i64*>(output)[index] = value;
    } else {
        static_cast<int*>(output)[index] = int(value);
    }
}

__device__ void write_cell(const Job& job, i64 index) {
    const Outputs& outputs = job.outputs;
    Row row = describe_row(job, row_of_cell(job, index));
    Cell cell = describe_cell(job, row, index - row.first_cell);
    bool is_text = cell.token >= 0;
    store(job, outputs.ids, index, cell.id);
    store(job, outputs.mask, index, !cell.is_padding);
    store(job, outputs.types, index, cell.is_second ? job.layout.second_type_id : 0);
    store(job, outputs.special, index, !is_text);
    store(job, outputs.sequences, index, is_text ? i64(cell.is_second) : -1);
    if (outputs.words) {
        store(job, outputs.words, index, is_text ? job.tokens.words[cell.token] : -1);
    }
    if (outputs.offsets) {
        for (int side = 0; side < 2; ++side) {
            i64 offset = is_text ? job.tokens.offsets[2 * cell.token + side] : 0;
            store(job, outputs.offsets, 2 * index + side, offset);
        }
    }
}

__device__ void write_row_summary(const Job& job, i64 index) {
    Row row = describe_row(job, index);
    i64 first = row.indent + job.layout.framed;
    i64 end = min(first + max(row.count, 1ll), row.width - job.layout.framed);
    store(job, job.outputs.lengths, index, row.width);
    if (job.outputs.samples) store(job, job.outputs.samples, index, job.windows.samples[index]);
    store(job, job.outputs.metadata, 3 * index, index);
    store(job, job.outputs.metadata, 3 * index + 1, first);
    store(job, job.outputs.metadata, 3 * index + 2, end - 1);
}

extern "C" __global__ void pack(Job job) {
    i64 threads = i64(gridDim.x) * blockDim.x;
    for (i64 cell = thread_index(); cell < job.cells; cell += threads) write_cell(job, cell);
    if (job.outputs.lengths || job.outputs.samples || job.outputs.metadata) {
        for (i64 row = thread_index(); row < job.rows; row += threads) write_row_summary(job, row);
    }
}

// What belongs in each cell of the padded rows, in every output that is wanted.
//
// packing/layout.py describes the fields. Each is 64 bits, and an input that is not given is null.
#pragma once
#include "warp.cuh"

struct Layout {
    i64 keep;
    i64 keep_end;
    i64 before;  // how many of the template's tokens stand in each place
    i64 between;
    i64 after;
    i64 opening;  // how many of those between belong to the second text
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

constexpr i64 NOT_WANTED = -1;

// Where each starts in the buffer, in elements.
struct Outputs {
    i64 ids;
    i64 mask;
    i64 types;
    i64 special;
    i64 sequences;
    i64 words;
    i64 offsets;
    i64 lengths;
    i64 samples;
    i64 metadata;
};

struct Packing {
    i64 rows;
    i64 width;
    i64 cells;
    Layout layout;
    Outputs outputs;
    void* buffer;
    const int* template_ids;
    Tokens tokens;
    Windows windows;
};

// Some of `Tokens`, side by side.
struct Run {
    i64 begin, count;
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
    bool is_second;  // of the second text, or a special token round it
    i64 token;       // its index in `Tokens`, or -1
};

__device__ inline Run truncated(const Layout& layout, i64 begin, i64 end) {
    i64 count = min(end - begin, layout.keep);
    return {layout.keep_end ? end - count : begin, count};
}

__device__ inline Row describe_row(const Packing& packing, i64 index, Run first_text) {
    const Layout& layout = packing.layout;
    const Windows& windows = packing.windows;
    Row row = {index * packing.width, packing.width, first_text.begin, first_text.count};
    if (windows.bounds) {
        row.first_cell = windows.bounds[index];
        row.width = windows.bounds[index + 1] - row.first_cell;
    }
    if (windows.second_begins) {
        row.between = layout.between;
        row.second_begin = windows.second_begins[index];
        row.second_count = windows.second_counts[index];
    }
    row.length = layout.before + row.count + row.between + row.second_count + layout.after;
    row.indent = layout.pad_left ? row.width - row.length : 0;
    return row;
}

// Steps over the parts of the row from the left, until `column` lies in one.
__device__ inline Cell describe_cell(const Packing& packing, const Row& row, i64 column) {
    const Layout& layout = packing.layout;
    i64 place = column - row.indent;
    if (place < 0 || place >= row.length) return {layout.pad_id, true, false, -1};
    if (place < layout.before) return {packing.template_ids[place], false, false, -1};
    place -= layout.before;
    if (place < row.count) {
        return {packing.tokens.ids[row.begin + place], false, false, row.begin + place};
    }
    place -= row.count;
    if (place < row.between) {
        bool opens_second = place >= row.between - layout.opening;
        return {packing.template_ids[layout.before + place], false, opens_second, -1};
    }
    place -= row.between;
    if (place < row.second_count) {
        i64 token = row.second_begin + place;
        return {packing.tokens.ids[token], false, true, token};
    }
    place += layout.before + layout.between - row.second_count;
    return {packing.template_ids[place], false, packing.windows.second_begins != nullptr, -1};
}

__device__ inline void store(const Packing& packing, i64 output, i64 index, i64 value) {
    if (output == NOT_WANTED) return;
    if (packing.layout.wide) {
        static_cast<i64*>(packing.buffer)[output + index] = value;
    } else {
        static_cast<int*>(packing.buffer)[output + index] = int(value);
    }
}

__device__ inline void write_cell(const Packing& packing, const Row& row, i64 column) {
    const Outputs& outputs = packing.outputs;
    i64 index = row.first_cell + column;
    Cell cell = describe_cell(packing, row, column);
    bool is_text = cell.token >= 0;
    store(packing, outputs.ids, index, cell.id);
    store(packing, outputs.mask, index, !cell.is_padding);
    store(packing, outputs.types, index, cell.is_second ? packing.layout.second_type_id : 0);
    store(packing, outputs.special, index, !is_text);
    store(packing, outputs.sequences, index, is_text ? i64(cell.is_second) : -1);
    if (outputs.words != NOT_WANTED) {
        store(packing, outputs.words, index, is_text ? packing.tokens.words[cell.token] : -1);
    }
    if (outputs.offsets != NOT_WANTED) {
        for (int side = 0; side < 2; ++side) {
            i64 offset = is_text ? packing.tokens.offsets[2 * cell.token + side] : 0;
            store(packing, outputs.offsets, 2 * index + side, offset);
        }
    }
}

__device__ inline void write_row_summary(const Packing& packing, const Row& row, i64 index) {
    i64 first = row.indent + packing.layout.before;
    i64 end = min(first + max(row.count, 1ll), row.width - packing.layout.after);
    store(packing, packing.outputs.lengths, index, row.width);
    if (packing.outputs.samples != NOT_WANTED) {
        store(packing, packing.outputs.samples, index, packing.windows.samples[index]);
    }
    store(packing, packing.outputs.metadata, 3 * index, index);
    store(packing, packing.outputs.metadata, 3 * index + 1, first);
    store(packing, packing.outputs.metadata, 3 * index + 2, end - 1);
}

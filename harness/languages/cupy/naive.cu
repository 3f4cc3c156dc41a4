// The naive kernel in CUDA C++: a thread a row, a character at a time, with no shared memory.
// A word's characters are collected where its tokens will go, and split there.
//
// It is like for like with ../numba/naive_dialect.py: the same loads are read-only, the same
// branches are taken, and the launch bounds are the same.
#include "../../../implementations/cupy/wordpiece/lookups.cuh"

constexpr i64 INVALID = -1;
constexpr int THREADS = 128;  // as in ../naive.py

struct Rows {
    i64 count;
    const u8* data;
    const i64* offsets;
    u32* staged;  // a row's tokens, from the index of its first byte on
    i64* ends;    // from index 1: each row's number of tokens or INVALID, and later their sums
};

struct Match {
    u32 id;
    i64 end;
};

// The text never changes, but the slots do.
__device__ u32 load(const u8* text) { return __ldg(text); }
__device__ u32 load(const u32* slot) { return *slot; }

template <class Code>
__device__ Match longest_match(const Tables& tables, u32 root, const Code* codes, i64 begin,
                               i64 end) {
    Match longest = {NO_ID, begin};
    TrieCursor cursor = TrieCursor::at_root(root);
    for (i64 position = begin; position < end;) {
        Step step = cursor.step(tables, {load(codes + position), 1});
        position += step.taken;
        if (step.id != NO_ID) longest = {step.id, position};
        if (step.is_last) break;
    }
    return longest;
}

// Turns the characters from `begin` to `end` into tokens, and returns where those end.
__device__ i64 split_word(const Tables& tables, u32* slots, i64 begin, i64 end) {
    i64 token = begin;
    for (i64 position = begin; position < end;) {
        u32 root = position == begin ? WORD_ROOT : CONTINUATION_ROOT;
        Match piece = longest_match(tables, root, slots, position, end);
        if (piece.id == NO_ID || end - begin > tables.max_word_chars) {
            slots[begin] = slots[position] == RARE_CODE ? RARE_ID : tables.unknown_id;
            return begin + 1;
        }
        slots[token++] = piece.id;
        position = piece.end;
    }
    return token;
}

__device__ Decoded read_character(const u8* text, i64 position, i64 end) {
    u32 four = 0;
    for (int i = 0; i < LONGEST_UTF8; ++i) {
        if (position + i < end) four |= load(text + position + i) << 8 * i;
    }
    if (!(four & FIRST_NON_ASCII)) return {four & 0x7F, 1};
    return decode_utf8(four);
}

__device__ i64 encode_row(const Tables& tables, const u8* text, i64 size, u32* slots) {
    i64 word = 0, filled = 0;
    for (i64 position = 0; position < size;) {
        Match added = longest_match(tables, RAW_ADDED_ROOT, text, position, size);
        if (added.id != NO_ID) {
            filled = split_word(tables, slots, word, filled);
            slots[filled++] = added.id & NO_ID;
            word = filled;
            position = added.end;
            continue;
        }
        Decoded character = read_character(text, position, size);
        if (character.bytes == 0) return INVALID;
        position += character.bytes;
        u32 entry = __ldg(tables.characters + character.code);
        u32 kind = entry & KIND_MASK, code = entry & CODE_MASK;
        if (entry & EXPANDS) {
            for (int i = 0; i < LONGEST_EXPANSION; ++i) {
                u32 part = tables.expansions[code * LONGEST_EXPANSION + i];
                if (part) slots[filled++] = part;
            }
        } else if (kind == LETTER) {
            slots[filled++] = code;
        } else if (kind != DROPPED) {
            word = filled = split_word(tables, slots, word, filled);
            if (kind == ALONE) {
                slots[word] = code;
                word = filled = split_word(tables, slots, word, word + 1);
            }
        }
    }
    return split_word(tables, slots, word, filled);
}

extern "C" __global__ void __launch_bounds__(THREADS, 1) encode_rows(Rows rows, Tables tables) {
    i64 row = thread_index();
    if (row >= rows.count) return;
    i64 start = rows.offsets[row], size = rows.offsets[row + 1] - start;
    rows.ends[row + 1] = encode_row(tables, rows.data + start, size, rows.staged + start);
}

struct Result {
    u32* ids;
};

// A warp a row. It serves the Numba kernel too.
extern "C" __global__ void gather_rows(Rows rows, Result result) {
    i64 row = thread_index() / WARP;
    if (row >= rows.count) return;
    for (i64 i = lane(); i < rows.ends[row + 1] - rows.ends[row]; i += WARP) {
        result.ids[rows.ends[row] + i] = rows.staged[rows.offsets[row] + i];
    }
}

// Moves each segment's staged tokens to their place in the result, a warp a segment, and puts the
// special tokens round each row on the way.
//
// The encoding kernel could find that place itself, by a look-back over earlier segments. But then
// every warp would wait for the slowest before it, and the result would have to be allocated
// before its size is known.
#include "chunk.cuh"

constexpr int LOADS_IN_FLIGHT = 8;

struct Result {
    Status* status_copy;  // null, or pinned host memory: it saves the host a transfer
    i64 earlier_tokens;   // of the chunks before, without frames
    const u32* frame;     // the special tokens before each row, and then those after it
    i64 frame_before;
    i64 frame_after;
    u32* ids;
    i64* spans;  // null unless wanted, and never wanted with a frame
    bool* word_starts;
};

__device__ i64 tokens_before(const Chunk& chunk, i64 segment) {
    i64 group = segment / GROUP_SEGMENTS;
    i64 sum = 0;
    for (i64 i = lane(); i < group; i += WARP) sum += chunk.group_tokens[i];
    for (i64 i = group * GROUP_SEGMENTS + lane(); i < segment; i += WARP) {
        sum += chunk.segment_tokens[i];
    }
    return warp_sum(sum);
}

template <class T>
__device__ T widened(T value) { return value; }

__device__ u32 widened(u16 id) { return id == u16(RARE_ID) ? RARE_ID : id; }

// Copies from[i] to to[i + shift(i)] for i from `begin` to `end`. All lanes call `shift` together.
template <class T, class Wide, class Shift>
__device__ void copy(const T* from, Wide* to, i64 begin, i64 end, Shift shift) {
    for (i64 batch = begin; batch < end; batch += LOADS_IN_FLIGHT * WARP) {
        int count = min(end - batch, i64(LOADS_IN_FLIGHT * WARP));
        T values[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; ++i) {
            if (i * WARP + lane() < count) values[i] = from[batch + i * WARP + lane()];
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; ++i) {
            if (i * WARP >= count) break;
            int place = i * WARP + lane();
            int distance = shift(batch, place);
            if (place < count) to[batch + place + distance] = widened(values[i]);
        }
    }
}

template <class T, class Wide>
__device__ void copy(const T* from, Wide* to, i64 count) {
    copy(from, to, 0, count, [](i64, int) { return 0; });
}

template <class Id>
__device__ void gather_bare(const Chunk& chunk, const Result& result, const Segment& segment,
                            const Id* ids, i64 base, i64 count) {
    for (i64 row = segment.begin.row + lane(); row < segment.end.row; row += WARP) {
        chunk.row_offsets[row] += base;
    }
    copy(ids, result.ids + base, count);
    if (result.spans) {
        copy(chunk.staged_spans + 2 * segment.staged, result.spans + 2 * base, 2 * count);
        copy(chunk.staged_word_starts + segment.staged, result.word_starts + base, count);
    }
}

// How many lanes hold a `sorted` value of at most `limit`. The last lane's must be greater.
__device__ int count_at_most(int sorted, int limit) {
    int count = 0;
#pragma unroll
    for (int step = WARP / 2; step > 0; step /= 2) {
        if (__shfl_sync(ALL_LANES, sorted, count + step - 1) <= limit) count += step;
    }
    return count;
}

__device__ void write_ids(const u32* ids, int count, u32* to) {
#pragma unroll 1
    for (int i = 0; i < count; ++i) to[i] = ids[i];
}

// Takes 32 rows at a time, a lane holding the start of each, so that short rows cost no more.
template <class Id>
__device__ void gather_framed(const Chunk& chunk, const Result& result, const Segment& segment,
                              const Id* ids, i64 base, i64 count) {
    int before = result.frame_before, after = result.frame_after, frame_size = before + after;
    i64 copied = 0;
    for (i64 first_row = segment.begin.row; first_row <= segment.end.row; first_row += WARP) {
        i64 row = first_row + lane();
        i64 start = count;
        if (row < segment.end.row) {
            start = chunk.row_offsets[row];
            i64 offset = base + start + frame_size * row;
            chunk.row_offsets[row] = offset;
            if (row < chunk.rows) write_ids(result.frame, before, result.ids + offset);
            if (row > 0) write_ids(result.frame + before, after, result.ids + offset - after);
        }
        auto frames_between = [=](i64 batch, int place) {
            int start_in_batch = min(max(start - batch, 0ll), i64(LOADS_IN_FLIGHT * WARP));
            return frame_size * count_at_most(start_in_batch, place) - after;
        };
        i64 end = __shfl_sync(ALL_LANES, start, WARP - 1);
        u32* to = result.ids + base + frame_size * first_row;
        copy(ids, to, copied, end, frames_between);
        copied = end;
    }
}

template <class Id>
__device__ void gather_segment(const Chunk& chunk, const Result& result, const Segment& segment,
                               i64 index, const Id* ids) {
    i64 base = result.earlier_tokens + tokens_before(chunk, index);
    i64 count = chunk.segment_tokens[index];
    if (result.frame) {
        gather_framed(chunk, result, segment, ids, base, count);
    } else {
        gather_bare(chunk, result, segment, ids, base, count);
    }
}

// The host may have queued a kernel that reads the result before it learns of the bad text.
__device__ void make_rows_empty(const Chunk& chunk) {
    for (i64 row = thread_index(); row <= chunk.rows; row += i64(gridDim.x) * blockDim.x) {
        chunk.row_offsets[row] = 0;
    }
}

extern "C" __global__ void gather(Chunk chunk, Result result) {
    if (result.status_copy && thread_index() == 0) *result.status_copy = *chunk.status;
    if (chunk.status->bad_offsets || chunk.status->invalid_byte) return make_rows_empty(chunk);
    i64 index = thread_index() / WARP;
    if (index >= chunk.segments) return;
    Segment segment = find_segment(chunk, index);
    if (!segment.exists()) return;

    if (chunk.narrow) {
        gather_segment(chunk, result, segment, index, narrow_id(chunk, segment, segment.staged));
    } else {
        gather_segment(chunk, result, segment, index, chunk.staged_ids + segment.staged);
    }
}

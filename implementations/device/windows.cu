// Lists which tokens each output row holds, where the row offsets are on the device already.
// packing/window_kernel.py is the same for the host, and explains the rules.
#include "warp.cuh"

enum Cuts : i64 { NEITHER, LONGER, FIRST, SECOND };
enum Column { BEGINS, COUNTS, SECOND_BEGINS, SECOND_COUNTS, SAMPLES };

constexpr u64 MOST_ROWS = 1ull << 61;

// It starts as zeros.
struct Summary {
    u64 is_refused;
    u64 longest_first;
    u64 shortest_inverted;
    u64 longest;
};

struct Listing {
    i64 samples, pairs, room, keep_end;
    Cuts cuts;
    i64 stride, overflow;

    const i64* offsets;
    Summary* summary;
    i64* bounds;  // with `overflow`: each sample's number of rows, and later its first row
    i64 rows;
    i64* table;
};

struct Window {
    i64 begin;
    i64 tokens;
};

// The first or the second text of a sample.
struct Side {
    i64 begin, tokens, kept;

    __device__ bool is_refused(const Listing& rules) const {
        return kept < 0 || (0 < kept && kept < tokens && kept <= rules.stride);
    }

    __device__ i64 windows(const Listing& rules) const {
        if (!rules.overflow || kept == tokens || is_refused(rules)) return 1;
        if (kept == 0) return 2;
        i64 step = kept - rules.stride;
        return 1 + (tokens - kept + step - 1) / step;
    }

    __device__ Window window(const Listing& rules, i64 number) const {
        if (kept == 0 && number > 0) return {begin, tokens};
        i64 skipped = number * (kept - rules.stride), count = min(kept, tokens - skipped);
        return {begin + (rules.keep_end ? tokens - skipped - count : skipped), count};
    }
};

struct Sample {
    Side first, second;
};

__device__ Side whole_text(const Listing& rules, i64 row) {
    i64 tokens = rules.offsets[row + 1] - rules.offsets[row];
    return {rules.offsets[row], tokens, tokens};
}

__device__ Sample truncate(const Listing& rules, i64 sample) {
    Side first = whole_text(rules, sample);
    Side second = rules.pairs ? whole_text(rules, rules.samples + sample) : Side{};
    i64 room = rules.room;
    if (rules.cuts == NEITHER || first.tokens + second.tokens <= room) return {first, second};
    if (rules.cuts == LONGER || room == 0) {
        i64 half = (room + (first.tokens > second.tokens)) / 2;
        first.kept = min(first.tokens, max(half, room - second.tokens));
        second.kept = room - first.kept;
    } else if (rules.cuts == FIRST) {
        first.kept = second.tokens < room ? room - second.tokens : -1;
    } else {
        second.kept = first.tokens < room ? room - first.tokens : -1;
    }
    return {first, second};
}

__device__ i64 sample_of(const Listing& listing, i64 row) {
    i64 low = 0, high = listing.samples;
    while (high - low > 1) {
        i64 middle = low + (high - low) / 2;
        (listing.bounds[middle] <= row ? low : high) = middle;
    }
    return low;
}

// One atomic a warp. All lanes call it.
__device__ void raise_to(u64& greatest, u64 value) {
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
    }
    if (lane() == 0 && value != 0) atomicMax(&greatest, value);
}

// A thread a sample. A count is capped, so that their sum cannot overflow.
extern "C" __global__ void count_windows(Listing listing) {
    i64 index = thread_index();
    if (index >= listing.samples) return;
    auto [first, second] = truncate(listing, index);
    i64 firsts = first.windows(listing), seconds = second.windows(listing);
    i64 most = MOST_ROWS / listing.samples;
    listing.bounds[index] = firsts > most / seconds ? most : firsts * seconds;
}

// A thread a row. Those beyond the last row repeat it, but store nothing.
extern "C" __global__ void list_windows(Listing listing) {
    i64 row = min(thread_index(), listing.rows - 1);
    i64 index = listing.overflow ? sample_of(listing, row) : row;
    i64 number = listing.overflow ? row - listing.bounds[index] : 0;
    auto [first, second] = truncate(listing, index);

    i64 seconds = second.windows(listing), later = (first.windows(listing) - 1) * seconds;
    bool keeps_first = number == 0 || number > later;
    Window one = first.window(listing, keeps_first ? 0 : 1 + (number - 1) / seconds);
    Window other =
        second.window(listing, keeps_first ? max(number - later, 0ll) : (number - 1) % seconds);
    if (thread_index() == row) {
        auto cell = [&](Column column) { return listing.table + column * listing.rows + row; };
        *cell(BEGINS) = one.begin;
        *cell(COUNTS) = one.tokens;
        *cell(SECOND_BEGINS) = other.begin;
        *cell(SECOND_COUNTS) = other.tokens;
        *cell(SAMPLES) = index;
    }

    Summary& summary = *listing.summary;
    u64 tokens = one.tokens + other.tokens;
    raise_to(summary.is_refused, first.is_refused(listing) || second.is_refused(listing));
    raise_to(summary.longest_first, number == 0 ? tokens : 0);
    raise_to(summary.shortest_inverted, ~tokens);
    raise_to(summary.longest, tokens);
}

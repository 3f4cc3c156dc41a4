// A first WordPiece kernel. A warp reads 32 bytes a round, and a lane whose byte starts a word
// splits that word. A row with an added token, or anything but plain ASCII, is left to the CPU.
#include "warppiece.cuh"

using i64 = long long;
using warppiece::Stretch;

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xFFFFFFFF;
constexpr int NONE = -1;
constexpr unsigned MULTIPLIER = 0x9E3779B1;
enum Root { WORD, CONTINUATION, ADDED };

struct __align__(8) Edge {
    int key;  // a node and a byte
    int child;
};

// What `arguments` in first_kernel.py gives, in its order.
struct Tables {
    const Edge* edges;
    i64 shift;
    const int* ids;
    i64 unknown_id;
    i64 max_word_chars;
    i64 lowercase;
};

struct Piece {
    int id;
    i64 end;
};

__device__ bool is_space(int c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
__device__ bool is_plain(int c) { return is_space(c) || (c > ' ' && c <= '~'); }
__device__ int fold(int c) { return c >= 'A' && c <= 'Z' ? c + 'a' - 'A' : is_space(c) ? ' ' : c; }
__device__ bool is_digit(int c) { return c >= '0' && c <= '9'; }
__device__ bool is_letter(int c) { return is_digit(c) || (fold(c) >= 'a' && fold(c) <= 'z'); }

__device__ int child_of(const Tables& tables, int node, int byte) {
    int key = node << 7 | byte;
    for (unsigned slot = key * MULTIPLIER >> tables.shift;; ++slot) {
        Edge edge = tables.edges[slot & ~0u >> tables.shift];
        if (edge.key == key || edge.key == NONE) return edge.child;
    }
}

__device__ Piece longest_piece(const Tables& tables, Root root, const Stretch& in, i64 at,
                               i64 end) {
    Piece longest = {NONE, at};
    bool folds = tables.lowercase || root == ADDED;
    for (int node = root; at < end;) {
        int byte = in.text[at++];
        node = child_of(tables, node, folds ? fold(byte) : byte);
        if (node == NONE) break;
        if (tables.ids[node] != NONE) longest = {tables.ids[node], at};
    }
    return longest;
}

// The end of the word that starts at `begin`, or `begin` if none does. Punctuation stands alone.
__device__ i64 word_end(const Stretch& in, i64 begin) {
    if (begin >= in.size || is_space(in.text[begin])) return begin;
    if (!is_letter(in.text[begin])) return begin + 1;
    if (begin > 0 && is_letter(in.text[begin - 1])) return begin;
    i64 end = begin;
    while (end < in.size && is_letter(in.text[end])) ++end;
    return end;
}

// Counts a word's pieces, and writes them to `ids` if that is given. NONE if the word is unknown.
__device__ int split(const Tables& tables, const Stretch& in, i64 begin, i64 end, int* ids) {
    if (end - begin > tables.max_word_chars) return NONE;
    int count = 0;
    for (i64 at = begin; at < end; ++count) {
        Piece piece = longest_piece(tables, at == begin ? WORD : CONTINUATION, in, at, end);
        if (piece.id == NONE) return NONE;
        if (ids) ids[count] = piece.id;
        at = piece.end;
    }
    return count;
}

// The sum of the lane's own value and those of the lanes before it.
__device__ int running_sum(int value) {
    for (int distance = 1; distance < WARP; distance *= 2) {
        int earlier = __shfl_up_sync(ALL_LANES, value, distance);
        if (threadIdx.x % WARP >= distance) value += earlier;
    }
    return value;
}

__device__ i64 encode_stretch(const Tables& tables, const Stretch& in) {
    i64 written = 0;
    for (i64 round = 0; round < in.size; round += WARP) {
        i64 at = round + threadIdx.x % WARP;
        bool is_hard = at < in.size && (!is_plain(in.text[at]) ||
                                        longest_piece(tables, ADDED, in, at, in.size).id != NONE);
        if (__any_sync(ALL_LANES, is_hard)) return warppiece::LEAVE_ROW;

        // A word is split twice: to learn where its ids go, and to write them.
        i64 end = word_end(in, at);
        int pieces = split(tables, in, at, end, nullptr);
        int count = pieces == NONE ? 1 : pieces;
        int through = running_sum(count);
        int* ids = in.ids + written + through - count;
        if (pieces == NONE) {
            *ids = tables.unknown_id;
        } else {
            split(tables, in, at, end, ids);
        }
        written += __shfl_sync(ALL_LANES, through, WARP - 1);
    }
    return written;
}

extern "C" __global__ void encode(warppiece::Work work, Tables tables) {
    warppiece::for_each_stretch(work, [&](Stretch in) { return encode_stretch(tables, in); });
}

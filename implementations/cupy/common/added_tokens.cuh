// Chooses among the matches of added tokens: the leftmost, then the longest, never overlapping.
#pragma once
#include "masks.cuh"

// An added token's entry in the trie is its id with these flags.
constexpr u32 LSTRIP = 1 << 21;
constexpr u32 RSTRIP = 1 << 22;
constexpr u32 SINGLE_WORD = 1 << 23;
constexpr u32 NEEDS_HOST = 1 << 24;

constexpr u32 IS_WORD = 1 << 30;  // in an entry of any model's `characters`

struct Match {
    int end;      // 0 if there is no match
    bool counts;  // a `single_word` token beside a word does not, but hides others all the same
};

struct Matches {
    Mask starts;
    Mask covered;  // all their slots
    Mask taken;    // those of the matches that count

    __device__ void add(int start, Match match) {
        Mask slots = between(start, match.end);
        starts |= between(start, start + 1);
        covered |= slots;
        taken |= match.counts ? slots : 0;
    }
};

// What reaches into the lane's slots, given each lane's last match.
__device__ inline Match from_previous_lane(Match last) {
    int end = of_previous_lane(last.end);
    bool counts = of_previous_lane(last.counts);
    return end > lane_start() ? Match{end, counts} : Match{};
}

// Each lane chooses in its own slots, as if nothing reached into them, and again whenever it learns
// of a match that does. Choices soon fall into step, so two rounds are usual.
template <class MatchAt>
__device__ Matches choose_matches(Mask candidates, MatchAt match_at) {
    for (Match arriving = {};;) {
        Match last = arriving;
        Matches chosen = {0, before(last.end), last.counts ? before(last.end) : 0};
        while (Mask open = candidates & ~chosen.covered) {
            int start = lane_start() + __ffs(open) - 1;
            Match match = match_at(start);
            if (match.end == 0) {
                candidates ^= open & -open;
            } else {
                chosen.add(start, match);
                last = match;
            }
        }
        __syncwarp();
        Match news = from_previous_lane(last);
        bool is_settled = news.end == arriving.end && news.counts == arriving.counts;
        if (__all_sync(ALL_LANES, is_settled)) return chosen;
        arriving = news;
    }
}

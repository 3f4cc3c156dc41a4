// Chooses among the matches of added tokens: the leftmost, then the longest, never overlapping.
#pragma once
#include "masks.cuh"
#include "search.cuh"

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
    Match last;

    __device__ static Matches after(Match arriving) {
        return {0, before(arriving.end), arriving.counts ? before(arriving.end) : 0, arriving};
    }

    __device__ void add(int start, Match match) {
        Mask slots = between(start, match.end);
        starts |= between(start, start + 1);
        covered |= slots;
        taken |= match.counts ? slots : 0;
        last = match;
    }

    __device__ void go_on_as(const Matches& other, Mask slots) {
        starts |= other.starts & slots;
        covered |= other.covered & slots;
        taken |= other.taken & slots;
        last = other.last;
    }
};

// What reaches into the lane's slots, given each lane's last match.
__device__ inline Match from_previous_lane(Match last) {
    int end = of_previous_lane(last.end);
    bool counts = of_previous_lane(last.counts);
    return end > lane_start() ? Match{end, counts} : Match{};
}

// It drops the candidates at which nothing matches. Once it comes to a start that was chosen
// `earlier`, the rest is as it was. No lane waits for another's search to end: most take three
// steps, but the longest of 32 takes nine.
template <class Matcher>
__device__ Matches choose_in_lane(Mask& candidates, Match arriving, const Matches& earlier,
                                  const Matcher& matcher) {
    constexpr int STEPS_PER_CHECK = 3;
    Matches chosen = Matches::after(arriving);
    Search search = Search::none();
    for (Mask open = candidates & ~chosen.covered; __any_sync(ALL_LANES, open != 0);) {
        Mask next = open & -open;
        if (next & earlier.starts) {
            chosen.go_on_as(earlier, -next);
            open = 0;
        }
        int start = lane_start() + highest_bit(next);
        if (open != 0 && search.is_over) search = matcher.search_from(start);
#pragma unroll
        for (int i = 0; i < STEPS_PER_CHECK; ++i) {
            if (!search.is_over) matcher.step(search);
        }
        if (open != 0 && search.is_over) {
            Match match = matcher.judge(start, search);
            if (match.end == 0) {
                candidates ^= next;
            } else {
                chosen.add(start, match);
            }
            open = candidates & ~chosen.covered;
        }
    }
    return chosen;
}

// Each lane chooses in its own slots, as if nothing reached into them, and again whenever it learns
// of a match that does. Choices soon fall into step, so later rounds are few and short.
template <class Matcher>
__device__ Matches choose_matches(Mask candidates, const Matcher& matcher) {
    Matches chosen = {};
    for (Match arriving = {};;) {
        chosen = choose_in_lane(candidates, arriving, chosen, matcher);
        __syncwarp();
        Match news = from_previous_lane(chosen.last);
        bool is_settled = news.end == arriving.end && news.counts == arriving.counts;
        if (__all_sync(ALL_LANES, is_settled)) return chosen;
        arriving = news;
    }
}

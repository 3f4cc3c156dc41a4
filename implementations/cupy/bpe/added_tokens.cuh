// Takes added tokens out of the text before the tile's last cut. None reaches across a cut, and no
// `single_word` token touches one.
//
// The text is in NFC by now, or else its row is redone, so normalised tokens are sought in it too.
#pragma once
#include "../common/added_tokens.cuh"
#include "tile.cuh"

// A match goes on only through `tile.joined`.
struct Matcher {
    Tile& tile;
    const Tables& tables;
    const SmallTables& small;
    u32 root;

    __device__ Search search_from(int start) const { return Search::from(root, start); }

    __device__ void step(Search& search) const {
        Step step = search.walk.step(tables, tile.text[search.position]);
        search.advance(step, 1, [&](int slot) { return tile.joined.has(slot); });
    }

    // It leaves the token's entry in its first slot.
    __device__ Match judge(int start, const Search& token) const {
        if (token.entry == NO_ID) return {};
        tile.put_token(start, token.last, token.entry, true);
        if (!(token.entry & SINGLE_WORD)) return {token.end, true};
        bool follows_word = tile.joined.has(start) && is_word(start - 1);
        bool precedes_word = tile.joined.has(token.end) && is_word(token.end);
        return {token.end, !follows_word && !precedes_word};
    }

    // Of the character that holds the slot.
    __device__ bool is_word(int slot) const {
        if (tile.text[slot] < FIRST_NON_ASCII) return small.kinds[tile.text[slot]] & ASCII_WORD;
        u32 code = code_at(tile.text, character_start(tile.text, slot));
        return __ldg(tables.characters + code) & IS_WORD;
    }
};

struct AddedTokenFinder {
    Tile& tile;
    const Tables& tables;
    const SmallTables& small;
    Mask free;  // the text that no token has taken
    Mask tokens = 0;

    __device__ void take_all(u32 root, Mask candidates) {
        if (!__any_sync(ALL_LANES, (candidates & free) != 0)) return;
        Mask joined = free & following(free) & ~tile.row_starts.own();
        __syncwarp();
        tile.set_joined(joined);
        __syncwarp();
        Matches chosen = choose_matches(candidates & free, Matcher{tile, tables, small, root});

        Mask starts = chosen.starts & chosen.taken, lstrips = 0, rstrips = 0;
        for (Mask left = starts; left != 0; left &= left - 1) {
            u32& entry = tile.slots[lane_start() + __ffs(left) - 1];
            if (entry & LSTRIP) lstrips |= left & -left;
            if (entry & RSTRIP) rstrips |= left & -left;
            entry &= NO_ID;
        }
        tokens |= starts;
        if (PREFIX_SPACE) tile.rare.own() |= starts;  // the text after each may need one
        take(chosen.taken | strip(lstrips, rstrips, chosen, joined));
    }

    // Spreads from the first slots of tokens over the whitespace that they take.
    __device__ Mask strip(Mask leftward, Mask rightward, const Matches& chosen, Mask joined) {
        if (!__any_sync(ALL_LANES, (leftward | rightward) != 0)) return 0;
        Mask spaces = whitespace(), starts = chosen.starts & chosen.taken;
        Mask loose = spaces & ~chosen.taken, onward = joined & (loose | (chosen.taken & ~starts));
        for (bool grows = true; grows;) {
            Mask left = preceding(leftward & joined) & loose & ~leftward;
            Mask right = following(rightward) & onward & ~rightward;
            leftward |= left;
            rightward |= right;
            grows = __any_sync(ALL_LANES, (left | right) != 0);
        }
        tile.rare.own() |= following(rightward) & joined & starts & spaces;  // two want that space
        return leftward | rightward;
    }

    __device__ Mask whitespace() const {
        Mask spaces = 0;
#pragma unroll 1
        for (int i = 0; i < LANE_BYTES; ++i) {
            if (small.kinds[tile.kinds[lane_start() + i]] & WHITESPACE) spaces |= 1u << i;
        }
        return spaces;
    }

    __device__ void take(Mask slots) {
        free &= ~slots;
        for (; slots != 0; slots &= slots - 1) tile.kinds[lane_start() + __ffs(slots) - 1] = TAKEN;
        __syncwarp();
    }
};

// Finds cuts in a tile. models/cuts.py explains their rules.
#pragma once
#include "tile.cuh"

constexpr int BACKWARD = -1, FORWARD = 1;

// The view's two ends count as cuts.
__device__ inline bool is_cut(const Tile& tile, const SmallTables& small, const View& view,
                              int position) {
    if (position <= view.first || position >= view.end) return true;
    u32 left = small.kinds[tile.kinds[character_start(tile.text, position - 1)]] >> CUTS_SHIFT;
    u32 right = small.kinds[tile.kinds[position]] >> CUTS_SHIFT;
    return (left >> MOST_RULES & right) || tile.row_starts.has(position);
}

// The nearest from `position` on, sought by the whole warp.
__device__ inline int next_cut(const Tile& tile, const SmallTables& small, const View& view,
                               int position, int direction) {
    for (;; position += WARP * direction) {
        bool found = is_cut(tile, small, view, position + lane() * direction);
        if (u32 finders = __ballot_sync(ALL_LANES, found)) {
            return position + (__ffs(finders) - 1) * direction;
        }
    }
}

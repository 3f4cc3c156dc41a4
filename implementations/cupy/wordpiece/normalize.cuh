// Fills a tile: loads the text, checks its UTF-8, normalises it and classifies every slot.
//
// ASCII is finished 32 bytes a lane with no branch. The other characters are listed and decoded a
// lane each, so a curly quote costs one round and Russian keeps all lanes busy.
#pragma once
#include "tables.cuh"
#include "tile.cuh"

constexpr int LANE_WORDS = LANE_BYTES / 4;

struct LaneText {
    u32 words[LANE_WORDS];
};

struct Classes {
    Mask letters;  // the slots of words, with any dropped characters in or beside them
    Mask alone;    // the first slot of each character that is a word by itself
    Mask decode;   // what needs the character table; with no bit in `letters`, a continuation byte
    Mask added;    // where a raw added token may start
    Mask tokens;   // the first slot of each added token that was found
};

// For the ends of the data. Bytes outside it read as zeros.
__device__ inline uint4 load_bytes(const Chunk& chunk, i64 position) {
    u64 halves[2] = {0, 0};
#pragma unroll 1
    for (i64 i = min(position + VECTOR_BYTES, chunk.size) - 1; i >= position; --i) {
        halves[1] = halves[1] << 8 | halves[0] >> 56;
        halves[0] = halves[0] << 8 | (i >= 0 ? chunk.data[i] : 0);
    }
    return make_uint4(halves[0], halves[0] >> 32, halves[1], halves[1] >> 32);
}

__device__ inline LaneText load_text(const Chunk& chunk, const View& view) {
    if (lane_start() >= view.end) return {};
    i64 position = view.base + lane_start();
    uint4 a, b;
    if (position >= 0 && position + LANE_BYTES <= chunk.size) {
        const uint4* vectors = reinterpret_cast<const uint4*>(chunk.data + position);
        a = __ldcs(vectors);
        b = __ldcs(vectors + 1);
    } else {
        a = load_bytes(chunk, position);
        b = load_bytes(chunk, position + VECTOR_BYTES);
    }
    return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
}

__device__ inline u32 lowercase_ascii(u32 four) {
    constexpr u32 EACH = 0x01010101;
    // Adding to seven bits sets a byte's top bit just when it has reached a bound.
    u32 seven = four & 0x7F * EACH;
    u32 from_a = seven + (0x80 - 'A') * EACH;
    u32 past_z = seven + (0x7F - 'Z') * EACH;
    u32 capitals = from_a & ~past_z & ~four;
    return four | (capitals >> 2 & 0x20 * EACH);
}

__device__ inline void store_text(Tile& tile, LaneText text, bool lowercase) {
    u32* words = text.words;
    if (lowercase) {
#pragma unroll
        for (int i = 0; i < LANE_WORDS; ++i) words[i] = lowercase_ascii(words[i]);
    }
    uint4* vectors = reinterpret_cast<uint4*>(tile.high + lane_start());
    vectors[0] = make_uint4(words[0], words[1], words[2], words[3]);
    vectors[1] = make_uint4(words[4], words[5], words[6], words[7]);
}

__device__ inline Classes classify_bytes(const LaneText& text, const u32* byte_classes) {
    // An entry has one flag in each of its bytes, so eight shifted entries add up to eight bits of
    // four masks.
    u32 eights[4] = {};
#pragma unroll
    for (int i = 0; i < LANE_BYTES; ++i) {
        // A dot product picks the byte and scales it in one instruction.
        u32 offset = __dp4a(text.words[i / 4], u32(sizeof(u32)) << 8 * (i % 4), 0u);
        const u8* entry = reinterpret_cast<const u8*>(byte_classes) + offset;
        eights[i / 8] += *reinterpret_cast<const u32*>(entry) << i % 8;
    }
    // Transpose the four by four bytes.
    u32 front_01 = __byte_perm(eights[0], eights[1], 0x5140);
    u32 front_23 = __byte_perm(eights[0], eights[1], 0x7362);
    u32 back_01 = __byte_perm(eights[2], eights[3], 0x5140);
    u32 back_23 = __byte_perm(eights[2], eights[3], 0x7362);
    return {__byte_perm(front_01, back_01, 0x5410), __byte_perm(front_01, back_01, 0x7632),
            __byte_perm(front_23, back_23, 0x5410), __byte_perm(front_23, back_23, 0x7632), 0};
}

__device__ inline void keep_only(Classes& classes, Mask kept) {
    classes.letters &= kept;
    classes.alone &= kept;
    classes.decode &= kept;
    classes.added &= kept;
}

// The token of a character that is a word by itself is in its own slot if ASCII, or else the next.
__device__ inline Mask alone_tokens(const Classes& classes) {
    return (classes.alone & ~classes.decode) | following(classes.alone & classes.decode);
}

// The character at `position`. It is invalid too if a stray continuation byte follows it.
__device__ inline Decoded read_character(const Tile& tile, int position, int end) {
    const u32* words = tile.aligned_words(position);
    u64 bytes = (u64(words[1]) << 32 | words[0]) >> 8 * (position % 4);
    Decoded character = decode_utf8(u32(bytes));
    int next = position + character.bytes;
    bool is_followed = (next < end) & is_continuation(bytes >> 8 * character.bytes);
    return {character.code, (next > end) | is_followed ? 0 : character.bytes};
}

__device__ inline void write_normalized(Tile& tile, const Tables& tables, int position,
                                        Decoded character) {
    u32 entry = __ldg(tables.characters + character.code);
    u32 kind = entry & KIND_MASK, code = entry & CODE_MASK;
    if (entry & EXPANDS) {
        const u32* parts = tables.expansions + code * LONGEST_EXPANSION;
        int count = parts[LONGEST_EXPANSION - 1] ? LONGEST_EXPANSION : LONGEST_EXPANSION - 1;
#pragma unroll
        for (int i = 0; i < LONGEST_EXPANSION; ++i) {
            if (i == count) break;
            tile.put_character(position + i, parts[i], i + 1 < count ? 1 : character.bytes - i);
            tile.characters.add(position + i);
        }
    } else if (kind == DROPPED) {
        tile.put_character(position, Character::GAP, character.bytes);
        tile.characters.remove(position);
    } else {
        tile.put_character(position, code, character.bytes);
        if (kind != LETTER) {
            (kind == ALONE ? tile.alone : tile.spaces).add(position);
            // Its second slot takes its id, since an added token may yet need the character.
            tile.put_token(position + 1, position + 1, __ldg(tables.alone_ids + code), true);
            if (code == RARE_CODE) tile.report_rare_row();
        }
    }
}

// Returns the first invalid slot, or TILE_BYTES.
__device__ inline int decode_listed(Tile& tile, const Tables& tables, const View& view,
                                    int count) {
    for (int round = 0; round < count; round += WARP) {
        bool active = round + lane() < count;
        int position = tile.list[min(round + lane(), count - 1)];
        Decoded character = read_character(tile, position, view.end);
        u32 failed = __ballot_sync(ALL_LANES, character.bytes == 0);
        if (failed) return __shfl_sync(ALL_LANES, position, __ffs(failed) - 1);
        __syncwarp();
        if (active) write_normalized(tile, tables, position, character);
        __syncwarp();
    }
    return TILE_BYTES;
}

// The slots of whole characters, given their first ones.
__device__ inline Mask whole_characters(Mask firsts, Mask continuations) {
    u64 marks = u64(firsts) << 32 | of_previous_lane(firsts);
    u64 runs = u64(continuations) << 32 | of_previous_lane(continuations);
    // A one added at the start of a run carries through it, and so clears it.
    return firsts | (runs & ~(runs + (marks << 1 & runs))) >> 32;
}

// Normalises all that is not plain ASCII. Returns the first invalid slot, or TILE_BYTES.
__device__ inline int decode_characters(Tile& tile, const Tables& tables, const View& view,
                                        Classes& classes) {
    Mask continuations = classes.decode & ~classes.letters;
    tile.characters.own() = ~continuations;
    if (!__any_sync(ALL_LANES, classes.decode != 0)) return TILE_BYTES;
    Mask strays = continuations & (~following(classes.decode) | tile.row_starts.own());
    tile.spaces.own() = tile.alone.own() = 0;

    // Strays join the list, where they fail in their turn: the first fault is the one to report.
    Mask waiting = (classes.decode & classes.letters) | strays;
    Listing listing;
    do {
        listing = make_list(tile, waiting);
        int invalid = decode_listed(tile, tables, view, listing.count);
        if (invalid != TILE_BYTES) return invalid;
    } while (!listing.is_last);

    Mask separators = tile.spaces.own() | tile.alone.own();
    classes.letters |= continuations;
    classes.letters &= ~whole_characters(separators, continuations);
    classes.alone |= tile.alone.own();
    return TILE_BYTES;
}

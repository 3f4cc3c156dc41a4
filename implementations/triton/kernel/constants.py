"""The constants of the tables and of the chunk. A kernel can read only `constexpr` globals."""

import triton.language as tl

from warppiece.implementations.gpu import chunk
from warppiece.implementations.tables import characters, trie, words
from warppiece.implementations.triton import tuning
from warppiece.reference import hash_file

LANES = tl.constexpr(32)
STRIP_BYTES = tl.constexpr(32)
WINDOW_BYTES = tl.constexpr(tuning.WINDOW_BYTES)
STRIPS = tl.constexpr(tuning.WINDOW_BYTES // STRIP_BYTES.value)
VECTOR_BYTES = tl.constexpr(16)
REFILL_LANES = tl.constexpr(tuning.REFILL_LANES)
STEPS_PER_CHECK = tl.constexpr(tuning.STEPS_PER_CHECK)

NO_CUT = tl.constexpr(-1)
GROUP_SEGMENTS = tl.constexpr(chunk.GROUP_SEGMENTS)
STATUS_TOKENS = tl.constexpr(chunk.Status._fields.index("tokens"))
STATUS_INVALID_BYTE = tl.constexpr(chunk.Status._fields.index("invalid_byte"))
STATUS_BAD_OFFSETS = tl.constexpr(chunk.Status._fields.index("bad_offsets"))
STATUS_HAS_RARE_ROWS = tl.constexpr(chunk.Status._fields.index("has_rare_rows"))
STATUS_NEXT_BYTE = tl.constexpr(chunk.Status._fields.index("next_byte"))
STATUS_NEXT_ROW = tl.constexpr(chunk.Status._fields.index("next_row"))
STATUS_SEGMENTS_TAKEN = tl.constexpr(chunk.Status._fields.index("segments_taken"))

CODE_POINTS = tl.constexpr(characters.CODE_POINTS)
CODE_MASK = tl.constexpr(characters.CODE_MASK)
KIND_MASK = tl.constexpr(characters.KIND_MASK)
LETTER = tl.constexpr(characters.LETTER)
ALONE = tl.constexpr(characters.ALONE)
SPACE = tl.constexpr(characters.SPACE)
DROPPED = tl.constexpr(characters.DROPPED)
EXPANDS = tl.constexpr(characters.EXPANDS)
RARE_CODE = tl.constexpr(characters.RARE_CODE)
LONGEST_EXPANSION = tl.constexpr(characters.LONGEST_EXPANSION)

# Where each flag of a byte's class lies.
LETTER_SHIFT = tl.constexpr(characters.BYTE_LETTER.bit_length() - 1)
ALONE_SHIFT = tl.constexpr(characters.BYTE_ALONE.bit_length() - 1)
DECODE_SHIFT = tl.constexpr(characters.BYTE_DECODE.bit_length() - 1)
ADDED_SHIFT = tl.constexpr(characters.BYTE_ADDED.bit_length() - 1)

NO_ID = tl.constexpr(trie.NO_ID)
RARE_ID = tl.constexpr(trie.RARE_ID)
SPILL_FLAGS = tl.constexpr(trie.SPILL_FLAGS)
LEAF = tl.constexpr(trie.LEAF)
SPILL_STRIDE = tl.constexpr(trie.SPILL_STRIDE)
WORD_ROOT = tl.constexpr(trie.Root.WORD.value)
CONTINUATION_ROOT = tl.constexpr(trie.Root.CONTINUATION.value)
RAW_ADDED_ROOT = tl.constexpr(trie.Root.RAW_ADDED.value)
NORMALIZED_ADDED_ROOT = tl.constexpr(trie.Root.NORMALIZED_ADDED.value)
KEY_BYTES = tl.constexpr(words.KEY_BYTES)

KEY_MULTIPLIER = tl.constexpr(hash_file.KEY_MULTIPLIER)
KEY_BITS = tl.constexpr(hash_file.KEY_BITS)
KEY_MASK = tl.constexpr((1 << hash_file.KEY_BITS) - 1)
PRIME = tl.constexpr(hash_file.PRIME)
PRIME_EXCESS = tl.constexpr(hash_file.PRIME - (1 << hash_file.KEY_BITS))

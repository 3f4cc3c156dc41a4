"""The constants of the tables. A kernel can read only `constexpr` globals."""

import triton.language as tl

from warppiece.reference.cudf import hash_file

from ...models import added, ids, trie, words
from ...models.wordpiece import characters
from .. import tuning

REFILL_LANES = tl.constexpr(tuning.REFILL_LANES)
STEPS_PER_CHECK = tl.constexpr(tuning.STEPS_PER_CHECK)

CODE_MASK = tl.constexpr(characters.CODE_MASK)
KIND_MASK = tl.constexpr(characters.KIND_MASK)
LETTER = tl.constexpr(characters.LETTER)
ALONE = tl.constexpr(characters.ALONE)
SPACE = tl.constexpr(characters.SPACE)
DROPPED = tl.constexpr(characters.DROPPED)
EXPANDS = tl.constexpr(characters.EXPANDS)
PADDED = tl.constexpr(characters.PADDED)
IS_WORD = tl.constexpr(added.IS_WORD)
RARE_CODE = tl.constexpr(characters.RARE_CODE)
LONGEST_EXPANSION = tl.constexpr(characters.LONGEST_EXPANSION)

# Where each flag of a byte's class lies.
LETTER_SHIFT = tl.constexpr(characters.BYTE_LETTER.bit_length() - 1)
ALONE_SHIFT = tl.constexpr(characters.BYTE_ALONE.bit_length() - 1)
DECODE_SHIFT = tl.constexpr(characters.BYTE_DECODE.bit_length() - 1)
ADDED_SHIFT = tl.constexpr(characters.BYTE_ADDED.bit_length() - 1)

NO_ID = tl.constexpr(ids.NO_ID)
RARE_ID = tl.constexpr(ids.RARE_ID)
SPILL_FLAGS = tl.constexpr(trie.SPILL_FLAGS)
LEAF = tl.constexpr(trie.LEAF)
SPILL_STRIDE = tl.constexpr(trie.SPILL_STRIDE)
WORD_ROOT = tl.constexpr(trie.Root.WORD.value)
CONTINUATION_ROOT = tl.constexpr(trie.Root.CONTINUATION.value)
RAW_ADDED_ROOT = tl.constexpr(trie.Root.RAW_ADDED.value)
NORMALIZED_CODES_ROOT = tl.constexpr(trie.Root.NORMALIZED_CODES.value)
SINGLE_WORD = tl.constexpr(added.SINGLE_WORD)
NEEDS_HOST = tl.constexpr(added.NEEDS_HOST)
KEY_BYTES = tl.constexpr(words.KEY_BYTES)

KEY_MULTIPLIER = tl.constexpr(hash_file.KEY_MULTIPLIER)
KEY_BITS = tl.constexpr(hash_file.KEY_BITS)
KEY_MASK = tl.constexpr((1 << hash_file.KEY_BITS) - 1)
PRIME = tl.constexpr(hash_file.PRIME)
PRIME_EXCESS = tl.constexpr(hash_file.PRIME - (1 << hash_file.KEY_BITS))

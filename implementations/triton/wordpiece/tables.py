"""The constants of the tables. A kernel can read only `constexpr` globals."""

import triton.language as tl

from warppiece.reference.cudf import hash_file

from ...models.wordpiece import alphanumeric, characters, hashed

CODE_MASK = tl.constexpr(characters.CODE_MASK)
KIND_MASK = tl.constexpr(characters.KIND_MASK)
LETTER = tl.constexpr(characters.LETTER)
ALONE = tl.constexpr(characters.ALONE)
DROPPED = tl.constexpr(characters.DROPPED)
EXPANDS = tl.constexpr(characters.EXPANDS)
PADDED = tl.constexpr(characters.PADDED)
RARE_CODE = tl.constexpr(characters.RARE_CODE)
LONGEST_EXPANSION = tl.constexpr(characters.LONGEST_EXPANSION)

ASCII_CODES = tl.constexpr(alphanumeric.ASCII_CODES)
CONTINUATION_PAIRS = tl.constexpr(0)
WORD_PAIRS = tl.constexpr(alphanumeric.PAIRS)
END_OF_WORD = tl.constexpr(alphanumeric.END_OF_WORD)
LENGTH_SHIFT = tl.constexpr(alphanumeric.LENGTH_SHIFT)
PIECE_ID_MASK = tl.constexpr((1 << alphanumeric.LENGTH_SHIFT) - 1)

FILTER_BITS = tl.constexpr(hashed.FILTER_BITS)
FILTER_MULTIPLIER = tl.constexpr(hashed.FILTER_MULTIPLIER)
KEY_MULTIPLIER = tl.constexpr(hash_file.KEY_MULTIPLIER)
KEY_BITS = tl.constexpr(hash_file.KEY_BITS)
KEY_MASK = tl.constexpr((1 << hash_file.KEY_BITS) - 1)
PRIME = tl.constexpr(hash_file.PRIME)
PRIME_EXCESS = tl.constexpr(hash_file.PRIME - (1 << hash_file.KEY_BITS))

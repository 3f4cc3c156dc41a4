"""Rule out most candidates for a bin's inner hash, hundreds at a time.

bert-base-uncased takes 1.5 million tries, too many to make one by one in Python. But a pair (a, b)
that gives m keys m different places gives them 0, 1, ..., m - 1 in some order, and only about one
pair in m gives places with the right sum mod m. That sum is found for many pairs at once by laying
them side by side, as lanes of one long integer. No good pair is ever ruled out, and the builder
tests those that are left with `universal_hash`.
"""

import functools
import struct
from collections.abc import Iterator, Sequence

from .hash_file import PRIME

PAIR = struct.Struct("<QQ")
"""A lane: a, then b. Nothing below outgrows its 128 bits, so no lane carries into the next."""


def promising_pairs(keys: Sequence[int], pairs: bytes) -> Iterator[tuple[int, int, int]]:
    """The index, a and b of each packed pair that might separate the keys.

    There are 1 to 255 keys. They, a and b are all below 2^48.
    """
    size = len(keys)
    low_56, low_64, bits_48_to_63 = _masks(len(pairs) // PAIR.size)
    lanes = int.from_bytes(pairs, "little")
    a_lanes, b_lanes = lanes & low_64, (lanes >> 64) & low_64

    wrapped_sum = quotient_sum = 0
    for key in keys:
        wrapped = (a_lanes * key + b_lanes) & low_64  # the format's reduction mod 2^64
        wrapped_sum += wrapped
        # PRIME is 2^48 + 21, so wrapped // PRIME is `top`, or one less if the low 48 bits are
        # under 21 * top. Subtracting 21 * top borrows from bit 48 in just that case.
        top = (wrapped & bits_48_to_63) >> 48
        quotient_sum += (wrapped - (PRIME - 2**48) * top) & bits_48_to_63
    total = wrapped_sum - PRIME * (quotient_sum >> 48)

    # Division by a rounded-up reciprocal is exact here, since total * size < 2^65.
    quotient = ((total * (2**65 // size + 1)) >> 65) & low_56
    residues = (total - size * quotient).to_bytes(len(pairs), "little")[:: PAIR.size]

    wanted = sum(range(size)) % size
    index = -1
    while (index := residues.find(wanted, index + 1)) >= 0:
        a, b = PAIR.unpack_from(pairs, index * PAIR.size)
        yield index, a, b


@functools.lru_cache(maxsize=32)
def _masks(count: int) -> tuple[int, int, int]:
    ones = int.from_bytes(PAIR.pack(1, 0) * count, "little")
    return ones * (2**56 - 1), ones * (2**64 - 1), ones * (2**64 - 2**48)

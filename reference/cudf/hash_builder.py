"""Build cuDF's hash file in exact integers. NumPy supplies the random numbers and nothing else.

cuDF deals the keys into bins, four to a bin on average, and for each bin draws inner hashes until
one gives every key a slot of its own. We make the same draws, and so the same file. But a bin of m
keys takes about m^m / m! tries, billions at 25, so our search is bounded. Past the bound we start
again with more bins, which are smaller and easy.
"""

import hashlib
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .hash_file import (
    ID_BITS,
    MAX_BIN_SIZE,
    HashFile,
    key_of,
    pack_coefficient,
    pack_slot,
    universal_hash,
    unpack_coefficient,
)
from .hash_sieve import PAIR, promising_pairs

CUDF_SEED = 1243342

# The bounds count work, never time, so that every machine writes the same file. A try at a bin
# of m keys costs m. The dearest file of cuDF's that we know costs 74 million.
SEARCH_BUDGET = 120_000_000
OUTER_DRAWS = 32
# A bin this large is hopeless unless its keys are evenly spaced, and then it is soon solved.
LARGE_BIN = 20
LARGE_BIN_BUDGET = 2_000_000

FALLBACK_DRAWS = 200
FALLBACK_LARGEST_BIN = 12

_Draw: TypeAlias = Callable[..., Any]
"""NumPy's `integers` or `randint`: (low, high, size, dtype), with `high` left out."""


class TokenError(ValueError):
    """Tokens that the format cannot hold."""

    def __init__(self, message: str, ids: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.ids = ids


class MissingTokenError(KeyError, ValueError):
    """A special token is not in the vocabulary. Callers of cuDF's builder expect a KeyError."""

    __str__ = ValueError.__str__  # KeyError would put the message in quotes


def build_hash_file(
    tokens: Mapping[str, int],
    unknown_token: str = "[UNK]",
    first_token: str = "[CLS]",
    separator_token: str = "[SEP]",
    *,
    seed: int = CUDF_SEED,
    generator: str = "current",
) -> HashFile:
    """The hash file for a mapping from token to id.

    `generator` is "current" for cuDF 24.12 and later, or "legacy". The seed is any integer.
    """
    seed = _checked_seed(seed)
    draw = _random_stream(seed, generator)
    tokens = _checked_ids(tokens)
    special_ids = []
    for token in (unknown_token, first_token, separator_token):
        if token not in tokens:
            raise MissingTokenError(f"the special token {token!r} is not in the vocabulary")
        special_ids.append(tokens[token])

    ids = _ids_by_key(tokens)
    keys = sorted(ids)
    layout = _cudf_layout(keys, draw) or _fallback_layout(keys, seed)

    offsets: list[int] = []
    slots: list[int] = []
    for bin_keys, coefficient in zip(layout.bins, layout.coefficients, strict=True):
        a, b, size = unpack_coefficient(coefficient)
        by_place = {universal_hash(key, a, b, size): key for key in bin_keys}
        offsets.append(len(slots))
        slots.extend(pack_slot(by_place[place], ids[by_place[place]]) for place in range(size))
    return HashFile(
        layout.outer_a,
        layout.outer_b,
        layout.coefficients,
        tuple(offsets),
        tuple(slots),
        *special_ids,
    )


def _checked_ids(tokens: Mapping[str, int]) -> dict[str, int]:
    ids = {token: operator.index(token_id) for token, token_id in tokens.items()}
    limit = 2**ID_BITS
    for token, token_id in ids.items():
        if not 0 <= token_id < limit:
            cause = "too many tokens" if token_id > 0 else "a negative id"
            raise TokenError(
                f"{cause}: {_shown(token)} has id {token_id}, "
                f"and a hash file's ids run from 0 to {limit - 1}",
                (token_id,),
            )
    if len(ids) > limit:
        raise TokenError(f"too many tokens: {len(ids)}, and a hash file holds {limit}")
    return ids


def _ids_by_key(ids: dict[str, int]) -> dict[int, int]:
    owners: dict[int, str] = {}
    for token in ids:
        key = key_of(token)
        owner = owners.setdefault(key, token)
        if owner != token:
            raise TokenError(
                f"the tokens {_shown(owner)} and {_shown(token)} share the key {key}, "
                "so a hash file cannot tell them apart",
                (ids[owner], ids[token]),
            )
    return {key: ids[token] for key, token in owners.items()}


def _shown(token: str) -> str:
    return repr(token) if len(token) <= 100 else f"{token[:100]!r}..."


def _checked_seed(seed: int) -> int:
    try:
        return operator.index(seed)
    except TypeError:
        raise TypeError(f"seed must be an integer, not {type(seed).__name__}") from None


def _random_stream(seed: int, generator: str) -> _Draw:
    """NumPy's own stream for each seed that it takes, and a separate one for each other integer."""
    sequence = np.random.SeedSequence(abs(seed), spawn_key=(1,) if seed < 0 else ())
    if generator == "current":
        return np.random.default_rng(sequence).integers
    if generator != "legacy":
        raise ValueError(f"generator must be 'current' or 'legacy', not {generator!r}")
    if 0 <= seed < 2**32:
        return np.random.RandomState(seed).randint
    return np.random.RandomState(np.random.MT19937(sequence)).randint


@dataclass(frozen=True)
class _Layout:
    """An outer hash, the keys that it sends to each bin, and each bin's inner hash."""

    outer_a: int
    outer_b: int
    bins: list[list[int]]
    coefficients: tuple[int, ...]


def _cudf_layout(keys: list[int], draw: _Draw) -> _Layout | None:
    """What cuDF finds, or None if that would take too long."""
    bin_count = max(len(keys) // 4, 1)  # cuDF fails on fewer than four tokens
    for _ in range(OUTER_DRAWS):
        a = int(draw(2**12, 2**15, dtype=np.int64))
        b = int(draw(2**12, 2**15, dtype=np.int64))
        bins = _deal(keys, a, b, bin_count)
        if max(map(len, bins)) <= MAX_BIN_SIZE:
            coefficients = _InnerSearch(draw).solve(bins)
            return _Layout(a, b, bins, coefficients) if coefficients else None
    return None


def _fallback_layout(keys: list[int], seed: int) -> _Layout:
    """One or two keys to a bin on average.

    Spare slots would do as well, but cuDF keeps offsets in 16 bits, so a full vocabulary has no
    room for them. It keeps the number of bins in 16 bits too, and ours is below that of the keys.
    """
    # Seeded by the keys, so that no vocabulary can be made to defeat these draws.
    digest = hashlib.sha256(f"{seed:x} {keys}".encode()).digest()
    draw = _random_stream(int.from_bytes(digest, "little"), "current")
    for _ in range(FALLBACK_DRAWS):
        # Under cuDF's small multipliers, short tokens that are congruent modulo the number of
        # bins always share one. So that number varies, and the multiplier is large.
        bin_count = max(int(draw(len(keys) // 2, len(keys))), 1)
        a, b = draw(2**30, 2**31, size=2).tolist()
        bins = _deal(keys, a, b, bin_count)
        if max(map(len, bins)) <= FALLBACK_LARGEST_BIN and (
            coefficients := _InnerSearch(draw).solve(bins)
        ):
            return _Layout(a, b, bins, coefficients)
    raise RuntimeError("found no perfect hash for this vocabulary; try another seed")


def _deal(keys: list[int], a: int, b: int, bin_count: int) -> list[list[int]]:
    bins: list[list[int]] = [[] for _ in range(bin_count)]
    for key in keys:
        bins[universal_hash(key, a, b, bin_count)].append(key)
    return bins


def _separates(keys: Sequence[int], a: int, b: int) -> bool:
    size = len(keys)
    taken = set()
    for key in keys:
        place = universal_hash(key, a, b, size)
        if place in taken:
            return False
        taken.add(place)
    return True


class _InnerSearch:
    """One stream of pairs (a, b). Each bin takes up where the one before it stopped."""

    def __init__(self, draw: _Draw) -> None:
        self._draw = draw
        self._pairs = bytearray()
        self._budget = SEARCH_BUDGET

    def solve(self, bins: list[list[int]]) -> tuple[int, ...] | None:
        """Every bin's coefficient, or None if a bound is reached."""
        coefficients = []
        for keys in bins:
            coefficient = self._solve_bin(keys) if keys else 0
            if coefficient is None:
                return None
            coefficients.append(coefficient)
        return tuple(coefficients)

    def _solve_bin(self, keys: list[int]) -> int | None:
        size = len(keys)
        budget = self._budget if size < LARGE_BIN else min(self._budget, LARGE_BIN_BUDGET)
        tries = 0
        while tries * size < budget:
            count = min(16 + tries // 2, 1024)  # most bins need few tries, so start small
            for index, a, b in promising_pairs(keys, self._peek(count)):
                if _separates(keys, a, b):
                    self._drop(index + 1)
                    self._budget -= (tries + index + 1) * size
                    return pack_coefficient(a, b, size)
            self._drop(count)
            tries += count
        return None

    def _peek(self, count: int) -> bytes:
        while len(self._pairs) < count * PAIR.size:
            # The same numbers as drawing a, b, a, b... one at a time.
            block = self._draw([2**16, 0], [2**48, 2**7], size=(4096, 2), dtype=np.int64)
            self._pairs += block.astype("<u8").tobytes()
        return bytes(self._pairs[: count * PAIR.size])

    def _drop(self, count: int) -> None:
        del self._pairs[: count * PAIR.size]

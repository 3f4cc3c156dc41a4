"""From a case's vocabulary to the tables that a backend is given."""

from dataclasses import replace
from random import Random

from warppiece._hash_file_reader import parse_hash_file
from warppiece.harness.fuzz.case import UNKNOWN, Storage, VocabularySpec
from warppiece.implementations.tables import Tables
from warppiece.reference.hash_builder import build_hash_file
from warppiece.reference.hash_file import HashFile, unpack_coefficient

_IGNORED_BIT = 1 << 8


def build_tables(spec: VocabularySpec, seed: int) -> Tables:
    vocabulary = spec.with_strings()
    if spec.storage is Storage.STRINGS:
        return Tables(vocabulary, seed)
    generator = "legacy" if spec.storage is Storage.LEGACY else "current"
    roles = [UNKNOWN] * 3
    file = build_hash_file(spec.piece_ids(), *roles, seed=seed, generator=generator)
    if spec.storage is Storage.UNUSUAL:
        file = _with_junk(file, Random(seed))
    return Tables(replace(vocabulary, pieces=parse_hash_file(file.to_text())), seed)


def _with_junk(file: HashFile, rng: Random) -> HashFile:
    """The same answers, with the bins in another order and junk wherever the format ignores it."""
    coefficients, offsets = list(file.coefficients), list(file.bin_offsets)
    slots: list[int] = []
    for index in rng.sample(range(len(offsets)), len(offsets)):
        _, _, size = unpack_coefficient(coefficients[index])
        slots += [rng.choice([0, rng.getrandbits(64)])] * rng.randint(0, 1)
        start, offsets[index] = offsets[index], len(slots)
        slots += file.slots[start : start + size]
        coefficients[index] |= rng.choice([0, _IGNORED_BIT]) if size else rng.getrandbits(56) << 8
    return replace(
        file, coefficients=tuple(coefficients), bin_offsets=tuple(offsets), slots=tuple(slots)
    )

"""A tiny BPE vocabulary, and texts that reach each path of its kernels."""

from tests.implementations.bad_text import check_invalid_utf8
from tests.implementations.support import assert_exact, assert_padded_exactly, misaligned
from warppiece import AddedToken
from warppiece.harness.workloads import as_text
from warppiece.implementations.models import tables_for
from warppiece.reference.bpe.alphabet import ALPHABET, spell
from warppiece.reference.bpe.patterns import PATTERNS
from warppiece.reference.bpe.splitter import Splitter
from warppiece.reference.bpe.vocabulary import BpeVocabulary

_MERGES = ["b|c", "a|b", "ab|c", "a|a", "aa|aa", " | ", "  |  ", " |a", "1|1", "11|1", "'|s"]
MERGES = tuple(tuple(spell(part.encode()) for part in merge.split("|")) for merge in _MERGES)
_PIECES = [*ALPHABET.replace(spell(b"\x04"), ""), *map("".join, MERGES[::-1]), "unreachable" * 2]
_ADDED = [
    AddedToken("<s>", special=True),
    AddedToken("<mask>", special=True, lstrip=True, rstrip=True),
    AddedToken("   "),
    AddedToken("\xe9\xe9"),
]

ROWS = [
    *("", "abc abcd aaaaaaa", "it's IT'S 1234567", " ", "a \n\n  b\t\t1", "中文 😀\xa0é"),
    *("<s><s> a \u2003<mask>\t b", "a       b \xe9\xe9\xe9", "unreachable" * 2, "unreachable" * 3),
    *("", "", "aa " * 900, "a" * 700, "1" * 40 + " " * 40 + "AB\u02b0ABc" * 9),
]
FLAWED = [
    "e\u0301e\u0301 a",
    "\u212a<s",
    "aaaa " * 300 + "\u0958 a\u0301\u0323 " + "\u1100\u1161 " * 99,
]


def bpe_tables(pattern="llama3", digits=False, prefix=False, seed=7, added=_ADDED):
    pieces = {piece: id_ for id_, piece in enumerate(_PIECES)}
    added = {token: 70_000 + id_ for id_, token in enumerate(added)}
    splitter = Splitter(pattern and PATTERNS[pattern], digits, prefix)
    return tables_for(BpeVocabulary(pieces, MERGES, splitter, True, True, added), seed)


def check_every_path(backend):
    text = as_text(ROWS)
    assert_exact(backend, text)
    assert_exact(backend.shrunk(1500), misaligned(text, skew=3))
    assert_padded_exactly(backend, text)
    assert_exact(backend, as_text(["a", "abcab" * 500 + " a", "1" * 1500]))
    rare = as_text(["a", "a" * 1500 + "\u0301 a", "", "a\x04a", "a"])
    assert_exact(backend, rare, slow_rows=2)
    assert_exact(backend, as_text(["\U0001d1c0", "a"]), slow_rows=1)  # it triples
    flawed = as_text([*FLAWED, "a"])
    found = backend.encode(flawed)
    tokens = [backend.tables.reference.encode(row) for row in [*FLAWED, "a"]]
    assert found.to_lists() == [[token.id for token in row] for row in tokens]
    check_invalid_utf8(backend)

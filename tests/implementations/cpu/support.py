"""A small vocabulary, and text that mixes everything that the kernel treats apart."""

import os
import random
import subprocess
import sys
from textwrap import dedent

from numpy.testing import assert_array_equal

from tests.conftest import ROOT
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.ragged import Frame, add_frame
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.text import text_from_bytes
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.wordpiece.vocabulary import Vocabulary

FRAME = Frame((900,), (901,))
LETTERS = "abeя😀\u1112\u1161\u11ab"
PIECES = ["[UNK]", *LETTERS, *(f"##{c}" for c in LETTERS), "ab", "##ba", *".![]中。"]
ADDED = {
    AddedToken("[MASK]", special=True): 800,
    AddedToken("!!", normalized=False): 801,
    AddedToken("e.b"): 802,
    AddedToken("\u11aba"): 803,  # starts inside a syllable
}
PARTS = [*"aAbéЯ😀한中。z.![]  \n\0\u200b\u3000", "[MASK]", "É.\0b", "ab" * 4, "a" * 31, "b" * 70]


def make_tables(**options):
    pieces = {piece: index for index, piece in enumerate(PIECES)}
    return WordPieceTables(
        Vocabulary(**{"pieces": pieces, "unknown_id": 0, "added_tokens": ADDED} | options)
    )


def as_text(rows):
    return text_from_bytes([row.encode() for row in rows])


def random_text(seed, rows=20):
    rng = random.Random(seed)
    sizes = rng.choices([0, 0, 1, 2, 10, 60], k=rows)
    return as_text(["".join(rng.choices(PARTS, k=size)) for size in sizes])


def assert_same(found, expected, fields=("ids", "offsets")):
    for field in fields:
        assert_array_equal(getattr(found, field), getattr(expected, field), field, strict=True)


def assert_exact(backend, text):
    """All three ways of calling it agree with the reference."""
    expected = ReferenceBackend(backend.tables).encode(text, spans=True)
    assert_same(backend.encode(text), expected)
    assert_same(backend.encode_framed(text, FRAME), add_frame(expected, FRAME))
    assert_same(backend.encode(text, spans=True), expected, ("ids", "spans", "word_starts"))


def run_python(script, **environment):
    """A new process that has run `script` with success."""
    process = subprocess.run(
        [sys.executable, "-c", dedent(script)],
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process

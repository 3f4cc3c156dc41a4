"""Offsets and word ids: the kernels against the array operations, and against the reference."""

import random

import numpy as np
import pytest

from tests.implementations.bpe_support import FLAWED, ROWS, bpe_tables
from tests.implementations.support import SHAPES, misaligned, tables_of, with_tokens
from warppiece import AddedToken, Tokenizer
from warppiece.harness.workloads import as_text
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.explanation import explain_by_reference
from warppiece.implementations.packing.origins import Spanned
from warppiece.reference.tokenizer import ReferenceTokenizer

UNITS = ["a", "b", "中", "Ġ", "e\u0301", "\x04", "<", " ", " ", " ", "\t", "\u2003", "\0", "\x85"]


@pytest.mark.parametrize("tables", [tables_of("added"), bpe_tables()], ids=["wordpiece", "bpe"])
def test_the_kernel_and_the_arrays_agree(tables):
    text = misaligned(as_text([*ROWS, *FLAWED, *SHAPES["every alignment"]]), skew=1)
    spanned = Spanned(CpuBackend(tables).encode(text, spans=True), text)
    for found, expected in zip(spanned.origins(), spanned.origins_by_arrays(), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("model", ["wordpiece", "bpe"])
def test_the_cpu_explains_rows_as_the_reference_does(model, seed):
    rng = random.Random(seed)

    def scramble(most):
        return "".join(rng.choices(UNITS, k=rng.randint(1, most)))

    flags = ["single_word", "normalized", "lstrip", "rstrip"]
    contents = sorted({scramble(2) for _ in range(1 + seed)} | {"b"})
    tokens = [AddedToken(text, **{f: rng.random() < 0.5 for f in flags}) for text in contents]
    tables = with_tokens(tokens)
    if model == "bpe":
        tables = bpe_tables([None, "qwen"][seed % 2], prefix=seed % 3 == 0, added=tokens)
    text = as_text([*(scramble(9) for _ in range(200)), "", scramble(3000), " " * 900 + "b"])
    found = CpuBackend(tables).shrunk(100).explain(text)
    for ours, expected in zip(found, explain_by_reference(tables.reference, text), strict=True):
        np.testing.assert_array_equal(ours, expected, strict=True)


def test_no_call_reaches_the_reference(target, vocab, monkeypatch):
    def call(backend):
        tokenizer = Tokenizer.from_pretrained(vocab, backend=backend)
        tokenizer.add_tokens([AddedToken("hello", lstrip=True), AddedToken(" x", rstrip=True)])
        tokenizer.add_tokens(["in vitro", AddedToken("qv", single_word=True)])
        result = tokenizer(
            ["  hello  x  in vitro", "qv a\ua9c0\u0334"], return_offsets_mapping=True
        )
        return dict(result), result.word_ids(0)

    expected = call("reference")
    monkeypatch.delattr(ReferenceTokenizer, "encode")
    assert call(target.spec) == expected

"""Rows embedded by a small model, behind each tokenizer."""

from functools import cache

import pytest

from tests.benchmarks.support import DEFAULTS, describe, each_of
from warppiece.harness.targets import Mode
from warppiece.harness.timing import calls
from warppiece.harness.timing.checks import WrongOutputError
from warppiece.harness.timing.contenders import KIB, MIB, TRANSFORMERS
from warppiece.harness.timing.embedding import embedder

SIZES = {"cuda": 4 * MIB, "cpu": 12 * KIB}
QUICK_SIZE = 4 * KIB


@cache
def expected(library, size):
    sample = library.corpus("english").at_most(size)
    return sample, embedder(TRANSFORMERS, sample.model)(sample.rows)


@each_of(*DEFAULTS, TRANSFORMERS)
def test_embedding(timer, library, pytestconfig, contender, mode):
    """All get the same rows, since the model's time depends on the longest of each batch."""
    pytest.importorskip("torch")
    pytest.importorskip("transformers")
    place = calls.tensor_place()
    if mode is Mode.GPU and place != "cuda":
        pytest.skip("this torch has no CUDA")
    size = QUICK_SIZE if pytestconfig.getoption("--quick") else SIZES[place]
    sample, theirs = expected(library, size)

    def check(embeddings):
        if not embeddings.equal(theirs):
            raise WrongOutputError("the embeddings are not those behind transformers")

    describe(timer, sample)
    timer.row.facts["cuda_tensors"] = int(place == "cuda")
    timer.repeat(embedder(contender, sample.model), sample.rows, check)

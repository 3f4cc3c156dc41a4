"""Hugging Face's call in the shapes that reranking, NER and question answering use."""

from functools import partial

import numpy as np

from tests.benchmarks.support import DEFAULTS, describe, each_case, each_of
from warppiece.harness.timing import calls
from warppiece.harness.timing.calls import CALL_SHAPES, LOOK_UPS
from warppiece.harness.timing.checks import WrongOutputError
from warppiece.harness.timing.contenders import KIB, TRANSFORMERS

QUERY_WORDS = 8


def as_arrays(result):
    if isinstance(result, list):
        return {"word_ids": np.array([-1 if x is None else x for row in result for x in row])}
    return {name: np.asarray(x.cpu() if hasattr(x, "cpu") else x) for name, x in result.items()}


def time_call(timer, make, contender, sample, texts):
    expected = as_arrays(make(TRANSFORMERS, sample.model)(texts))

    def check(result):
        found = as_arrays(result)
        for name in {*found, *expected}:
            if not np.array_equal(found.get(name), expected.get(name)):
                raise WrongOutputError(f"{name} is not that of transformers")

    call = make(contender, sample.model)
    for _ in range(0 if contender == TRANSFORMERS else 20):
        call(texts)  # a small job's kernels are loaded once it has been asked for often
    describe(timer, sample)
    timer.repeat(call, texts, check)


@each_case(*(f"{shape}-{rows}" for shape in (*CALL_SHAPES, LOOK_UPS) for rows in (1, 32)))
@each_of(*DEFAULTS, TRANSFORMERS)
def test_calls(timer, library, contender, case):
    """The first text of a pair is the first words of the second."""
    shape, _, rows = case.rpartition("-")
    sample = library.corpus("english").first(int(rows))
    queries = [" ".join(row.split()[:QUERY_WORDS]) for row in sample.rows]
    texts = (queries, sample.rows) if "pairs" in shape else (sample.rows,)
    timer.row.facts["cuda_tensors"] = int(calls.tensor_place() == "cuda")
    time_call(timer, partial(calls.in_shape, shape), contender, sample, texts)


@each_case(*(size * KIB for size in (2, 4, 8, 16, 32, 64)))
@each_of(*DEFAULTS)
def test_call_sizes(timer, library, contender, case):
    """Where `auto` should turn from the CPU to the GPU."""
    sample = library.corpus("english").at_most(case)
    time_call(timer, calls.to_numpy, contender, sample, (sample.rows,))

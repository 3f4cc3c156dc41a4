"""Sizes and shapes at which speed could fall off a cliff. The text is where the backend works."""

from dataclasses import replace

import numpy as np
import pytest

from tests.benchmarks.support import (
    DEFAULTS,
    ON_DEVICE,
    ON_HOST,
    each_case,
    each_corpus,
    each_of,
    ragged_call,
    time_in_place,
)
from warppiece import Ragged, Text
from warppiece.harness.timing import device
from warppiece.harness.timing.checks import WrongOutputError, check_ids
from warppiece.harness.timing.contenders import GIB, KIB, MIB
from warppiece.harness.timing.texts import BPE_SHAPES, SHAPES
from warppiece.implementations.arrays import array_module

ROW_COUNTS = (63, 64, 65, 1023, 1024, 1025, 999_999, 1_000_000, 1_000_001)


def time_shape(timer, contender, sample, size):
    call = ragged_call(contender, sample)
    once = call(sample.text)
    check_ids(once, sample)
    assert not once.slow_rows, "the time is `cpu`'s if rows go there"
    if len(sample.rows) > 1:
        time_in_place(timer, contender, sample, size)
        return

    # The one row starts with a space and ends in a sign, so its copies join into a huge one.
    copies = device.placed(sample.text, contender.target.mode, size)
    tokens = len(sample.ids.ids)

    def check(found):
        if found.offsets.tolist() != [0, len(copies) * tokens]:
            raise WrongOutputError("the row has the wrong number of ids")
        cuts = array_module(found.ids).arange(len(copies) + 1, dtype=np.int64) * tokens
        check_ids(Ragged(found.ids, cuts), sample, len(copies))

    timer.describe(len(copies.data), 1, len(copies) * tokens, len(copies))
    timer.repeat(call, Text(copies.data, [0, len(copies.data)]), check)


@each_case(*SHAPES)
@each_of(*ON_DEVICE)
def test_shapes_device(timer, library, fit, contender, case):
    time_shape(timer, contender, library.shape(case), fit(128 * MIB))


@each_case(*(f"{name}: {shape}" for name in ("gpt2", "qwen") for shape in BPE_SHAPES))
@each_of(*(replace(each, model="bpe") for each in DEFAULTS if each.on_device))
def test_bpe_shapes(timer, library, fit, contender, case):
    vocabulary, shape = case.split(": ")
    time_shape(timer, contender, library.shape(shape, vocabulary), fit(128 * MIB))


@each_case(*SHAPES)
@each_of(*ON_HOST)
def test_shapes_host(timer, library, fit, contender, case):
    time_shape(timer, contender, library.shape(case), fit(8 * MIB))


@each_case(KIB, 8 * KIB, 64 * KIB, 512 * KIB, 4 * MIB, 32 * MIB, 256 * MIB, GIB)
@each_corpus
@each_of(*ON_DEVICE)
def test_sweep_device(timer, library, fit, contender, corpus, case):
    if case > fit(case):
        pytest.skip("left out to save time")
    time_in_place(timer, contender, library.corpus(corpus), case)


@each_case(*ROW_COUNTS)
@each_of(*ON_DEVICE, *ON_HOST)
def test_row_counts(timer, library, fit, contender, case):
    """Rows of one letter, which cuDF got wrong when their number was a multiple of 64."""
    if case > fit(case):
        pytest.skip("left out to save time")
    time_in_place(timer, contender, library.sample(["I"]), case)

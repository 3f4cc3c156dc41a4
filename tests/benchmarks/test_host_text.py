"""Text in host memory, to ids there."""

from functools import partial

import pytest

from tests.benchmarks.support import (
    BACKENDS,
    COMPILED,
    DEFAULTS,
    describe,
    each_case,
    each_corpus,
    each_of,
)
from warppiece.harness.targets import Mode
from warppiece.harness.timing import calls, device
from warppiece.harness.timing.checks import check_ids
from warppiece.harness.timing.contenders import GIB, KIB, MIB, NANOTOKEN, PEERS, fewer_threads

SIZE = 256 * MIB
FIRST_PASSES = 3
ONE_ROW_ROUNDS = 1000


def time_from_arrow(timer, contender, sample, size):
    pa = pytest.importorskip("pyarrow")
    sample = sample.at_most(size)
    text = device.placed(sample.text, Mode.HOST, size)
    buffers = pa.py_buffer(text.offsets), pa.py_buffer(text.data)
    column = pa.LargeStringArray.from_buffers(len(text), *buffers)
    describe(timer, sample, text)
    check = partial(check_ids, sample=sample, rows=len(text))
    call = calls.to_host_ids(contender, sample.model)
    if contender.on_device:  # a loop holds two results at a time, and pins their memory only once
        check([call(column) for _ in range(2)][-1])
    timer.repeat(call, column, check)


@each_corpus
@each_of(*COMPILED, *fewer_threads())
def test_host_arrow(timer, library, fit, contender, corpus):
    time_from_arrow(timer, contender, library.corpus(corpus), fit(SIZE))


@each_case(KIB, 8 * KIB, 64 * KIB, 512 * KIB, 4 * MIB, 32 * MIB, 256 * MIB, GIB)
@each_corpus
@each_of(*DEFAULTS)
def test_sweep_host(timer, library, fit, contender, corpus, case):
    if case > 4 * fit(case) or (case == GIB and corpus != "english"):
        pytest.skip("left out to save time")
    time_from_arrow(timer, contender, library.corpus(corpus), case)


@each_corpus
@each_of(*BACKENDS, *PEERS)
def test_first_pass(timer, library, fit, contender, corpus):
    """Each round has a tokenizer that has seen no text, and strings that nothing has read."""
    sample = library.corpus(corpus).at_most(fit(SIZE))
    encoded = [row.encode() for row in sample.rows]

    def job():
        call = calls.to_host_ids(contender, sample.model, fresh=True)
        return call, [row.decode() for row in encoded]

    check_ids(calls.to_host_ids(contender, sample.model)(sample.rows), sample)
    describe(timer, sample)
    check_ids(timer.each(iter(job, None), FIRST_PASSES), sample)


@each_corpus
@each_of(*DEFAULTS, NANOTOKEN)
def test_repeated_pass(timer, library, fit, contender, corpus):
    sample = library.corpus(corpus).at_most(fit(SIZE))
    describe(timer, sample)
    call = calls.to_host_ids(contender, sample.model)
    timer.repeat(call, sample.rows, partial(check_ids, sample=sample))


@each_of(*COMPILED, *PEERS)
def test_one_row(timer, library, fit, contender):
    """Each round has a row that the tokenizer has not seen."""
    corpus = library.corpus("english")
    count = min(ONE_ROW_ROUNDS, len(corpus.rows) // 2)
    indices = range(0, len(corpus.rows), len(corpus.rows) // (2 * count))[: 2 * count]
    call = calls.to_host_ids(contender, corpus.model, fresh=True)
    for index in indices[:: count // 10 * 2]:
        seen = corpus.take([index])
        check_ids(call(seen.rows), seen)
    unseen = corpus.take(indices[1::2])
    timer.describe(unseen.size // count, 1, len(unseen.ids.ids) // count)
    last = timer.each(((call, [row]) for row in unseen.rows), count)
    check_ids(last, unseen.take([max(timer.row.rounds - 1, 0)]))

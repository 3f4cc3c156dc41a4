"""Byte-level BPE, with each vocabulary: text on the device, and a first pass over a list."""

from dataclasses import replace
from functools import lru_cache

import pytest

from tests.benchmarks.support import (
    DEFAULTS,
    ON_DEVICE,
    describe,
    each_case,
    each_of,
    time_in_place,
)
from warppiece.harness.timing import calls, kernels
from warppiece.harness.timing.bpe_peers import Peer, new_peer
from warppiece.harness.timing.checks import check_ids
from warppiece.harness.timing.contenders import BPE_PEERS, MIB, PEER, VARIANTS
from warppiece.harness.timing.texts import BPE_CORPORA
from warppiece.harness.timing.vocabularies import BPE_VOCABULARIES

SIZE = 256 * MIB
FIRST_PASSES = 3
# Enough to start every thread and make its memory, with nothing in it to remember.
WARM_UP = ["a b c d " * 32] * 8192

each_corpus = pytest.mark.parametrize("corpus", BPE_CORPORA)


def with_bpe(contenders):
    return (replace(each, model="bpe") for each in contenders)


def warmed_up(contender, model, rows):
    if contender.kind == PEER:
        peer = new_peer(contender, model)
    else:
        peer = Peer(calls.to_host_ids(contender, model, fresh=True))
    peer.encode(WARM_UP[:rows])
    return peer


loaded_once = lru_cache(maxsize=1)(warmed_up)


@each_case(*BPE_VOCABULARIES)
@each_corpus
@each_of(*with_bpe([*ON_DEVICE, *VARIANTS]))
def test_bpe_device_text(timer, library, fit, contender, corpus, case):
    time_in_place(timer, contender, library.bpe_corpus(corpus, case), fit(SIZE))
    timer.row.facts |= kernels.kernel_lines(contender.name, "bpe")


@each_corpus  # which changes fastest, so that `loaded_once` holds one peer at a time
@each_case(*BPE_VOCABULARIES)
@each_of(*with_bpe(DEFAULTS), *BPE_PEERS)
def test_bpe_first_pass(timer, library, fit, pytestconfig, contender, corpus, case):
    """Each round has new strings, and a tokenizer that has not seen this corpus.

    A peer takes seconds to load. So without --slow it is loaded once for a vocabulary's corpora,
    and has one round on each.
    """
    sample = library.bpe_corpus(corpus, case).at_most(fit(SIZE))
    encoded = [row.encode() for row in sample.rows]
    is_shared = contender.kind == PEER and not pytestconfig.getoption("--slow")
    peer = None

    def job():
        nonlocal peer
        load = loaded_once if is_shared else warmed_up
        peer = load(contender, sample.model, fit(SIZE) // len(WARM_UP[0]))
        return peer.encode, [row.decode() for row in encoded]

    describe(timer, sample)
    last = timer.each(iter(job, None), 1 if is_shared else FIRST_PASSES)
    check_ids(peer.read(last), sample)

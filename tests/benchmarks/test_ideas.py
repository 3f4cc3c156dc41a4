"""Each CUDA kernel with one idea taken out at a time, on text that is on the device."""

from dataclasses import replace

import pytest

from tests.benchmarks.support import DEFAULTS, describe, each_case, each_corpus, each_of
from warppiece.harness.ideas import building
from warppiece.harness.ideas.catalogue import IDEAS
from warppiece.harness.targets import Mode
from warppiece.harness.timing import calls, device
from warppiece.harness.timing.checks import check_ids
from warppiece.harness.timing.contenders import MIB
from warppiece.harness.timing.vocabularies import BPE_VOCABULARIES, UnavailableError

SIZE = 256 * MIB
VOCABULARY = BPE_VOCABULARIES[0]
(CUPY,) = (each for each in DEFAULTS if each.on_device)


@pytest.fixture(scope="session")
def compiled(request, library):
    """All that were chosen, side by side."""
    if CUPY.target.mode is not Mode.GPU:
        return
    wanted = []
    for item in request.session.items:
        if "compiled" in item.fixturenames and not item.get_closest_marker("skip"):
            given = item.callspec.params
            model = given["contender"].model or "wordpiece"
            try:
                place = library.bpe_model(VOCABULARY) if model == "bpe" else library.model()
            except UnavailableError:
                continue
            wanted.append((IDEAS[model][given["case"]], calls.tables_of(place)))
    building.compile_all(wanted)


def time_without(timer, contender, idea, sample, size):
    sample, mode = sample.at_most(size), contender.target.mode
    engine = building.without(idea, contender.target, calls.tables_of(sample.model))
    text = device.placed(sample.text, mode, size)
    describe(timer, sample, text)
    call = device.finishing(engine.encode, mode)
    timer.repeat(call, text, lambda ids: check_ids(ids, sample, len(text)))


@each_case(*IDEAS["wordpiece"])
@each_corpus
@each_of(CUPY)
def test_ideas(timer, library, fit, compiled, contender, corpus, case):
    time_without(timer, contender, IDEAS["wordpiece"][case], library.corpus(corpus), fit(SIZE))


@each_case(*IDEAS["bpe"])
@each_corpus
@each_of(replace(CUPY, model="bpe"))
def test_bpe_ideas(timer, library, fit, compiled, contender, corpus, case):
    sample = library.bpe_corpus(corpus, VOCABULARY)
    time_without(timer, contender, IDEAS["bpe"][case], sample, fit(SIZE))

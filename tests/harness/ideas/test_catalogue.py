"""The edits that take an idea out. `test_every_benchmark_runs_and_is_reported` checks their ids."""

import pytest

from tests.implementations.support import tables_of
from warppiece.harness.emulators import nvrtc
from warppiece.harness.ideas.building import sources_without
from warppiece.harness.ideas.catalogue import IDEAS, NOTHING
from warppiece.harness.timing.texts import Library
from warppiece.harness.timing.vocabularies import load_vocabulary
from warppiece.implementations.models import tables_for


@pytest.fixture(scope="module", params=IDEAS)
def tables(request, tmp_path_factory):
    if request.param == "wordpiece":
        return tables_of("uncased")
    model = Library(None, tmp_path_factory.mktemp("generated")).bpe_model("gpt2")
    return tables_for(load_vocabulary(model).vocabulary)


def test_every_idea_fits_the_source_and_is_put_back(tables):
    ideas = IDEAS[tables.vocabulary.model].values()
    before = sources_without(NOTHING, tables)
    assert len({sources_without(idea, tables)["encode"] for idea in ideas}) == len(ideas)
    assert sources_without(NOTHING, tables) == before


@pytest.mark.slow
def test_taking_an_idea_out_changes_the_machine_code(tables):
    if reason := nvrtc.unavailable_reason():
        pytest.skip(reason)
    made = {}
    for idea in IDEAS[tables.vocabulary.model].values():
        cubin = nvrtc.compile_cubin(sources_without(idea, tables)["encode"]).cubin
        assert made.setdefault(cubin, idea.name) == idea.name

import math

import pytest

from warppiece.harness.fuzz.campaign import Plan
from warppiece.harness.fuzz.hunt import hunt
from warppiece.harness.languages import LANGUAGES
from warppiece.harness.mutants import MUTANTS, Patch
from warppiece.harness.mutants.catalogue import LISTED
from warppiece.harness.mutants.planting import PlantingError
from warppiece.harness.targets import Mode
from warppiece.implementations.models import MODELS
from warppiece.implementations.registry import backend_names

QUICK = ("hash-without-wraparound", "read-past-the-end")


@pytest.mark.parametrize("mutant", MUTANTS.values(), ids=MUTANTS)
def test_it_still_fits_the_source(mutant):
    assert mutant.patch.apply(mutant.patch.original()) != mutant.patch.original()


def test_each_has_its_own_name_and_lies_in_its_model_and_backend():
    assert list(MUTANTS.values()) == LISTED
    for mutant in LISTED:
        _, folder, *rest = mutant.file.split("/")
        assert folder == mutant.backend or folder not in backend_names(), mutant.name
        assert {folder, *rest} & set(MODELS) <= {mutant.model}, mutant.name


@pytest.mark.parametrize("backend", [*LANGUAGES, "cpu"])
def test_every_language_has_bugs_in_its_own_kernel(backend):
    assert sum(each.file.startswith(f"implementations/{backend}/") for each in LISTED) >= 3


@pytest.mark.parametrize("source", ["", "a + a"])
def test_a_fragment_must_occur_once(source):
    with pytest.raises(PlantingError, match="times, not once"):
        Patch("file", {"a": "b"}).apply(source)


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in MUTANTS]
)
def test_it_is_caught(use_target, tmp_path, name):
    use_target(MUTANTS[name].backend, emulate=True)
    plan = Plan([], tmp_path, batches=8000, shrink_seconds=2)
    result = hunt(MUTANTS[name], plan, emulate=True)
    if result.target.mode is Mode.SKIPPED:
        pytest.skip(result.target.reason)
    assert result.is_caught, result


def test_the_row_count_bug_shrinks_to_64_rows(use_target, tmp_path):
    use_target("cupy", emulate=True)
    plan = Plan([], tmp_path, batches=400, shrink_seconds=math.inf)
    result = hunt(MUTANTS["rows-multiple-of-64"], plan, emulate=True)
    assert result.is_caught
    assert result.finding.case.batch.count == 64

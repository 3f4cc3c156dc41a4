"""The fuzzer itself, on everything that can run here."""

import pytest

from warppiece.harness.fuzz.campaign import Campaign, Plan
from warppiece.harness.fuzz.checker import PARSERS

# Classes that depend on the vocabulary, of which a short pass sees too few, or that are very rare.
LEFT_TO_LONG_PASSES = ("rules:", "vocabulary:", "rows: a million")

each_effort = pytest.mark.parametrize(
    ("seed", "batches"), [(0, 2400), pytest.param(1, 16_000, marks=pytest.mark.slow)]
)


def assert_clean(target, folder, seed, batches, model="wordpiece"):
    campaign = Campaign(Plan([target], folder, seed=seed, models=[model], batches=batches))
    campaign.run()
    (tally,) = campaign.tallies
    assert not tally.failures, "\n".join(map(str, campaign.findings))
    assert len(tally.digests) >= batches
    excused = LEFT_TO_LONG_PASSES if batches < 10_000 else ()
    assert [name for name in tally.missed if not name.startswith(excused)] == []


@each_effort
def test_backend_against_the_reference(target, tmp_path, seed, batches):
    assert_clean(target, tmp_path, seed, batches)


@each_effort
def test_reference_against_tokenizers(use_target, tmp_path, seed, batches):
    assert_clean(use_target("reference"), tmp_path, seed, batches)


@each_effort
def test_parsers(tmp_path, seed, batches):
    assert_clean(PARSERS, tmp_path, seed, batches)

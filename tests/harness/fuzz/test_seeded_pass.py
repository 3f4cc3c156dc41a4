"""The fuzzer itself, on everything that can run here."""

import pytest

from warppiece.harness.fuzz.campaign import Campaign, Plan
from warppiece.harness.fuzz.checker import PARSERS

# Classes that depend on the vocabulary, of which a short pass sees too few, or that are very rare.
LEFT_TO_LONG_PASSES = ("rules:", "vocabulary:", "rows: a million")

each_effort = pytest.mark.parametrize(
    ("seed", "batches"), [(0, 2400), pytest.param(1, 16_000, marks=pytest.mark.slow)]
)


each_bpe_effort = pytest.mark.parametrize(
    ("seed", "batches"), [(0, 320), pytest.param(1, 10_000, marks=pytest.mark.slow)]
)


def clean_tally(target, folder, seed, batches, model):
    campaign = Campaign(Plan([target], folder, seed=seed, models=[model], batches=batches))
    campaign.run()
    (tally,) = campaign.tallies
    assert not tally.failures, "\n".join(map(str, campaign.findings))
    assert len(tally.digests) >= batches
    return tally


def assert_clean(target, folder, seed, batches):
    tally = clean_tally(target, folder, seed, batches, "wordpiece")
    excused = LEFT_TO_LONG_PASSES if batches < 10_000 else ()
    assert [name for name in tally.missed if not name.startswith(excused)] == []


@each_effort
def test_backend_against_the_reference(target, tmp_path, seed, batches):
    assert_clean(target, tmp_path, seed, batches)


@each_effort
def test_reference_against_tokenizers(use_target, tmp_path, seed, batches):
    assert_clean(use_target("reference"), tmp_path, seed, batches)


def assert_clean_with_bpe(target, folder, seed, batches):
    """Its short pass is too short to reach any given class, but must reach most."""
    if "bpe" not in target.models:
        pytest.skip(f"{target.name} does not run bpe")
    tally = clean_tally(target, folder, seed, batches, "bpe")
    assert len(tally.missed) <= (len(tally.wanted) // 3 if batches < 10_000 else 0), tally.missed


@each_bpe_effort
def test_bpe_backend_against_the_reference(target, tmp_path, seed, batches):
    assert_clean_with_bpe(target, tmp_path, seed, batches)


@each_bpe_effort
def test_bpe_reference_against_its_judges(use_target, tmp_path, seed, batches):
    assert_clean_with_bpe(use_target("reference"), tmp_path, seed, batches)


@each_effort
def test_parsers(tmp_path, seed, batches):
    assert_clean(PARSERS, tmp_path, seed, batches)

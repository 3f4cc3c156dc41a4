"""Any saved case that is dropped into cases/ becomes a test."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings

from warppiece.harness.fuzz.case import Batch, Case, FileCase
from warppiece.harness.fuzz.checker import PARSERS, REFERENCE, Checker
from warppiece.harness.fuzz.models.wordpiece.spec import VocabularySpec
from warppiece.harness.fuzz.models.wordpiece.strategies import lexicons
from warppiece.harness.fuzz.saved import load_case, save_case
from warppiece.harness.fuzz.strategies import cases, file_cases

SAVED = {path.stem: load_case(path) for path in sorted(Path(__file__).parent.glob("cases/*.json"))}


@pytest.mark.parametrize("name", [name for name, case in SAVED.items() if isinstance(case, Case)])
def test_on_each_backend(target, name):
    assert Checker().check(SAVED[name], target).failure is None


@pytest.mark.parametrize("name", SAVED)
def test_on_the_reference_or_the_parsers(name):
    target = PARSERS if isinstance(SAVED[name], FileCase) else REFERENCE
    assert Checker().check(SAVED[name], target).failure is None


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(cases(lexicons) | file_cases)
def test_a_case_is_read_back_as_it_was(tmp_path_factory, case):
    assert load_case(save_case(case, tmp_path_factory.getbasetemp() / "saved", {})) == case


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "other"}, "its format is not"),
        ({"version": 2}, "it has version 2"),
        ({"batch": {"count": "3"}}, "expected int, not '3'"),
        ({"batch": {"count": 3}}, "0 rows cannot be repeated"),
        ({"batch": {"colour": 3}}, "'colour' is missing or unknown"),
        ({"vocabulary": {"storage": "tape"}}, "'tape' is not a valid Storage"),
        ({"files": {"../vocab.txt": ""}}, "must not be a path"),
    ],
)
def test_a_damaged_case_is_refused_by_name(tmp_path, change, cause):
    path = save_case(Case(VocabularySpec(), Batch()), tmp_path, {})
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=f"{path.name} is not a saved case: .*{cause}"):
        load_case(path)

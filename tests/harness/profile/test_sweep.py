"""How tuning constants are declared."""

import pytest

from tests.implementations.support import tables_of
from warppiece.harness.languages import LANGUAGES
from warppiece.harness.profile import sweep
from warppiece.implementations.models import MODELS
from warppiece.implementations.sources import IMPLEMENTATIONS


def edited(tmp_path, source, model="bpe"):
    (path := tmp_path / "kernel.py").write_text(source)
    return [
        (trial.constant, trial.usual, trial.patch.apply(source))
        for trial in sweep.declared_in(path, model)
    ]


@pytest.mark.parametrize(
    ("line", "name", "usual", "value"),
    [
        ("_LANES = {}  # sweep: 16", "LANES", "8", "16"),
        ("    lanes: int = {}  # sweep: 16", "lanes", "8", "16"),
        ("LANES = tl.constexpr({})  # sweep (bpe): 16", "LANES", "8", "16"),
        ("constexpr u32 LANES = SPANS ? 8 : {};  // sweep: 16", "LANES", "8", "16"),
        ("#define LANES_32 {}  // sweep: 16", "LANES_32", "8", "16"),
        ("PTX = {}  # sweep: False", "PTX", "True", "False"),
    ],
)
def test_a_value_takes_the_place_of_the_last(tmp_path, line, name, usual, value):
    assert edited(tmp_path, line.format(usual)) == [(name, usual, line.format(value))]


def test_a_line_that_ends_another_is_edited_alone(tmp_path):
    source = "BPE_LANES = 8  # sweep: 4\nLANES = {}  # sweep: 4\n"
    assert edited(tmp_path, source.format(8))[1] == ("LANES", "8", source.format(4))


def test_another_model_s_constant_is_passed_over(tmp_path):
    assert edited(tmp_path, "LANES = 8  # sweep (bpe): 4", "wordpiece") == []


@pytest.mark.parametrize("line", ["# sweep: 4", "A = B  # sweep: 4", "A = 1  # sweep: 2 3"])
def test_a_bad_declaration_is_refused_by_its_line(tmp_path, line):
    with pytest.raises(ValueError, match=r"kernel\.py, line 2: write a sweep as"):
        edited(tmp_path, f"\n{line}\n")


def test_every_declaration_fits_its_file():
    files = [path for path in IMPLEMENTATIONS.rglob("*") if path.suffix in (".py", ".cu", ".cuh")]
    found = [x for path in files for model in MODELS for x in sweep.declared_in(path, model)]
    assert found
    for trial in found:
        assert trial.patch.apply(trial.patch.original()) != trial.patch.original()


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_backend_has_its_own_constants_and_no_other_model_s(language):
    files = {trial.patch.file for trial in sweep.trials(language, tables_of("uncased"))}
    assert files
    assert all(f"/{language}/" in file and "/bpe/" not in file for file in files)

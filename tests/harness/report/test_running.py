"""`pytest --benchmark` itself, in a process of its own and on generated text."""

import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT
from warppiece._cli import main
from warppiece.harness.timing.contenders import current_sources
from warppiece.harness.timing.record import FAILED, GENERATED_TEXT, OK, SKIPPED, WRONG, Record

PLUGINS = ("Wrong", "Raising", "Dying", "Good", "Interrupted")


def run(folder, *arguments, **variables):
    # pytest-benchmark times nothing if it takes itself for a worker of xdist.
    environment = {name: value for name, value in os.environ.items() if "XDIST" not in name}
    environment |= {"PYTHONPATH": str(folder), "WARPPIECE_DATA": "", **variables}
    command = [sys.executable, "-m", "pytest", "--benchmark", "--quick", f"--records={folder}"]
    command += ["-p", "no:cacheprovider", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    paths = list(folder.glob("*.json"))
    return done, Record.load(paths[0]) if paths else None


def test_no_way_of_ending_loses_a_result(tmp_path):
    package = tmp_path / "plugins-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: plugins\nVersion: 1\n")
    entries = [
        f"plug{i} = tests.harness.report.misbehaving:{name}" for i, name in enumerate(PLUGINS)
    ]
    (package / "entry_points.txt").write_text("\n".join(["[warppiece.backends]", *entries]))
    chosen = ("-k", "row_counts and plug and 63")

    done, record = run(tmp_path, *chosen)
    assert (done.returncode, record.text) == (9, GENERATED_TEXT), done.stdout + done.stderr
    before = list(record.rows.values())
    assert [(row.status, row.reason.partition(" is ")[0], row.rounds) for row in before] == [
        (WRONG, "id 62", 0),
        (FAILED, "OSError: cannot open kernel.bin", 0),
        (FAILED, "the process ended during this benchmark", 0),
    ]

    done, record = run(tmp_path, *chosen, "--resume")
    assert done.returncode == pytest.ExitCode.INTERRUPTED
    *kept, added = record.rows.values()
    assert kept == before
    assert (added.contender, added.status, added.rows) == ("plug3", OK, 63)


def test_a_backend_that_cannot_be_imported_is_refused(tmp_path):
    done, record = run(tmp_path, "--backend=gone:Kernel")
    assert (done.returncode, record) == (pytest.ExitCode.USAGE_ERROR, None)
    assert "No module named 'gone'" in done.stderr


@pytest.mark.parametrize("paths", [[], ["tests/benchmarks/test_shapes.py"]], ids=["all", "a file"])
def test_a_backend_that_is_not_registered_is_timed_by_its_class(tmp_path, paths):
    name = "tests.harness.report.misbehaving:Good"
    done, record = run(tmp_path, f"--backend={name}", *paths, "-k", "row_counts and Good and 63")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [(row.contender, row.status) for row in record.rows.values()] == [(name, OK)]
    assert record.file_name.endswith("-generated-text-tiny-inputs.json")


def test_generated_text_is_used_when_asked_for_though_there_is_real_text(tmp_path):
    chosen = ("--generated", "-k", "test_row_counts and cpu and 63")
    done, record = run(tmp_path, *chosen, WARPPIECE_DATA=str(tmp_path))
    assert (done.returncode, record.text) == (0, GENERATED_TEXT), done.stdout + done.stderr


def test_a_benchmark_that_was_not_timed_has_no_figure(tmp_path):
    chosen = ("-k", "test_row_counts and cpu and 63")
    done, record = run(tmp_path, *chosen, PYTEST_XDIST_WORKER="0", PYTEST_XDIST_WORKER_COUNT="1")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [row.status for row in record.rows.values()] == [SKIPPED]


def test_bpe_is_timed_alone_and_what_is_missing_is_a_skip(tmp_path):
    chosen = "bpe_first_pass and code and (gpt2 or qwen) and (cpu or tiktoken or tokenizers)"
    done, record = run(tmp_path, "-k", chosen, WARPPIECE_TOKENIZERS_1="")
    assert done.returncode == 0, done.stdout + done.stderr
    timed = {row.contender: row for row in record.rows.values() if row.status == OK}
    assert (list(timed), len(record.rows)) == (["cpu", "tiktoken", "tokenizers"], 8)
    assert (timed["cpu"].model, timed["cpu"].source) == ("bpe", current_sources()["cpu/bpe"])
    assert all(row.reason for row in record.rows.values() if row.status == SKIPPED)


@pytest.mark.slow
def test_every_benchmark_runs_and_is_reported(tmp_path):
    done, record = run(tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {row.status for row in record.rows.values()} == {OK, SKIPPED}
    assert main(["report", "--records", str(tmp_path), "-o", str(tmp_path)]) == 0
    assert "were generated" in (tmp_path / "report.md").read_text("utf-8")


@pytest.mark.slow
def test_a_folder_without_the_texts_is_refused(tmp_path):
    done, record = run(tmp_path, f"--data={tmp_path}")
    assert (done.returncode, record) == (pytest.ExitCode.USAGE_ERROR, None)
    assert "english.txt is missing" in done.stdout + done.stderr

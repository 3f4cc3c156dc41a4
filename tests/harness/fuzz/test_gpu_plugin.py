import json

import pytest

from tests.gpu_plugin import WITH_SPANS
from warppiece._cli import main


@pytest.fixture
def fuzz(use_target, tmp_path, capsys):
    def run(name, batches):
        use_target(name)
        options = ["--backend", name, "--batches", batches, "--workers", 1, "--max-rows", 300]
        options += ["--findings", tmp_path, "--record", tmp_path / "r.json"]
        status = main(["fuzz", *map(str, options)])
        (tally,) = json.loads((tmp_path / "r.json").read_text())["backends"]
        return status, tally, capsys.readouterr().out

    return run


def test_what_a_kernel_declines_is_counted_apart(fuzz, gpu_plugin):
    status, tally, output = fuzz(gpu_plugin(), 100)
    assert status == 0, output
    assert set(tally["cases_skipped"]) == {
        "it has no spans",
        "the first kernel takes no cuDF hash file",
    }
    assert {"output: spans", "call: offsets"} <= set(tally["classes_missed"])
    assert 0 < tally["slow_rows"] < tally["counted_rows"]
    assert "cases skipped: it has no spans" in output and "left to the cpu backend" in output


@pytest.mark.slow
def test_a_kernel_with_spans_is_given_every_call(fuzz, gpu_plugin):
    status, tally, output = fuzz(gpu_plugin(**WITH_SPANS), 500)
    assert status == 0, output
    assert {"output: spans", "call: offsets"} <= set(tally["classes_hit"])


@pytest.mark.slow
def test_spans_that_are_promised_and_not_written_are_found(fuzz, gpu_plugin):
    status, _, output = fuzz(gpu_plugin(host=WITH_SPANS["host"]), 60)
    assert status == 1
    assert "FINDING" in output

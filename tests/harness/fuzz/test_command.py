import json
import shlex
import signal
import subprocess
import sys

import pytest

from tests.tiny import ROOT, run_python
from warppiece._cli import main
from warppiece.harness import machine
from warppiece.harness.fuzz import campaign
from warppiece.harness.machine import source_key
from warppiece.harness.mutants import MUTANTS
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.cupy.backend import CupyBackend
from warppiece.implementations.reference.backend import ReferenceBackend

WRONG = "tests.harness.fuzz.faulty:WrongLastId"
EXAMPLE = ROOT / "examples" / "plugin"


@pytest.fixture
def fuzz(tmp_path, capsys):
    def run(*arguments):
        usual = ["--findings", tmp_path, "--workers", 1, "--max-rows", 2000]
        status = main(["fuzz", *map(str, [*usual, *arguments])])
        return status, "".join(capsys.readouterr())

    return run


def replay_arguments(output):
    (line,) = (line for line in output.splitlines() if "replay: " in line)
    return shlex.split(line.partition("python -m warppiece fuzz")[2])


def test_the_record_says_what_ran(fuzz, target, tmp_path):
    path = tmp_path / "reports" / "fuzz.json"
    status, output = fuzz(
        *("--backend", target.spec, "--backend", "parsers", "--workers", 2),
        *("--model", "wordpiece", "--batches", 100, "--seed", 3, "--record", path),
    )
    assert status == 0, output
    record = json.loads(path.read_text())
    assert (record["format"], record["version"]) == ("warppiece-fuzz-campaign", 2)
    assert (record["seed"], record["complete"], record["findings"]) == (3, True, [])
    backend, parsers = record["backends"]
    assert (backend["backend"], backend["mode"]) == (target.name, target.mode)
    assert backend["cases"] >= backend["distinct_cases"] >= 100
    assert min(backend["bytes"], backend["vocabulary_seeds"], parsers["cases"]) > 0
    assert backend["classes_hit"] and backend["classes_missed"]
    assert (record["machine"]["gpu"] is not None) == (target.mode == "gpu")
    assert list(record["machine"]["sources"]) == [source_key(target.name, m) for m in target.models]


def test_each_model_that_a_target_runs_has_its_own_entry_and_hash(fuzz, tmp_path):
    plugin, path = "tests.harness.fuzz.faulty:Spoiled", tmp_path / "r.json"
    arguments = ("--backend", "reference", "--backend", plugin, "--batches", 5, "--record", path)
    assert fuzz(*arguments)[0] == 0
    record = json.loads(path.read_text())
    assert [
        (each["backend"], each["model"], each["cases"] >= 5) for each in record["backends"]
    ] == [
        ("reference", "wordpiece", True),
        ("reference", "bpe", True),
        (plugin, "wordpiece", True),
    ]
    sources = record["machine"]["sources"]
    assert sources["reference/bpe"] == machine.source_hash(ReferenceBackend, "bpe")
    assert sources["reference/bpe"] != sources["reference"]


def test_a_finding_fails_the_command_and_its_replay(fuzz, tmp_path):
    status, output = fuzz("--backend", WRONG, "--batches", 20, "--record", tmp_path / "r.json")
    assert status == 1
    (finding,) = json.loads((tmp_path / "r.json").read_text())["findings"]
    assert (finding["fault"], finding["backend"]) == ("mismatch", WRONG)
    assert fuzz(*replay_arguments(output))[0] == 1
    assert fuzz("--replay", tmp_path / finding["file"], "--backend", "reference")[0] == 0


def test_a_mutant_fails_the_command_and_its_replay(fuzz, use_target):
    use_target("cupy", emulate=True)
    status, output = fuzz("--mutant", "rows-multiple-of-64", "--emulate")
    assert status == 1
    *plain, option, _ = arguments = replay_arguments(output)
    assert option == "--mutant"
    assert (fuzz(*arguments)[0], fuzz(*plain)[0]) == (1, 0)


@pytest.mark.parametrize(("batches", "status", "verdict"), [(400, 0, "caught"), (1, 1, "MISSED")])
def test_all_mutants_passes_only_if_each_is_caught(
    fuzz, use_target, monkeypatch, tmp_path, batches, status, verdict
):
    use_target("cupy", emulate=True)
    name, path = "rows-multiple-of-64", tmp_path / "r.json"
    monkeypatch.setattr("warppiece.harness.mutants.catalogue.MUTANTS", {name: MUTANTS[name]})
    assert fuzz("--all-mutants", "--emulate", "--batches", batches, "--record", path)[0] == status
    (entry,) = json.loads(path.read_text())["mutants"]
    assert (entry["name"], entry["mode"], entry["verdict"]) == (name, "emulated", verdict)


def test_a_terminated_campaign_leaves_its_record(tmp_path):
    options = ["--backend", WRONG, "--seconds", "600", "--workers", "1", "--max-rows", "99"]
    options += ["--findings", tmp_path, "--record", tmp_path / "r.json"]
    command = [sys.executable, "-m", "warppiece", "fuzz", *options]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        first_line = process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert first_line.startswith("FINDING")
    assert process.returncode == 130
    record = json.loads((tmp_path / "r.json").read_text())
    assert (record["complete"], len(record["findings"])) == (False, 1)


def test_the_example_backend_is_fuzzed_by_its_entry_point(tmp_path):
    installed = tmp_path / "example-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: example\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(
        "[warppiece.backends]\nregex = regex_backend:RegexBackend\n"
    )
    done = run_python(
        *("-m", "warppiece", "fuzz", "--backend", "regex", "--batches", 400, "--workers", 1),
        *("--max-rows", 2000, "--findings", tmp_path),
        env={"PYTHONPATH": f"{tmp_path}:{EXAMPLE}"},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "regex: on the host" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--mutant", "none"], "there is no mutant 'none'"),
        (["--backend", "none"], "there is no backend 'none'"),
        (["--backend", "tests.plugins:NoGpu"], "no GPU was found"),
        (["--backend", "reference", "--mutant", "empty-bin"], "not planted in reference"),
        (["--all-mutants", "--mutant", "empty-bin"], "cannot be given with"),
        (["--model", "none"], "there is no model 'none'"),
        (["--model", "bpe", "--backend", "tests.plugins:Lengths"], "it does not run bpe"),
        (["--model", "bpe", "--mutant", "empty-bin"], "not planted in bpe"),
        (["--model", "bpe", "--replay", "any.json"], "names its own model"),
        (["--replay", "gone.json"], "cannot read gone.json"),
        (["--record", "."], "is a folder"),
    ],
)
def test_bad_usage_is_one_line(fuzz, arguments, cause):
    status, output = fuzz(*arguments)
    assert (status, output.count("\n")) == (2, 1)
    assert cause in output


def test_a_campaign_that_ran_nothing_does_not_pass(fuzz):
    status, output = fuzz("--backend", "reference", "--seconds", 0)
    assert status == 1
    assert "before any case" in output


def test_missing_packages_name_the_extra(fuzz, monkeypatch):
    monkeypatch.setattr(campaign, "find_spec", lambda _: None)
    for backend, package in (("parsers", "Hypothesis"), ("reference", "tokenizers")):
        status, output = fuzz("--backend", backend)
        assert status == 2
        assert package in output and "`fuzz` extra" in output


def test_the_source_hash_follows_the_kernels(monkeypatch):
    cpu, cupy = map(machine.source_hash, (CpuBackend, CupyBackend))
    read = machine.Path.read_bytes
    monkeypatch.setattr(
        machine.Path, "read_bytes", lambda p: read(p) + b" " * (p.name == "plan.cu")
    )
    assert machine.source_hash(CpuBackend) == cpu
    assert machine.source_hash(CupyBackend) != cupy

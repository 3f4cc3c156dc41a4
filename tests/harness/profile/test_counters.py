"""Reading what `ncu` prints, and going on without it."""

import csv
import io
import sys

import pytest

from warppiece.harness.profile import counters, disassembly, profiler
from warppiece.harness.profile.measuring import Job, Outcome
from warppiece.harness.profile.record import KernelProfile, Profile

ENTRY = 0x7FF17525D200


def printed(*launches):
    """In the form of version 2026.1's raw page."""
    names = ["ID", "Kernel Name", *{name: None for _, cells in launches for name in cells}]
    writer = csv.DictWriter(table := io.StringIO(), names, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerow({})
    for number, (kernel, cells) in enumerate(launches):
        writer.writerow({"ID": number, "Kernel Name": kernel} | cells)
    return f"==PROF== Connected to process 1\n{table.getvalue()}"


def cells(samples):
    seen = "; ".join(f"{ENTRY + offset}: {count}" for offset, count in samples.items())
    return {
        counters.COUNTERS["issue"].metric: "71.25",
        counters.COUNTERS["instructions"].metric: "1,500",
        counters.COUNTERS["alu"].metric: "n/a",
        "smsp__average_warp_latency_per_inst_issued.ratio": "10",
        "smsp__average_warps_issue_stalled_wait_per_issue_active.ratio": "2",
        "smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio": "4",
        "smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio": "0",
        "launch__function_pcs": f"{ENTRY} (0: {ENTRY})",
        "smsp__pcsamp_sample_count": f"{sum(samples.values())} ({seen})",
    }


def test_a_launch_is_read():
    samples = dict.fromkeys(range(0, 160_000, 16), 3)  # more than the csv module's usual limit
    (launch,) = counters.read_launches(printed(("encode", cells(samples))))
    assert launch.counters == {"issue": 71.25, "instructions": 1500}
    assert list(launch.stalls.items()) == [("long_scoreboard", 0.4), ("wait", 0.2)]
    assert (launch.kernel, launch.samples) == ("encode", samples)


@pytest.fixture
def add_counters(tmp_path):
    kernel = KernelProfile("encode", seconds=1e-3)
    profile = Profile("cupy", "bpe", "v", "t", "0", bytes=1000, kernels=[kernel])
    places = {"encode": {0: ("a/merges.cuh:7", "a/words.cuh:2"), 16: ("a/words.cuh:3",)}}
    job, outcome = Job(None, [None], runs=True), Outcome([profile], places)
    return kernel, lambda: profiler._add_counters([job], [outcome], tmp_path)


@pytest.mark.parametrize("fits", [True, False])
def test_samples_are_shared_out_only_if_they_fit_the_code(add_counters, monkeypatch, fits):
    kernel, add = add_counters
    launch = "encode", cells({0: 3, 16 if fits else 32: 1})
    monkeypatch.setattr(
        counters, "count", lambda *_, samples: [counters.read_launches(printed(launch)) * 2]
    )
    assert add() == ([] if fits else ["`ncu` gave no samples that fit the code of cupy."])
    assert kernel.counters == {"issue": 71.25, "instructions": 3}
    assert kernel.files == ({"a/words.cuh": 1, "a/merges.cuh": 0.75} if fits else {})
    assert kernel.lines == ({"a/merges.cuh:7": 0.75, "a/words.cuh:3": 0.25} if fits else {})


def test_counters_are_kept_where_sampling_is_refused(add_counters, monkeypatch):
    def count(*_, samples):
        if samples:
            raise counters.NoCountersError("`ncu` says: Failed to find metric.")
        return [counters.read_launches(printed(("encode", cells({}))))]

    kernel, add = add_counters
    monkeypatch.setattr(counters, "count", count)
    assert add() == ["There are no samples by line: `ncu` says: Failed to find metric."]
    assert (kernel.counters["issue"], kernel.files) == (71.25, {})


def test_without_ncu_the_rest_is_kept(add_counters, monkeypatch):
    kernel, add = add_counters
    monkeypatch.setattr(counters, "find_tool", lambda name: None)
    assert add() == ["There are no counters: Nsight Compute's `ncu` is not on the path."]
    assert kernel == KernelProfile("encode", seconds=1e-3)


@pytest.mark.parametrize(
    ("error", "said"),
    [
        ("ERR_NVGPUCTRPERM - The user does not have permission", "only administrators"),
        ("Failed to initialize the profiler: LibraryNotLoaded.", "says: Failed to initialize"),
    ],
)
def test_a_refusal_is_told_and_the_clocks_are_left_alone(
    add_counters, monkeypatch, tmp_path, error, said
):
    (ncu := tmp_path / "ncu").write_text(
        f"#!{sys.executable}\n"
        "import pathlib, sys\n"
        "given = dict(zip(sys.argv, sys.argv[1:]))\n"
        "assert given['--clock-control'] == 'none'\n"
        f"pathlib.Path(given['--log-file']).write_text('==ERROR== {error}')\n"
        "sys.exit(1)\n"
    )
    ncu.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert disassembly.find_tool("ncu") == str(ncu)
    (note,) = add_counters[1]()
    assert note.startswith("There are no counters: ") and said in note

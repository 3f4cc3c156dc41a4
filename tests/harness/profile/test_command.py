"""`warppiece profile`"""

import json
import re
import shutil

import pytest

from tests.tiny import ROOT
from warppiece._cli import main
from warppiece.harness.emulators import nvrtc
from warppiece.harness.mutants import Patch
from warppiece.harness.profile import disassembly, sweep
from warppiece.harness.profile.code import Code
from warppiece.harness.profile.record import ProfileRecord
from warppiece.harness.targets import Mode, find_target


@pytest.fixture
def profile(vocab, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WARPPIECE_DATA", raising=False)
    (tmp_path / "rows.txt").write_text("the playing, a café\n\nb c\n" * 20, "utf-8")

    def profile(*arguments, status=0):
        given = ["profile", f"--model={vocab}", "--text=rows.txt", "--size=0.1", *arguments]
        assert main(given) == status, capsys.readouterr()
        return capsys.readouterr()

    return profile


@pytest.fixture
def no_gpu():
    if find_target("cupy").mode is Mode.GPU:
        pytest.skip("this machine has a GPU")


@pytest.mark.parametrize(
    ("backend", "file"),
    [
        ("cupy", "wordpiece/splitters.cuh"),
        pytest.param("numba", "wordpiece/splitters.py", marks=pytest.mark.slow),
        pytest.param("triton", "wordpiece/splitters.py", marks=pytest.mark.slow),
    ],
)
def test_machine_code_is_dumped_with_its_lines(profile, use_target, tmp_path, backend, file):
    use_target(backend, emulate=True)
    if nvrtc.unavailable_reason() or not disassembly.find_tool("nvdisasm"):
        pytest.skip("it needs NVRTC and nvdisasm")
    record = json.loads(
        profile(f"--backend={backend}", "--dump=code", "--json", "--no-counters").out
    )
    (found,) = record["profiles"]
    assert (found["vocabulary"], found["text"]) == ("vocab.txt", "rows.txt")
    assert [kernel["name"] for kernel in found["kernels"]] == ["plan", "encode", "gather"]
    assert 32 <= found["kernels"][1]["registers"] <= 128

    ptx, sass, cubin = (
        (tmp_path / "code" / f"{backend}-vocab.txt-encode.{kind}").read_bytes()
        for kind in ("ptx", "sass", "cubin")
    )
    assert b".entry encode(" in ptx and file.encode() in sass
    places = disassembly.places(Code("encode", cubin, ""))
    assert list(places) == list(range(0, 16 * len(places), 16))
    assert any(re.fullmatch(rf"{file}:\d+", chain[0]) for chain in places.values() if chain)


@pytest.mark.slow
def test_a_sweep_tells_right_from_wrong_and_broken(profile, use_target, monkeypatch):
    use_target("cupy")

    def trial(value, file, old, new):
        return sweep.Trial("X", "file", "1", value, Patch(f"implementations/{file}", {old: new}))

    python = next(
        sweep.declared_in(sweep.IMPLEMENTATIONS / "cupy/wordpiece/launch.py", "wordpiece")
    )
    wrong = trial("2", "cupy/wordpiece/output.cuh", "? id :", "? id + 1 :")
    broken = trial("3", "cupy/wordpiece/launch.py", "_BLOCK_WARPS = ", "_BLOCK_WARPS = 0 * ")
    monkeypatch.setattr(sweep, "trials", lambda *_: [python, wrong, broken])
    (found,) = json.loads(profile("--sweep", "--json", "--no-counters", status=1).out)["profiles"]
    assert found["status"] == "ok"
    assert [each["status"] for each in found["sweep"]] == ["ok", "wrong", "failed"]
    assert [each["seconds"] for each in found["sweep"][1:]] == [0, 0]
    assert found["sweep"][1]["reason"].startswith("id 0 is")


@pytest.mark.slow
def test_a_plug_in_is_swept_and_dumped(profile, use_target, monkeypatch, tmp_path):
    use_target("cupy")
    if nvrtc.unavailable_reason() or not disassembly.find_tool("nvdisasm"):
        pytest.skip("it needs NVRTC and nvdisasm")
    folder = shutil.copytree(ROOT / "examples" / "gpu_plugin", tmp_path / "plugin")
    (folder / "first_kernel.py").rename(folder / "swept_kernel.py")
    with (folder / "first_kernel.cu").open("a") as source:
        source.write("constexpr int FITS = 1;  // sweep: 0\nstatic_assert(FITS);\n")
    monkeypatch.syspath_prepend(folder)
    printed = profile("--backend=swept_kernel:FirstKernel", "--sweep", "--dump=code", "--json")
    (found,) = json.loads(printed.out)["profiles"]
    outcomes = {(each["constant"], each["status"]) for each in found["sweep"]}
    assert {("FITS", "failed"), ("block_warps", "ok")} <= outcomes
    assert "first_kernel.cu" in (tmp_path / "code/FirstKernel-vocab.txt-encode.sass").read_text()


@pytest.mark.slow
def test_on_a_gpu_every_kernel_is_timed(profile, cupy, gpu_target, tmp_path):
    printed = profile(f"--backend={gpu_target.name}", "--record=kept.json").out
    record = ProfileRecord.load(tmp_path / "kept.json")
    (found,) = record.profiles
    assert "the ids are right" in printed
    assert [kernel.name for kernel in found.kernels] == ["plan", "encode", "gather"]
    for kernel in found.kernels:
        assert kernel.seconds > 0 and kernel.registers and 0 < kernel.occupancy <= 1
        assert bool(kernel.counters) != any("no counters" in note for note in record.notes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--backend=cpu"], "cpu has no GPU kernel to profile"),
        (["--backend=cuda"], "there is no backend 'cuda'"),
        (["--text=absent"], "'absent' is neither a file nor one of english"),
        (["--text=empty.txt"], "empty.txt has no text"),
        (["--arch=hopper"], "--arch takes a name such as sm_90"),
        (["--size=0"], "--size"),
    ],
)
def test_bad_input_is_named(profile, tmp_path, arguments, message):
    (tmp_path / "empty.txt").write_text("\n\n")
    assert message in profile(*arguments, status=2).err


def test_nothing_is_recorded_without_a_gpu(profile, no_gpu, tmp_path):
    assert "a record is of a run on a GPU" in profile("--record=kept.json", status=2).err
    assert not (tmp_path / "kept.json").exists()

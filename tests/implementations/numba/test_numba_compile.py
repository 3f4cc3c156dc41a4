"""The Numba kernels through the real compiler, and their cache. It needs no GPU and no fixture."""

import os
import re
import shutil
import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from tests.implementations.hopper import H100_REGISTERS, H100_SHARED_BYTES, RESERVED_SHARED_BYTES
from warppiece.harness.languages.numba.naive import BUILD
from warppiece.harness.profile.disassembly import find_tool
from warppiece.implementations import sources
from warppiece.implementations.device import chunk
from warppiece.implementations.models.wordpiece.fields import DeviceTables, Switches
from warppiece.implementations.numba import launcher as launch
from warppiece.implementations.numba.bpe import launch as bpe
from warppiece.implementations.numba.compatibility import load_numba_cuda
from warppiece.implementations.numba.wordpiece.launch import Tuning
from warppiece.implementations.structs import layout_of

REASON = launch.why_numba_cannot_compile()
pytestmark = pytest.mark.skipif(REASON is not None, reason=str(REASON))

PLAIN = Tuning().build(Switches(False, False, False))


def assemble(build, capability="90"):
    load_numba_cuda()
    from warppiece.implementations.numba import toolchain

    return toolchain.assemble(build.kernel(), build.bounds, capability)


def figure(code, unit):
    return int(re.search(rf"(\d+) {unit}", code.log)[1])


@pytest.mark.parametrize(("hashed", "spans", "added"), list(product([False, True], repeat=3)))
def test_every_variant_compiles_for_hopper(hashed, spans, added):
    build = Tuning().build(Switches(hashed, spans, added, added))
    code = fitted_to_hopper(build, H100_SHARED_BYTES[spans])
    if build == PLAIN:
        assert figure(code, "bytes spill stores") == 0


def bpe_switches():
    """The quick ones set each switch both ways."""
    quick = {
        (False, False, False, True, False),
        (False, True, False, True, False),
        (True, True, True, False, True),
    }
    for flags in product([False, True], repeat=len(bpe.Switches._fields)):
        name = "".join(str(int(flag)) for flag in flags)
        yield pytest.param(
            bpe.Switches(*flags), id=name, marks=() if flags in quick else pytest.mark.slow
        )


@pytest.mark.parametrize("switches", list(bpe_switches()))
def test_every_bpe_variant_compiles_for_hopper(switches):
    code = fitted_to_hopper(bpe.Tuning().build(switches), H100_SHARED_BYTES[False])
    assert figure(code, "bytes spill stores") == 0


def fitted_to_hopper(build, shared_bytes):
    code = assemble(build)
    threads, blocks = build.bounds
    assert figure(code, "registers") * threads * blocks <= H100_REGISTERS
    shared = int(re.search(r"\.shared .*\[(\d+)\]", code.ptx)[1]) + RESERVED_SHARED_BYTES
    assert shared_bytes // shared == blocks, "`Tuning` is out of date"
    # Every function is inlined, every access knows its address space, and nothing is a float.
    assert not re.search(r"\.func|\.local|\.f64|\b(ld|st|atom)\.(v\d\.)?[usb]\d", code.ptx)
    return code


def test_the_kernel_takes_the_structs_that_the_host_packs():
    sizes = [8 * len(chunk.Chunk._fields), layout_of(DeviceTables).size]
    ptx = assemble(PLAIN, "75").ptx  # the oldest GPUs of CUDA 13
    found = re.findall(rf"\.param \.align 8 \.b8 {launch.ENTRY_NAME}_param_\d\[(\d+)\]", ptx)
    assert list(map(int, found)) == sizes


def test_compiling_leaves_numpy_as_it_was():
    assert assemble(BUILD).cubin.startswith(b"\x7fELF")
    assert hasattr(np, "row_stack") == (np.lib.NumpyVersion(np.__version__) < "2.5.0")


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    """Gives the cache a folder of its own, and a compiler that only counts."""
    made = []
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(launch, "_compile", lambda *key: made.append(key) or b"%d" % len(made))
    return made


def in_a_new_process(build, capability="90"):
    return launch.machine_code.__wrapped__(build, capability)


def test_the_cache_keeps_each_variant_and_gpu_apart(compilations):
    keys = [
        (PLAIN, "90"),
        (PLAIN, "80"),
        (Tuning(refill_lanes=4).build(Switches(False, False, False)), "90"),
    ]
    assert [in_a_new_process(*key) for key in keys * 2] == [b"1", b"2", b"3"] * 2
    assert compilations == keys


def test_only_the_first_run_says_that_it_is_compiling(compilations, capsys):
    for notice in ("warppiece: compiling a numba kernel for first use\n", ""):
        in_a_new_process(PLAIN)
        assert capsys.readouterr().err == notice


@pytest.mark.parametrize("file", ["numba/common/masks.py", "numba/extension.py", "models/trie.py"])
def test_a_change_to_any_source_compiles_again(compilations, monkeypatch, tmp_path, file):
    copy = shutil.copytree(sources.IMPLEMENTATIONS, tmp_path / "implementations")
    monkeypatch.setattr(sources, "IMPLEMENTATIONS", copy)
    assert in_a_new_process(PLAIN) == b"1"
    (copy / file).write_bytes((copy / file).read_bytes() + b"\n")
    assert in_a_new_process(PLAIN) == b"2"


def test_a_damaged_or_unwritable_cache_only_costs_time(compilations, tmp_path):
    in_a_new_process(PLAIN)
    (stored,) = (tmp_path / "cache").rglob("*.bin")
    stored.write_bytes(stored.read_bytes()[:-1])
    assert in_a_new_process(PLAIN) == b"2"
    shutil.rmtree(stored.parent)
    stored.parent.touch()
    assert in_a_new_process(PLAIN) == b"3"


@pytest.mark.parametrize(
    "build",
    [PLAIN, bpe.Tuning().build(bpe.Switches(False, False, False, True, False))],
    ids=["wordpiece", "bpe"],
)
def test_the_assembler_proves_that_warps_stay_together(build, tmp_path):
    """An atomic in one lane's loop, or a call, makes it check before every warp call instead."""
    if not (tool := find_tool("nvdisasm")):
        pytest.skip("nvdisasm is not installed")
    (tmp_path / "kernel").write_bytes(assemble(build).cubin)
    sass = subprocess.check_output([tool, "--print-code", tmp_path / "kernel"], text=True)
    assert "SHFL" in sass
    assert "BRA.DIV" not in sass


def compile_with_lines():
    build = bpe.TUNING.build(bpe.Switches(False, False, False, True, False))
    assert "merges.py" in assemble(build).ptx


def test_the_bpe_kernel_compiles_with_line_information():
    """In a process of its own, since this one keeps the functions that it compiled without."""
    program = f"from {__name__} import compile_with_lines; compile_with_lines()"
    environment = os.environ | {"WARPPIECE_LINE_INFO": "1"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)

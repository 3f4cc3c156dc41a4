"""The Triton kernels through the real compiler, and their launch through a stand-in for CuPy."""

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from tests.implementations.support import tables_of
from warppiece.implementations.device.chunk import Chunk
from warppiece.implementations.models.bpe.fields import Switches as BpeSwitches
from warppiece.implementations.models.wordpiece.fields import Switches
from warppiece.implementations.structs import pack_fields
from warppiece.implementations.triton import tuning
from warppiece.implementations.triton.backend import TritonBackend

triton = pytest.importorskip("triton")

from warppiece.implementations.triton.bpe import launch as bpe  # noqa: E402
from warppiece.implementations.triton.wordpiece.launch import encoding_kernel  # noqa: E402
from warppiece.implementations.triton.wordpiece.tile import SIZE  # noqa: E402

HOPPER = 90
PLAIN = Switches(hash_file=False, normalized_added_tokens=False, spans=False)


def resources(compiled):
    cubin = compiled.metadata_group[f"{compiled.name}.cubin"]
    command = [triton.knobs.nvidia.cuobjdump.path, "-res-usage", cubin]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {name: int(value) for name, value in re.findall(r"(\w+):(\d+)", listing)}


def check_for_hopper(kernel):
    compiled = kernel.compile(HOPPER)
    assert resources(compiled)["REG"] <= kernel.registers
    # Only the number of a program's next segment passes through Triton's own shared memory.
    assert compiled.metadata.shared == (0 if triton.__version__.startswith("3.9.") else 8)
    return compiled


@pytest.mark.parametrize(
    "switches",
    [
        switches if len(set(switches)) == 1 else pytest.param(switches, marks=pytest.mark.slow)
        for switches in product([False, True], repeat=3)
    ],
    ids=str,
)
def test_every_variant_compiles_for_hopper(switches):
    check_for_hopper(encoding_kernel(Switches(*switches, switches[-1])))


def test_the_common_kernel_keeps_its_tile_in_shared_memory():
    kernel = encoding_kernel(PLAIN)
    compiled = kernel.compile(HOPPER)
    assert (resources(compiled)["STACK"], kernel.scratch_bytes) == (0, 0)
    assert resources(compiled)["SHARED"] >= SIZE.value
    assert "SHFL.BFLY" not in compiled.asm["sass"]  # what `as_scalar` leaves must be dropped


def test_the_plain_setting_is_a_kernel_of_its_own_with_none_of_our_ptx():
    from warppiece.harness.languages.triton.plain import plain_module

    kernel = plain_module("wordpiece.launch").encoding_kernel(PLAIN)
    compiled = check_for_hopper(kernel)
    assert "elementwise_inline_asm" not in compiled.asm["ttir"]
    assert "ld.global.v4.b32" in compiled.asm["ptx"]
    assert kernel.scratch_bytes == SIZE.value
    assert kernel._source().hash() != encoding_kernel(PLAIN)._source().hash()


# Between them, each switch is on and off. A kernel with spans leaves out the mending of flaws.
@pytest.mark.parametrize(
    "switches",
    [
        BpeSwitches(False, True, True, False, True),
        pytest.param(BpeSwitches(True, False, False, True, False), marks=pytest.mark.slow),
    ],
    ids=["mending", "spans"],
)
def test_the_bpe_kernel_compiles_for_hopper(switches):
    compiled = check_for_hopper(bpe.encoding_kernel(switches))
    assert resources(compiled)["STACK"] <= 32  # a few values that are read once a tile


@pytest.mark.slow
def test_the_bpe_kernel_compiles_in_the_plain_setting():
    from warppiece.harness.languages.triton.plain import plain_module

    gpt2 = BpeSwitches(False, False, False, True, False)
    kernel = plain_module("bpe.launch").encoding_kernel(gpt2)
    assert "elementwise_inline_asm" not in check_for_hopper(kernel).asm["ttir"]


def test_the_naive_kernel_compiles():
    from warppiece.harness.languages.triton.naive import KERNEL

    assert resources(KERNEL.compile(HOPPER))["STACK"] == 0


def test_a_launch_passes_what_the_binary_takes(monkeypatch):
    launches = []

    def load(cubin):
        assert cubin.startswith(b"\x7fELF")

    def record(grid, block, arguments, *, shared_mem):
        launches.append((grid, block, arguments, shared_mem))

    device = SimpleNamespace(compute_capability="90", attributes={"MultiProcessorCount": 2})
    module = SimpleNamespace(load=load, get_function={"encode": record}.get)
    cupy = SimpleNamespace(cuda=SimpleNamespace(Device=lambda: device, Module=lambda: module))
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    runtime = SimpleNamespace(empty=np.empty, address=lambda array: array.ctypes.data)
    launch = TritonBackend(tables_of("uncased"), runtime)._loader().encode(runtime.address, False)
    launch(pack_fields(*range(len(Chunk._fields))), 1000)

    ((grid, block, arguments, shared_bytes),) = launches
    compiled = encoding_kernel(PLAIN).compile(HOPPER)
    declared = re.findall(r"\.param \.u(\d+) .*encode_param_\d+", compiled.asm["ptx"])
    assert [8 * np.asarray(argument).itemsize for argument in arguments] == [*map(int, declared)]
    assert arguments[: len(Chunk._fields)] == tuple(range(len(Chunk._fields)))
    assert (grid, block) == ((2 * tuning.PROGRAMS_PER_SM,), (32,))
    assert ".reqntid 32\n" in compiled.asm["ptx"]
    assert shared_bytes == compiled.metadata.shared


def test_threads_that_compile_leave_tritons_cache_where_it_was(monkeypatch):
    import triton

    def compile_slowly(_kernel, seconds):
        time.sleep(seconds)
        facts = {"global_scratch_size": 0, "profile_scratch_size": 0, "name": "", "shared": 0}
        return SimpleNamespace(metadata=SimpleNamespace(**facts), kernel=b"")

    kernel, before = encoding_kernel(Switches(False, False, False)), triton.knobs.cache.dir
    monkeypatch.setattr(type(kernel), "compile", compile_slowly)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(kernel._build, (0.1, 0.2)))
    assert triton.knobs.cache.dir == before

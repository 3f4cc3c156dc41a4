"""The kernels through the compilers of the CUDA 12 extras. `make test-lowest` installs those."""

from importlib import metadata
from itertools import product
from pathlib import Path

import pytest

from warppiece.implementations.cupy.bpe import launch as bpe
from warppiece.implementations.cupy.wordpiece.launch import source_of
from warppiece.implementations.device.cuda_source import read_source
from warppiece.implementations.device.splicer import splice_source
from warppiece.implementations.models.wordpiece.fields import Switches
from warppiece.implementations.numba.compatibility import load_numba_cuda
from warppiece.implementations.numba.wordpiece.launch import Tuning
from warppiece.implementations.sources import IMPLEMENTATIONS

VARIANTS = list(product([False, True], repeat=3))
FILES = sorted(
    path.relative_to(IMPLEMENTATIONS).as_posix() for path in IMPLEMENTATIONS.rglob("*.cu")
)


def require(package, extra):
    if not any(metadata.distributions(name=package)):
        pytest.skip(f"the `{extra}` extra is not installed")


def read(file, variant):
    if file.startswith("cupy/wordpiece/"):
        return source_of(Path(file).stem, Switches(*variant, variant[-1]))
    if file.startswith("cupy/bpe/"):
        return bpe.source_of(bpe.Switches(False, True, True, False, True))
    return splice_source() if file == "device/splice.cu" else read_source(file)


def assert_compiles(file, capability, variant):
    """With the NVRTC that CuPy finds, and the option that the backend gives it."""
    require("cupy-cuda12x", "cupy-cuda12")
    from cupy.cuda import nvrtc

    assert nvrtc.getVersion()[0] == 12
    program = nvrtc.createProgram(read(file, variant), file, [], [])
    try:
        nvrtc.compileProgram(program, [f"-arch=sm_{capability}", "--std=c++17"])
        assert nvrtc.getCUBIN(program).startswith(b"\x7fELF")
    except nvrtc.NVRTCError:
        pytest.fail(nvrtc.getProgramLog(program))
    finally:
        nvrtc.destroyProgram(program)


@pytest.mark.parametrize("capability", [70, 90])
@pytest.mark.parametrize("file", FILES)
def test_every_file_of_cuda_cpp_compiles(file, capability):
    assert_compiles(file, capability, (False, False, True))


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_every_variant_of_cuda_cpp_compiles(variant):
    assert_compiles("cupy/wordpiece/encode.cu", 80, variant)


@pytest.mark.parametrize(("capability", "switch"), [("70", False), ("90", True)])
def test_the_numba_kernel_compiles(capability, switch):
    require("nvidia-cuda-nvcc-cu12", "numba-cuda12")
    load_numba_cuda()
    from warppiece.implementations.numba import toolchain

    build = Tuning().build(Switches(*[switch] * 4))
    code = toolchain.assemble(build.kernel(), build.bounds, capability)
    assert "Cuda compilation tools, release 12." in code.ptx
    assert code.cubin.startswith(b"\x7fELF")

import pytest

from tests.harness.emulators.toys import BUGGY, CORRECT, skip_for
from warppiece.harness.emulators import nvrtc
from warppiece.harness.emulators.errors import CompileError

pytestmark = skip_for(nvrtc.unavailable_reason())


def test_a_cubin_comes_with_each_kernels_resources():
    compiled = nvrtc.compile_cubin(CORRECT)
    assert compiled.cubin.startswith(b"\x7fELF")
    assert len(compiled.kernels) == CORRECT.count("__global__")
    assert compiled.kernels["fresh_shared_memory"].shared_bytes == 256
    assert compiled.kernels["atomics"].shared_bytes == 0
    assert all(kernel.registers > 0 for kernel in compiled.kernels.values())
    assert all(kernel.spill_store_bytes == 0 for kernel in compiled.kernels.values())


def test_the_report_survives_compiling_the_same_source_again():
    assert nvrtc.compile_cubin(BUGGY).kernels == nvrtc.compile_cubin(BUGGY).kernels != {}


def test_spills_are_reported():
    compiled = nvrtc.compile_cubin(CORRECT, options=["--maxrregcount=24"])
    crowded = compiled.kernels["many_live_values"]
    assert min(crowded.stack_bytes, crowded.spill_store_bytes, crowded.spill_load_bytes) > 0


def test_a_compile_error_names_its_line():
    with pytest.raises(CompileError, match=r"kernel\.cu\(\d+\).*warp_sum"):
        nvrtc.compile_cubin(CORRECT.replace("= warp_scan", "= warp_sum"))


def test_an_unknown_architecture_is_an_error():
    with pytest.raises(CompileError, match="arch"):
        nvrtc.compile_cubin(CORRECT, arch="sm_1")

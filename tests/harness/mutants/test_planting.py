import pytest

from tests.tiny import run_python
from warppiece.harness.mutants import MUTANTS, Patch, patched_cuda
from warppiece.harness.mutants.planting import PlantingError
from warppiece.implementations.device.cuda_source import read_source

PLAN = "implementations/device/plan.cu"


def first_mutant(backend, model):
    return next(n for n, each in MUTANTS.items() if (each.backend, each.model) == (backend, model))


@pytest.mark.parametrize("backend", ["cpu", "numba", "triton"])
def test_a_planted_kernel_is_cached_under_a_name_of_its_own(use_target, backend):
    use_target(backend, emulate=True)

    def cache_name(*mutants):
        done = run_python("-m", "tests.harness.mutants.cache_name", backend, *mutants)
        assert done.returncode == 0, done.stderr
        return done.stdout

    real = cache_name()
    assert cache_name(first_mutant(backend, "wordpiece")) != real
    # Afterwards, so that it would also show bytecode that the planted module left behind.
    assert cache_name(first_mutant("cpu", "bpe")) == real


def test_cuda_is_patched_in_several_files_and_put_back():
    real = read_source("device/plan.cu")
    patches = [
        Patch(PLAN, {"int BATCH = 8": "int BATCH = 4"}),
        Patch(PLAN, {"int BATCH = 4": "int BATCH = 2"}),
        Patch("implementations/device/warp.cuh", {"int WARP = 32": "int WARP = 64"}),
    ]
    with patched_cuda(*patches):
        patched = read_source("device/plan.cu")
    assert patched == real.replace("BATCH = 8", "BATCH = 2").replace("WARP = 32", "WARP = 64")
    assert read_source("device/plan.cu") == real != patched


def test_python_cannot_be_patched_for_a_while():
    patch = Patch("implementations/device/chunk.py", {})
    with pytest.raises(PlantingError, match="cannot be put back"), patched_cuda(patch):
        pass


def test_a_constant_that_others_have_read_is_refused():
    patch = "Patch('implementations/device/chunk.py', {'SEGMENTS = 256': 'SEGMENTS = 8'})"
    done = run_python("-c", f"from warppiece.harness.mutants import *; plant({patch})")
    assert "may have read GROUP_SEGMENTS already" in done.stderr

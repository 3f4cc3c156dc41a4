import pytest

from warppiece.harness.targets import Mode
from warppiece.implementations.registry import backend_class, backend_names


@pytest.fixture(params=[name for name in backend_names() if backend_class(name).on_device])
def gpu_target(request, use_target):
    """Each GPU backend, emulated if need be."""
    return use_target(request.param)


@pytest.fixture
def cupy(gpu_target):
    """CuPy, for tests that mean nothing without a real GPU."""
    if gpu_target.mode is not Mode.GPU:
        pytest.skip(f"needs a real GPU: {gpu_target.reason}")
    import cupy

    yield cupy
    cupy.get_default_memory_pool().free_all_blocks()

import pytest

from warppiece.implementations.registry import backend_names


@pytest.fixture(params=[*(name for name in backend_names() if name != "reference"), "numba-llvm"])
def wide_target(request, use_target):
    """`target`, and also Numba's emulator, which is quick enough once it has compiled."""
    is_llvm = request.param == "numba-llvm"
    return use_target("numba", emulate=True) if is_llvm else use_target(request.param)

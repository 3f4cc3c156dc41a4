"""The types, shapes and places of the results."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from tests.cudf.support import CLS, KEYS, SEP, expected_windows, lists, spelled
from warppiece import subword_tokenize
from warppiece.harness.targets import Mode
from warppiece.implementations.arrays import is_on_device
from warppiece.implementations.device.probe import why_cupy_cannot_run

ROWS = [[1, 2, 3, 4, 5, 6], [], [7]]


@pytest.fixture(params=["truncated", "windows", "no rows"])
def call(request, tokenizer):
    """Takes `return_tensors`, and gives the three tensors and the lists that they should equal."""

    def tokenize(kind):
        rows = [] if request.param == "no rows" else ROWS
        if request.param == "windows":
            with pytest.warns(UserWarning, match="overflowing tokens"):
                result = tokenizer(spelled(rows), 5, 0, False, stride=2, return_tensors=kind)
            expected = expected_windows(rows, 5, 3)
        else:
            result = tokenizer(spelled(rows), 5, 0, truncation=True, return_tensors=kind)
            expected = expected_windows(rows, 5, 5, True, (CLS, SEP))
        assert type(result) is dict
        assert tuple(result) == KEYS
        shapes = [tuple(tensor.shape) for tensor in result.values()]
        assert shapes == [(len(expected[0]), width) for width in (5, 5, 3)]
        return list(result.values()), expected

    return tokenize


def assert_uint32(arrays, expected, on_device):
    assert lists(arrays) == expected
    for array in arrays:
        assert (array.dtype, is_on_device(array)) == (np.uint32, on_device)
        assert array.flags.c_contiguous


def test_arrays_stay_where_the_backend_made_them(call, target):
    assert_uint32(*call(None), on_device=target.mode is Mode.GPU)


def test_numpy(call):
    assert_uint32(*call("np"), on_device=False)


def test_cupy_from_any_backend_or_the_reason_why_not(call):
    if why_cupy_cannot_run():
        with pytest.raises(RuntimeError, match=r"return_tensors='cp' needs .* pass 'np'"):
            call("cp")
    else:
        assert_uint32(*call("cp"), on_device=True)


def test_torch(call, target):
    torch = pytest.importorskip("torch")
    tensors, expected = call("pt")
    assert [tensor.tolist() for tensor in tensors] == expected
    for tensor in tensors:
        assert (tensor.dtype, tensor.is_cuda) == (torch.int32, target.mode is Mode.GPU)


def test_a_stand_in_for_tensorflow(call, target, monkeypatch):
    """TensorFlow is too large to be a test dependency. It takes a capsule, and needs alignment."""
    on_device = target.mode is Mode.GPU

    def from_dlpack(capsule):
        assert type(capsule).__name__ == "PyCapsule"
        device = (2, sys.modules["cupy"].cuda.Device().id) if on_device else (1, 0)
        holder = SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: device)
        return (sys.modules["cupy"] if on_device else np).from_dlpack(holder)

    dlpack = SimpleNamespace(from_dlpack=from_dlpack)
    tensorflow = SimpleNamespace(experimental=SimpleNamespace(dlpack=dlpack))
    monkeypatch.setitem(sys.modules, "tensorflow", tensorflow)
    tensors, expected = call("tf")
    assert lists(tensors) == expected
    for tensor in tensors:
        assert tensor.dtype == np.int32
        assert not tensor.size or (tensor.data.ptr if on_device else tensor.ctypes.data) % 64 == 0


def test_without_tensorflow(load, hash_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(ImportError, match="install TensorFlow"):
        load(hash_file, backend="reference")(["1"], 4, 1, truncation=True, return_tensors="tf")


def test_torch_on_a_stream_of_its_own(call, target):
    torch = pytest.importorskip("torch")
    if target.mode is not Mode.GPU:
        pytest.skip("streams need a GPU")
    with torch.cuda.stream(torch.cuda.Stream()):
        tensors, expected = call("pt")
        assert [tensor.tolist() for tensor in tensors] == expected


@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize("rows", [ROWS, []])
def test_the_function_gives_flat_arrays(rows, truncate, hash_file, target):
    result = subword_tokenize(spelled(rows), hash_file, 5, 3, True, truncate, backend=target.spec)
    assert type(result) is tuple
    tables = expected_windows(rows, 5, 3, truncate)
    expected = [[value for row in table for value in row] for table in tables]
    assert_uint32(result, expected, on_device=target.mode is Mode.GPU)

"""The naive kernels in CUDA C++ and Numba: on a GPU if there is one, and otherwise emulated."""

from functools import cache
from types import FunctionType, SimpleNamespace

import numba
import numpy as np
import pytest

from tests.implementations.bad_text import INVALID
from tests.implementations.support import (
    CORPORA,
    MODELS,
    SHAPES,
    assert_same,
    corpus_rows,
    hugging_face,
    tables_of,
)
from warppiece import Tokenizer
from warppiece.harness.emulators import nvrtc
from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.harness.languages.cupy.naive import NaiveCupyBackend
from warppiece.harness.languages.naive import cuda_source
from warppiece.harness.languages.numba.naive import NaiveDialectBackend, NaiveNumbaBackend
from warppiece.harness.targets import Mode
from warppiece.harness.workloads import as_text
from warppiece.implementations.numba.compatibility import load_numba_cuda
from warppiece.implementations.numba.launcher import why_numba_cannot_compile
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.text import text_from_bytes


class Emulated:
    on_device = False

    def __init__(self, tables):
        super().__init__(tables, EmulatedRuntime())

    @classmethod
    def unavailable_reason(cls):
        return None


class EmulatedCupy(Emulated, NaiveCupyBackend):
    pass


class EmulatedNumba(Emulated, NaiveNumbaBackend):
    def _for_numba(self, array):
        return array

    def _launch(self, tables, data, offsets, staged, ends):
        run_on_the_cpu()(len(offsets) + 1, tables, data, offsets, staged, ends)


@cache
def run_on_the_cpu():
    """The ordinary kernel through Numba's CPU target, with the same types and checked bounds."""
    from warppiece.harness.languages.numba import naive_kernel

    scope = dict(vars(naive_kernel))
    for name, value in vars(naive_kernel).items():
        if hasattr(value, "py_func"):
            scope[name] = numba.njit(FunctionType(value.py_func.__code__, scope), boundscheck=True)

    def run(threads, *arguments):
        for thread in range(threads):
            scope["cuda"] = SimpleNamespace(grid=lambda _, thread=thread: thread)
            scope["encode_rows"].py_func(*arguments)

    return run


class EmulatedDialect(Emulated, NaiveDialectBackend):
    def _load(self, build):
        load_numba_cuda()
        from warppiece.harness.languages.numba.compiled import load_kernel

        return load_kernel(build, self._runtime)


CLASSES = {
    "cupy": (NaiveCupyBackend, EmulatedCupy),
    "numba": (NaiveNumbaBackend, EmulatedNumba),
    "numba-dialect": (NaiveDialectBackend, EmulatedDialect),
}


@pytest.fixture(params=CLASSES)
def naive(request, use_target):
    real, emulated = CLASSES[request.param]
    target = use_target(
        request.param.partition("-")[0], emulate=real.unavailable_reason() is not None
    )
    return real if target.mode is Mode.GPU else emulated


@pytest.mark.parametrize("vocabulary", ["uncased", "cased"])
def test_awkward_shapes(naive, vocabulary):
    backend, reference = naive(tables_of(vocabulary)), ReferenceBackend(tables_of(vocabulary))
    for rows in [*SHAPES.values(), ["the", "a\u302e\u1b44 b"]]:
        assert_same(backend.encode(as_text(rows)), reference.encode(as_text(rows)))


def test_corpora(naive, shared):
    spec = f"{naive.__module__}:{naive.__name__}"
    ours = Tokenizer.from_pretrained(shared / "data" / MODELS[0], backend=spec)
    for corpus in CORPORA:
        rows = corpus_rows(shared, corpus)[:: 1 if naive.on_device else 100]
        assert_same(ours.encode_ragged(rows), hugging_face(shared, MODELS[0], rows))


def test_it_refuses_what_it_cannot_do(naive):
    for vocabulary in ("added", "hash file"):
        with pytest.raises(NotImplementedError, match="takes no hash file"):
            naive(tables_of(vocabulary))
    backend = naive(tables_of("uncased"))
    with pytest.raises(NotImplementedError, match="gives no spans"):
        backend.encode(as_text(["a"]), spans=True)
    with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
        backend.encode(text_from_bytes([b"ok", b"caf\xc3", b"\xa9"]))
    for bad in INVALID.values():
        with pytest.raises(ValueError, match="row 0 is not valid UTF-8"):
            backend.encode(text_from_bytes([b"a" + bad + b"a", b"\xff"]))


def test_the_cuda_source_compiles_for_hopper():
    if reason := nvrtc.unavailable_reason():
        pytest.skip(reason)
    assert set(nvrtc.compile_cubin(cuda_source()).kernels) == {"encode_rows", "gather_rows"}


@pytest.mark.slow
def test_the_ordinary_numba_kernel_compiles_for_hopper(monkeypatch):
    if reason := why_numba_cannot_compile():
        pytest.skip(reason)
    load_numba_cuda()
    from numba import cuda

    from warppiece.harness.languages.numba.naive_kernel import Tables, encode_rows

    hopper = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    row, rows = np.zeros(2, np.uint32), np.zeros((2, 4), np.uint32)
    arrays = (row.astype(kind) for kind in (np.uint8, np.int64, np.int32, np.int64))
    types = tuple(map(numba.typeof, (Tables(row, rows, rows, 1, 1, 1, 1), *arrays)))
    ptx, _ = cuda.compile_ptx(encode_rows.py_func, types, cc=(9, 0))
    assert ".entry" in ptx
    assert ".f64" not in ptx  # which Numba makes of a mix of signed and unsigned 64-bit integers

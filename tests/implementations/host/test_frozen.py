"""A frozen argument is to a kernel what its tuple is."""

from typing import NamedTuple

import numpy as np
import pytest

from warppiece.implementations.host.compiler import machine_code
from warppiece.implementations.host.frozen import Frozen
from warppiece.implementations.host.language import Bytes, Int32s


class Inner(NamedTuple):
    scale: int
    digits: Bytes


class Outer(NamedTuple):
    numbers: Int32s
    inner: Inner
    last: int


def add_up(outer: Outer) -> int:
    inner = outer.inner
    return outer.numbers[len(outer.numbers) - 1] + inner.scale * inner.digits[1] + outer.last


def test_a_kernel_takes_either_form(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    kernel = machine_code(add_up, "a toy", [], nogil=False)
    outer = Outer(np.array([1, 2, 3], np.int32), Inner(-10, np.array([4, 5], np.uint8)), 1 << 40)
    frozen = Frozen(outer)
    assert kernel(frozen) == kernel(outer) == (1 << 40) - 47
    outer.numbers[2] = 50
    assert kernel(frozen) == 1 << 40
    with pytest.raises(TypeError, match="not a frozen Outer"):
        kernel(Frozen(outer.inner))

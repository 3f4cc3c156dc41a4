"""The Numba kernels with no GPU: their LLVM code on the CPU, and their source under the simulator.

They also take the tests of shapes, of BPE and of real text, and on a GPU all that are for backends.
"""

import pytest

from tests.implementations.bad_text import check_bad_offsets, check_invalid_utf8
from tests.implementations.bpe_support import FLAWED, ROWS, bpe_tables, check_every_path
from tests.implementations.support import (
    SHAPES,
    VOCABULARIES,
    assert_same,
    check_shape,
    tables_of,
)
from warppiece.harness.emulators.errors import KernelError
from warppiece.harness.languages.numba import values
from warppiece.harness.languages.numba.emulator import SimulatedNumbaBackend
from warppiece.harness.workloads import as_text
from warppiece.implementations.numba.bpe import launch as bpe_launch
from warppiece.implementations.numba.language import i32, u32
from warppiece.implementations.numba.wordpiece import launch
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.structs import UINT32
from warppiece.implementations.text import text_from_bytes

QUICK_TO_SIMULATE = ["no rows", "blank rows", "late unknown", "hangul limit"]


@pytest.fixture
def target(use_target):
    return use_target("numba", emulate=True)


def test_bad_text(target):
    check_invalid_utf8(target.make(tables_of("added")))
    check_bad_offsets(target.make(tables_of("uncased")))


@pytest.mark.slow
def test_tuning_changes_no_id(target, monkeypatch):
    tuning = launch.Tuning(block_warps=2, refill_lanes=1, steps_per_check=3)
    monkeypatch.setattr(launch, "TUNING", tuning)
    check_shape(target.make(tables_of("added")), "every alignment")
    monkeypatch.setattr(
        bpe_launch, "TUNING", bpe_launch.Tuning(block_warps=2, refill_lanes=1, steps_per_check=3)
    )
    check_every_path(target.make(bpe_tables()))


@pytest.fixture
def simulated(request):
    if reason := SimulatedNumbaBackend.unavailable_reason():
        pytest.skip(reason)
    request.node.user_properties.append(("backend", "numba: under Numba's simulator"))
    return lambda name: SimulatedNumbaBackend(bpe_tables() if name == "bpe" else tables_of(name))


def assert_exact_with_spans(backend, rows):
    text, reference = as_text(rows), ReferenceBackend(backend.tables)
    assert_same(backend.encode(text, spans=True), reference.encode(text, spans=True))


@pytest.mark.parametrize("vocabulary", VOCABULARIES)
def test_simulated_short_shapes(simulated, vocabulary):
    rows = [row for shape in QUICK_TO_SIMULATE for row in SHAPES[shape]]
    assert_exact_with_spans(simulated(vocabulary), [*rows, SHAPES["every alignment"][0][:150]])


@pytest.mark.parametrize("shape", ["every alignment", "stretched word", "empty runs"])
def test_simulated_shapes_of_several_tiles(simulated, shape):
    assert_exact_with_spans(simulated("added"), SHAPES[shape])


def test_simulated_invalid_utf8(simulated):
    with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
        simulated("uncased").encode(text_from_bytes([b"ok", b"caf\xc3", b"", b"\xa9"]))


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("vocabulary", VOCABULARIES)
def test_simulated_shapes(simulated, vocabulary, shape):
    check_shape(simulated(vocabulary), shape)


def test_simulated_bpe(simulated):
    backend = simulated("bpe")
    assert_exact_with_spans(backend, ROWS[:10])
    text = as_text(FLAWED[:2])
    assert_same(backend.encode(text), ReferenceBackend(backend.tables).encode(text))


@pytest.mark.slow
def test_simulated_bpe_on_every_path(simulated):
    check_every_path(simulated("bpe"))


def test_simulated_integers_are_those_of_c():
    signed, unsigned = values.FUNCTIONS[i32], values.FUNCTIONS[u32]
    assert int(signed(2**31 - 1) + 1) == -(2**31)
    assert (int(signed(-8) >> 1), int(unsigned(-8) >> 1)) == (-4, 2**31 - 4)
    assert signed(-1) > unsigned(1)
    with pytest.raises(KernelError, match="shifted by 32"):
        unsigned(1) << 32


@pytest.mark.parametrize(("address", "index"), [(64, -1), (64, 2), (65, 0)])
def test_the_simulator_refuses_a_bad_access(address, index):
    with pytest.raises(KernelError, match="out of bounds or misaligned"):
        values.Address(address, UINT32, range(64, 72))[index]

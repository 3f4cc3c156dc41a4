"""Each check can fail, and says what went wrong."""

import ctypes
import platform
from dataclasses import replace

import numpy as np
import pytest

from tests.harness.fuzz.faulty import faulty
from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.harness.fuzz import parsers
from warppiece.harness.fuzz.case import Batch, Call, Case, Fault, FileCase, Output, Padding, Rerun
from warppiece.harness.fuzz.checker import PARSERS, REFERENCE, Checker
from warppiece.harness.fuzz.guards import GuardedMemory, GuardedRuntime, OverrunError
from warppiece.harness.fuzz.host_memory import aligned_empty
from warppiece.harness.fuzz.models.wordpiece.spec import VocabularySpec
from warppiece.implementations.structs import pack_fields
from warppiece.reference.wordpiece import vocabulary

SPEC = VocabularySpec(("a", "##b"))
BATCH = Batch((b"a", b"a ab"), 2, before=b"a")
SPANS = {"call": Call(Output.SPANS)}
PADDED = {"call": Call(Output.HUGGING_FACE)}
CUDF = {"call": Call(Output.CUDF, max_length=2)}
UNPADDED = {"call": Call(Output.HUGGING_FACE, padding=Padding.NONE)}


def failure_of(name, **changes):
    return Checker().check(Case(SPEC, replace(BATCH, **changes)), faulty(name)).failure


@pytest.mark.parametrize(
    ("name", "changes", "detail"),
    [
        ("WrongLastId", {}, "'a ab'\nids from its token 2\nexpected 2 '##b'\nfound    0 '[UNK]'"),
        ("WrongLastId", {"call": Call(Output.FRAMED)}, "ids from its token 3"),
        ("WrongLastId", PADDED, "input_ids of output row 1, from column 2\nexpected 2 '##b'"),
        ("WrongLastId", UNPADDED, "input_ids of output row 1, from column 2"),
        ("WrongLastId", CUDF, "input_ids of output row 2, from column 0"),
        ("WideIds", {}, "ids should be int32"),
        ("ListOfIds", {}, "ids should be a NumPy or CuPy array, not list"),
        ("BareTuple", {}, "encode should return a Ragged, not tuple"),
        ("ExtraId", {}, "expected the end"),
        ("SpansFromTheSlice", SPANS, "expected [1, 2]"),
        ("AllStartWords", SPANS, "word_starts from its token 2"),
        ("AlwaysSlow", {}, "2 rows took the slow path, but 0 are rare"),
        ("BlamesRowZero", {"rows": (b"a", b"\xff")}, "expected ValueError: row 1 is not valid"),
        ("RefusesAll", {}, "valid text was refused"),
    ],
)
def test_a_wrong_answer_is_described(name, changes, detail):
    assert failure_of("Spoiled", **changes) is None
    failure = failure_of(name, **changes)
    assert failure.fault is Fault.MISMATCH
    assert detail in failure.detail


@pytest.mark.parametrize(
    ("name", "rerun"),
    [
        ("RightOnce", Rerun.REPEAT),
        ("RightOnce", Rerun.OTHER_JUNK),
        ("RightForSeedZero", Rerun.OTHER_SEED),
        ("WrongForOneRow", Rerun.ROW_BY_ROW),
    ],
)
def test_a_rerun_sees_what_one_run_cannot(name, rerun):
    assert failure_of(name) is None
    assert f"rerun ({rerun})" in failure_of(name, rerun=rerun).detail


@pytest.mark.parametrize("count", [2, 500])
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="junk comes from glibc's malloc")
def test_host_results_start_as_junk(count):
    detail = failure_of("UnwrittenFirstOffset", count=count, junk=1).detail
    assert f"found    {0x6161616161616161}," in detail


@pytest.mark.parametrize(
    ("name", "where"),
    [("WritesItsInput", "to its input"), ("WritesPastItsInput", "after a buffer")],
)
def test_a_stray_write_on_the_host(name, where):
    failure = failure_of(name)
    assert failure.fault is Fault.OVERRUN
    assert where in failure.detail


@pytest.mark.parametrize(("index", "where"), [(-1, "before"), (3, "after")])
def test_device_buffers_start_as_junk_between_guards(use_target, index, where):
    use_target("cupy", emulate=True)
    inner = EmulatedRuntime()
    memory = GuardedMemory(inner.empty, inner.place)
    runtime = GuardedRuntime(inner, memory)
    memory.start(0x11)
    junk, zeros = memory.finish([runtime.empty(2, np.int16), runtime.zeros(1, np.int64)])()
    assert (junk.tolist(), zeros.tolist()) == ([0x1111, 0x1111], [0])

    kernel = runtime.compile('extern "C" __global__ void poke(int* to) { *to = 0; }', "poke")
    kernel(1, 1, pack_fields(runtime.address(runtime.empty(3, np.int32)) + 4 * index))
    with pytest.raises(OverrunError, match=f"{where} a buffer of 3 int32"):
        memory.finish([])()


def test_a_run_is_judged_as_it_ended_though_collected_later():
    memory = GuardedMemory(aligned_empty, lambda array: array)
    kept = memory.empty(1, np.int8)
    first = memory.finish([kept])
    memory.start(7)
    kept[0] = 1
    ctypes.memset(kept.ctypes.data + 1, 1, 1)
    second = memory.finish([])
    assert first()[0].tolist() == [0]
    with pytest.raises(OverrunError, match="after a buffer of 1 int8"):
        second()
    assert memory.finish([])() == []


def test_tokenizers_judges_the_reference(monkeypatch):
    case = Case(SPEC, Batch((b"a.a",), 1))
    assert Checker().check(case, REFERENCE).failure is None
    monkeypatch.setattr(vocabulary, "_is_punctuation", lambda _: False)
    assert "expected Token(id=1, start=0, end=1" in Checker().check(case, REFERENCE).failure.detail


@pytest.mark.parametrize(
    "error", [ValueError("invalid literal for int()"), IndexError("of a list")]
)
def test_an_unclear_error_from_a_parser_is_a_failure(monkeypatch, error):
    def read(path):
        raise error

    case = FileCase({"hash.txt": b"x"})
    assert Checker().check(case, PARSERS).classes == {"hash file: refused"}
    monkeypatch.setattr(parsers, "read_hash_file", read)
    assert str(error) in Checker().check(case, PARSERS).failure.detail

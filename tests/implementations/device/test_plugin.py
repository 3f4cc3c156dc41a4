import numpy as np
import pytest

from tests.gpu_plugin import WITH_SPANS
from tests.implementations.support import (
    PLAIN,
    SHAPES,
    assert_exact,
    assert_padded_exactly,
    assert_same,
)
from warppiece import Backend, CudaBackend, Tokenizer
from warppiece.harness.emulators import nvrtc
from warppiece.harness.emulators.errors import CompileError, KernelError
from warppiece.harness.machine import source_hash
from warppiece.harness.workloads import as_text
from warppiece.implementations.device.cuda_source import expand_source
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.registry import backend_class, unavailable_reason
from warppiece.implementations.text import InvalidUtf8Error, text_from_bytes

TABLES = WordPieceTables(PLAIN)
ASCII = ["", "The playing, a04fa4fa9!\n" * 400, "", "", "x" * 5000, " ", *["plays [a]"] * 300, ""]
ARGUMENTS = "return slots, shift,"


def test_the_base_class_promises_little():
    added = {*dir(CudaBackend), *CudaBackend.__annotations__} - set(dir(Backend))
    assert {name for name in added if name[0] != "_"} == {"arguments", "block_warps", "source"}


def test_a_kernel_gets_planning_gathering_and_padding(use_target, gpu_plugin):
    backend = use_target(gpu_plugin(**WITH_SPANS)).make(TABLES)
    for each in (backend, backend.shrunk(1500)):
        assert_exact(each, as_text(ASCII))
        assert_exact(each, as_text([*ASCII, "a " * 2000 + "é", "a [MASK]", "a"]), slow_rows=2)
    assert_padded_exactly(backend, as_text(ASCII))
    for rows in SHAPES.values():
        assert_same(backend.encode(as_text(rows)), ReferenceBackend(TABLES).encode(as_text(rows)))
    for bad in (b"\x80", b"a\x80", b"\xe4\xb8", b"\xc3\xa9\xa9", b"\xed\xa0\x80", b"\xc0\xaf"):
        for row in (bad, b"a " * 1000 + bad):
            with pytest.raises(InvalidUtf8Error, match="row 1 "):
                backend.encode(text_from_bytes(["é".encode(), row, b"\xad", b"\xff"]))


@pytest.mark.parametrize("name", [None, "tests.plugins:NoSpans"])
def test_without_spans_a_call_that_needs_them_is_refused(use_target, gpu_plugin, vocab, name):
    tokenizer = Tokenizer.from_pretrained(vocab, backend=use_target(name or gpu_plugin()).spec)
    result = tokenizer(["hello worlds"])
    assert result["input_ids"] == [[2, 5, 6, 7, 3]]
    for call in (
        result.word_ids,
        lambda: tokenizer("hello", return_offsets_mapping=True),
        lambda: tokenizer("hello " * 100_000, return_offsets_mapping=True),
    ):
        with pytest.raises(NotImplementedError, match="gives no spans"):
            call()


@pytest.mark.slow
@pytest.mark.parametrize("count", ["in.size + 1", "-2", "threadIdx.x % 2"])
def test_an_impossible_count_stops_the_kernel(use_target, gpu_plugin, count):
    name = gpu_plugin(kernel={"return written;": f"return {count};"})
    with pytest.raises(KernelError, match=r"called __trap at device/warppiece\.cuh:\d+"):
        use_target(name, emulate=True).make(TABLES).encode(as_text(["a"]))


def test_a_struct_that_does_not_match_the_arguments_does_not_compile(use_target, gpu_plugin):
    name = gpu_plugin(kernel={"    i64 lowercase;": "    i64 lowercase, more;"})
    with pytest.raises(CompileError, match="a field of 8 bytes for each of 6 arguments"):
        use_target(name, emulate=True).make(TABLES).encode(as_text(["a"]))


@pytest.mark.parametrize(
    ("edits", "error", "cause"),
    [
        ({ARGUMENTS: "return slots, 0.5,"}, TypeError, "arrays of numbers: float"),
        ({ARGUMENTS: "return np.array([None]), shift,"}, TypeError, "arrays of numbers"),
        ({ARGUMENTS: "return slots, 2**63,"}, ValueError, "does not fit"),
        ({ARGUMENTS: "return ()  #"}, ValueError, "at least one"),
        ({'"first_kernel.cu"': '"gone.cu"'}, FileNotFoundError, "gone.cu, which is not a file"),
    ],
)
def test_what_cannot_be_launched_is_named(use_target, gpu_plugin, edits, error, cause):
    with pytest.raises(error, match=cause):
        use_target(gpu_plugin(host=edits)).make(TABLES)


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"def arguments": "def encode"}, "cannot have its own `encode`"),
        ({"def arguments": "def tables"}, "must define `name`, `source` and `arguments`"),
        ({"source = ": "file = "}, "must define `name`, `source` and `arguments`"),
        ({"has_spans = False": "models = ('bpe',)"}, "is WordPiece"),
        ({"block_warps = 4": "block_warps = 33"}, "from 1 to 32"),
    ],
)
def test_a_wrong_class_says_what_is_wrong(gpu_plugin, edits, cause):
    assert cause in unavailable_reason(gpu_plugin(host=edits))


@pytest.mark.parametrize("edits", [{}, WITH_SPANS], ids=["ids", "spans"])
def test_it_compiles_for_a_gpu_and_takes_none_of_our_names(gpu_plugin, edits):
    if reason := nvrtc.unavailable_reason():
        pytest.skip(reason)
    path = backend_class(gpu_plugin(**edits)).source
    source = expand_source(path, WARPPIECE_BLOCK_WARPS=4, WARPPIECE_SPANS=bool(edits))
    compiled = nvrtc.compile_cubin(f"{source}struct Chunk {{}}; struct u8 {{}}; struct lane {{}};")
    assert "warning" not in compiled.log
    assert list(compiled.kernels) == ["encode"]


def test_the_source_hash_follows_the_kernel_and_its_headers(gpu_plugin, tmp_path):
    kind = backend_class(gpu_plugin(kernel={"using i64": '#include "own.cuh"  // mine\nusing i64'}))
    hashes = set()
    for header in ("", "// changed"):
        (tmp_path / "own.cuh").write_text(header)
        hashes.add(source_hash(kind))
    kind.source.write_text("")
    assert len(hashes | {source_hash(kind)}) == 3


def test_it_can_be_called_as_any_backend(use_target, gpu_plugin):
    backend = use_target(gpu_plugin()).backend_class(TABLES)
    expected = ReferenceBackend(TABLES).encode(as_text(ASCII))
    np.testing.assert_array_equal(backend.encode(as_text(ASCII)).to_host().ids, expected.ids)

"""The parts of the benchmarks that could make a wrong figure look right."""

import numpy as np
import pytest

from tests.harness.report import invented
from warppiece import Ragged
from warppiece.harness.emulators import nvrtc
from warppiece.harness.timing import calls, kernels
from warppiece.harness.timing.checks import WrongOutputError, check_ids, check_padded
from warppiece.harness.timing.contenders import BACKEND, Contender
from warppiece.harness.timing.record import SKIPPED, Record
from warppiece.harness.timing.texts import SHAPES, Library, as_ragged
from warppiece.harness.timing.vocabularies import in_tiktoken_cache


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return Library(None, tmp_path_factory.mktemp("library"), most_bytes=20_000)


def test_any_wrong_id_or_offset_in_any_copy_is_found(library):
    sample = library.sample(["ba be", "", "bi , bo"])
    right = as_ragged((sample.ids.to_lists() * 3)[:7])
    check_ids(right, sample, 7)
    with pytest.raises(WrongOutputError, match="7 rows came back for 8"):
        check_ids(right, sample, 8)
    for name in ("ids", "offsets"):
        for place in range(len(getattr(right, name))):
            wrong = Ragged(right.ids.copy(), right.offsets.copy())
            getattr(wrong, name)[place] += 1
            with pytest.raises(WrongOutputError):
                check_ids(wrong, sample, 7)


def test_any_wrong_cell_of_a_padded_batch_is_found(library):
    sample = library.sample(["ba be bi bo", "bu"])
    long, short = sample.ids.to_lists()
    ids, mask = np.array([long[:3], [*short, 0, 0]]), np.array([[1, 1, 1], [1, 0, 0]])
    check_padded({"input_ids": ids, "attention_mask": mask}, sample, 3)
    for error in np.eye(6, dtype=int).reshape(6, 2, 3):
        for pair in ((ids + error, mask), (ids, mask ^ error)):
            with pytest.raises(WrongOutputError):
                check_padded({"input_ids": pair[0], "attention_mask": pair[1]}, sample, 3)


def test_a_smaller_sample_keeps_each_row_with_its_ids(library):
    small = library.corpus("multilingual").at_most(4096)
    assert 3072 <= small.size <= 4096
    assert small.ids.to_lists() == library.sample(small.rows).ids.to_lists()


def test_the_hard_shapes_are_what_they_claim(library):
    assert all(library.shape(name).rows for name in SHAPES)
    vocabulary = (library.model() / "vocab.txt").read_text("utf-8").split("\n")
    unknown, punctuation = library.shape("unknown_words"), library.shape("punctuation")
    assert set(unknown.ids.ids) == {vocabulary.index("[UNK]")}
    assert {len(word) for word in " ".join(unknown.rows).split()} == {100}
    assert len(punctuation.ids.ids) == punctuation.size
    masked = library.shape("special_tokens").rows
    assert sum("[MASK]" in row for row in masked) == len(masked)


def test_a_new_tokenizer_shares_only_its_tables_and_has_its_threads(library):
    contender = Contender("cpu-3", BACKEND, "cpu", threads=3)
    one, other = (calls.new_tokenizer(contender, library.model())._encoder.backend for _ in "12")
    assert one is not other
    assert one.tables is other.tables
    assert one.threads == 3


def test_a_rank_file_that_tiktoken_does_not_know_is_not_replaced_by_a_download(tmp_path):
    from tiktoken_ext.openai_public import cl100k_base

    (ranks := tmp_path / "cl100k_base.tiktoken").write_text("YQ== 0\n")
    with in_tiktoken_cache(ranks), pytest.raises(OSError, match="is not the file that tiktoken"):
        cl100k_base()


def test_source_code_has_many_lines_a_row(library):
    rows = library.bpe_corpus("code", "gpt2").rows
    assert max(row.count("\n") for row in rows) == 100


def test_a_record_reads_back_and_a_skip_erases_nothing(tmp_path):
    record = invented.benchmarks()
    skipped = invented.row("launch", "cupy")
    skipped.status = SKIPPED
    record.add(skipped)
    record.save(tmp_path / "record.json")
    assert Record.load(tmp_path / "record.json") == invented.benchmarks()


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "a.py",
            '"""A.\n\nB"""\nfrom a import (\n    b,\n)\n\n# c\nd = f(\n    1,  # e\n)\n"""F"""\n',
        ),
        (
            "a.cuh",
            '// A\n#pragma once\n#include "b.cuh"\n\nstruct D {\n    int e;  // f\n};  // g\n',
        ),
    ],
)
def test_lines_are_counted_alike(tmp_path, name, source):
    (tmp_path / name).write_text(source)
    assert kernels.count_lines(tmp_path / name) == 2


def test_a_kernel_s_lines_are_those_that_it_is_made_from():
    cuda, numba = (
        {x.name for x in kernels.kernel_files(y, "wordpiece")} for y in ("cupy", "numba")
    )
    assert {"trie.cuh", "splitters.cuh"} <= cuda and not {"padded_rows.cu", "cells.cuh"} & cuda
    assert {"trie.py", "splitters.py"} <= numba and not {"launch.py", "merges.py"} & numba
    counted = kernels.kernel_lines("numba", "bpe")
    assert 0 < counted["dialect_lines"] < counted["lines"]
    assert kernels.kernel_lines("mine:Kernel", "bpe") == {}


def test_registers_are_those_that_the_assembler_reports():
    if reason := nvrtc.unavailable_reason():
        pytest.skip(reason)
    source = 'extern "C" __global__ void NAME(double* x) { x[threadIdx.x] /= x[1] * x[2]; }'
    ours, other = (nvrtc.compile_cubin(source.replace("NAME", x)) for x in ("encode", "encoded"))
    assert kernels.registers(ours.cubin) == ours.kernels["encode"].registers
    assert kernels.registers(other.cubin) == 0

"""The report's sections on whole jobs, and the check of packed rows."""

from pathlib import Path

import numpy as np
import pytest

from tests.harness.report import invented
from warppiece import Ragged
from warppiece.harness.report.build import build_report
from warppiece.harness.timing.checks import WrongOutputError, check_packed
from warppiece.harness.timing.record import REAL_TEXT, WRONG, Record
from warppiece.harness.timing.texts import Sample, as_ragged


def report(folder, *rows):
    record = Record(invented.machine(), REAL_TEXT, {row.key: row for row in rows})
    return build_report(invented.write(folder, record), {}).files["report.md"]


def once(task, name, case, size, seconds, **more):
    return invented.row(task, name, "", case, size=size, seconds=seconds, rounds=1, **more)


def test_each_format_is_set_against_plain_text_on_the_same_backend(tmp_path):
    text = report(
        tmp_path,
        once("text_file", "cupy", "", 4 * 10**9, 1),
        once("text_file", "cupy", "parquet", 3 * 10**9, 1),
        once("text_file", "cpu", "jsonl.zst", 10**9, 1),
    )
    on_gpu, on_cpu = text.partition("| cupy | text | Parquet |")[2].split("| cpu | 16 .jsonl.zst |")
    assert "| of the speed from text | – | 75% |\n" in on_gpu
    assert "| of the speed from text | – |\n" in on_cpu


def test_shards_are_compared_by_speed_since_a_slow_peer_gets_less_text(tmp_path):
    text = report(
        tmp_path,
        once("shards", "cpu", "gpt2", 10**9, 2, model="bpe"),
        once("shards", "datasets", "gpt2", 10**8, 2, kind="peer"),
        once("shards", "gigatoken", "gpt2", 10**9, 1, kind="peer"),
    )
    assert "| cpu | 500 | 10.0× |" in text
    assert "Training shards: gigatoken is faster than cpu with gpt2, by 2.00×." in text


@pytest.mark.parametrize(("seconds", "is_enough"), [(1.05, True), (1.25, False)])
def test_the_cpu_is_called_enough_only_when_it_is(tmp_path, seconds, is_enough):
    times = {"cupy": 1, "cpu": seconds, "transformers": 5}
    more = {"rows": 30_000, "facts": {"cuda_tensors": 1}}
    text = report(tmp_path, *(once("embedding", x, "", 10**6, times[x], **more) for x in times))
    assert "| cupy | 30,000 | 5.00× |" in text
    assert "on the GPU in fp16" in text
    assert ("the cpu backend is enough" in text) == is_enough


@pytest.mark.parametrize(("seconds", "is_level"), [(0.95, True), (1.5, False), (0.5, False)])
def test_the_tokenizer_is_called_no_matter_only_when_the_times_are_level(
    tmp_path, seconds, is_level
):
    times = {"cpu": seconds, "transformers": 1}
    rows = [once("embedding", x, "", 10**6, times[x], rows=40) for x in times]
    rows[1].kind = "peer"
    text = report(tmp_path, *rows)
    assert ("whatever the tokenizer" in text) == is_level
    assert ("Embedding: transformers is faster than cpu, by 1.50×." in text) == (seconds > 1)


def test_a_wrong_result_has_no_figure(tmp_path):
    wrong = once("embedding", "cpu", "", 10**6, 1, rows=10)
    wrong.status = WRONG
    assert "| cpu | **failed** (wrong ids) |" in report(tmp_path, wrong)


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ([[1, 2, 9], [9, 3, 9], [1, 2, 9], [9, 3, 9]], None),
        ([[1, 2, 9], [9, 3, 9], [1, 2, 9]], "9 ids came back for 12"),
        ([[1, 2, 9], [9, 3, 9], [1, 2, 9], [3, 9, 9]], "id 9 is 3"),
        ([[1, 2, 9, 9], [3, 9, 1, 2], [9, 9, 3, 9]], "not packed"),
        ([[1, 2], [9, 9], [3, 9], [1, 2], [9, 9], [3, 9]], "not packed"),
    ],
)
def test_packed_rows_are_checked(rows, fault):
    sample = Sample(Path(), ["a", "", "b"], Ragged(np.int32([1, 2, 3]), np.int64([0, 2, 2, 3])))
    if fault is None:
        assert check_packed(as_ragged(rows), sample, 2, 9, 3) is None
    else:
        with pytest.raises(WrongOutputError, match=fault):
            check_packed(as_ragged(rows), sample, 2, 9, 3)

import datetime
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.support import ROWS, listing, load, numbered, write_lines
from tests.tiny import run_python
from warppiece import Tokenizer, encode_files
from warppiece._cli import main
from warppiece._corpus import progress
from warppiece._corpus.pipeline import Pipeline
from warppiece._corpus.writing.tables import TableSink

MANY = ROWS + numbered(200)

each_output = pytest.mark.parametrize(
    "output", ["out.parquet", "out.arrow", "out.jsonl", "out.npy", "parts"]
)


@pytest.fixture(autouse=True)
def text_file(in_a_scratch_folder):
    write_lines("in.txt", MANY)


@each_output
def test_rows_keep_their_order(output, tok, ids, small_blocks, monkeypatch):
    monkeypatch.setenv("WARPPIECE_THREADS", "8")
    Path("empty.txt").touch()
    summary = encode_files(["in.txt", "empty.txt", "in.txt"], output, tok)
    assert load(output) == {"input_ids": ids(MANY) * 2}
    assert (summary.rows, summary.unknown_tokens) == (2 * len(MANY), 2)
    assert summary.tokens == 2 * sum(map(len, ids(MANY)))


@each_output
def test_no_rows(output, tok):
    Path("empty.txt").touch()
    assert encode_files("empty.txt", output, tok).rows == 0
    assert load(output) == {"input_ids": []}


@pytest.mark.parametrize("options", [{}, {"max_length": 8, "padding": True, "windows": True}])
def test_every_backend(target, options, vocab, tok, small_blocks):
    write_lines("in.txt", MANY[:60])
    encode_files("in.txt", "expected.npy", tok, **options)
    other = Tokenizer.from_pretrained(vocab, backend=target.spec)
    assert encode_files("in.txt", "out.npy", other, **options).backends == {other.backend}
    assert load("out.npy") == load("expected.npy")


def test_every_backend_on_real_text_in_full_blocks(target, shared):
    model = shared / "data" / "bert-base-multilingual-cased"
    text = (shared / "corpus" / "multilingual.txt").read_bytes()
    rows = text.decode().removesuffix("\n").split("\n")[:: 100 if target.mode == "emulated" else 1]
    times = 60 if target.mode == "gpu" else 2
    write_lines("in.txt", rows * times)
    once = Tokenizer.from_pretrained(model, backend="cpu").encode_ragged(rows)
    encode_files("in.txt", "out.npy", Tokenizer.from_pretrained(model, backend=target.spec))
    assert np.array_equal(np.load("out.npy", mmap_mode="r"), np.tile(once.ids, times))
    lengths = np.diff(np.load("out.offsets.npy"))
    assert np.array_equal(lengths, np.tile(np.diff(once.offsets), times))


@each_output
@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize(
    "options",
    [
        {"add_special_tokens": False},
        {"max_length": 6},
        {"max_length": 6, "add_special_tokens": False},
        {"padding": True},
        {"max_length": 7, "windows": True, "stride": 2},
        {"max_length": 7, "windows": True, "padding": True},
    ],
    ids=str,
)
def test_shapes_are_those_of_the_call(options, side, output, vocab, small_blocks):
    sides = {"padding_side": side, "truncation_side": side, "model_max_length": 9}
    tok = Tokenizer.from_pretrained(vocab, backend="reference", **sides)
    summary = encode_files(write_lines("in.txt", MANY[:80]), output, tok, **options)
    called = tok(
        MANY[:80],
        add_special_tokens=options.get("add_special_tokens", True),
        truncation="max_length" in options or "padding" in options,
        max_length=options.get("max_length"),
        padding="padding" in options and "max_length",
        return_overflowing_tokens="windows" in options,
        stride=options.get("stride", 0),
        verbose=False,
    )
    expected = {"input_ids": called["input_ids"]}
    if "padding" in options:
        expected["attention_mask"] = called["attention_mask"]
    if "windows" in options:
        rows = called["overflow_to_sample_mapping"]
        expected["window"] = [place - rows.index(row) for place, row in enumerate(rows)]
    assert load(output) == expected
    assert summary.tokens == sum(map(sum, called["attention_mask"]))


def test_padding_does_not_multiply_the_size_of_a_batch(tok, small_blocks, monkeypatch):
    sizes, prepare = [], TableSink.prepare
    monkeypatch.setattr(
        TableSink, "prepare", lambda *given: sizes.append(len(given[1].ids.ids)) or prepare(*given)
    )
    encode_files("in.txt", "out.arrow", tok, max_length=100, padding=True)
    assert (max(sizes), sum(sizes)) == (300, 100 * len(MANY))


@pytest.mark.parametrize("output", ["out.parquet", "out.arrow", "out.jsonl", "parts"])
def test_kept_columns_follow_their_windows(output, tok, small_blocks):
    records = [{"text": "ab" * (n % 3), "n": n, "meta": {"tags": [str(n)]}} for n in range(90)]
    write_lines("a.jsonl", ['{"text": "", "n": null, "meta": null}'])
    write_lines("b.jsonl", map(json.dumps, records[:50]))
    pq.write_table(pa.Table.from_pylist(records[50:]), "c.parquet")
    options = {"keep": ["n", "meta"], "max_length": 4, "windows": True}
    encode_files(["a.jsonl", "b.jsonl", "c.parquet"], output, tok, **options)
    found, numbers = load(output), [n for n in range(90) for _ in range(max(n % 3, 1))]
    assert found["n"] == [None, *numbers]
    assert found["meta"] == [None, *({"tags": [str(n)]} for n in numbers)]


def test_kept_values_stay_as_they_were(tok):
    write_lines("in.csv", ["id,text", "007,a", "NA,b", ",c"])
    encode_files("in.csv", "csv.parquet", tok, keep="id")
    assert load("csv.parquet")["id"] == ["007", "NA", ""]
    columns = {"text": ["a"], "on": [datetime.date(2024, 1, 2)], "%d": [float("inf")], "raw": [b""]}
    pq.write_table(pa.table(columns), "in.parquet")
    encode_files("in.parquet", "out.jsonl", tok, keep=["on", "%d"])
    assert load("out.jsonl").items() >= {"on": ["2024-01-02"], "%d": ["inf"]}.items()
    with pytest.raises(ValueError, match="JSON cannot hold the bytes in 'raw'"):
        encode_files("in.parquet", "raw.jsonl", tok, keep="raw")


@pytest.mark.parametrize(
    ("first", "last"), [("1", '"a"'), ("1", "1.5"), ('{"a": 1}', '{"b": 1}'), ('"a"', '"\udcff"')]
)
def test_a_kept_value_that_does_not_fit_is_an_error(first, last, tok, monkeypatch):
    monkeypatch.setattr("warppiece._corpus.reading.extents.SAMPLE_BYTES", 100)
    lines = "".join(f'{{"text": "a", "k": {value}}}\n' for value in [first] * 50 + [last])
    Path("in.jsonl").write_bytes(lines.encode(errors="surrogateescape"))
    with pytest.raises(ValueError, match=r"in\.jsonl, line 51: "):
        encode_files("in.jsonl", "out.parquet", tok, keep="k")


def test_files_must_agree_on_a_kept_column(tok):
    write_lines("a.jsonl", ['{"text": "a", "id": 7}'])
    write_lines("b.csv", ["id,text", "007,b"])
    with pytest.raises(ValueError, match=r"b\.csv: a kept column has another type"):
        encode_files(["a.jsonl", "b.csv"], "out.parquet", tok, keep="id")


@pytest.mark.parametrize("output", ["out.parquet", "out.arrow", "parts"])
def test_pandas_loads_it(output, tok, ids, small_blocks):
    encode_files("in.txt", output, tok)
    frame = pd.read_feather(output) if output == "out.arrow" else pd.read_parquet(output)
    assert [row.tolist() for row in frame["input_ids"]] == ids(MANY)


@pytest.mark.slow
def test_datasets_loads_it(tok, ids, small_blocks, tmp_path):
    pytest.importorskip("datasets")
    Path("empty.txt").touch()
    for output in ("out.parquet", "out.arrow", "out.jsonl", "parts"):
        encode_files(["empty.txt", "in.txt"], output, tok)
    program = """if True:
        import json, os, sys
        from datasets import load_dataset
        os.chdir(sys.argv[1])
        sets = [load_dataset(kind, data_files=f"out.{suffix}") for kind, suffix in
                (("parquet", "parquet"), ("arrow", "arrow"), ("json", "jsonl"))]
        sets.append(load_dataset("parts"))
        print(json.dumps([each["train"].to_dict() for each in sets]))
    """
    environment = {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    result = run_python("-W", "ignore", "-c", program, tmp_path, env=environment)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == [{"input_ids": ids(MANY)}] * 4


def record_of(output):
    if output == "out.arrow":
        return json.loads(pa.ipc.open_file(Path(output).read_bytes()).schema.metadata[b"warppiece"])
    if output in ("out.npy", "out.jsonl"):
        return json.loads(Path(f"{output}.meta").read_text())
    return json.loads(pq.read_table(output).schema.metadata[b"warppiece"])


@each_output
def test_an_output_records_what_made_it(output, tok, vocab):
    def made_by(tokenizer, **options):
        encode_files("in.txt", output, tokenizer, overwrite=True, **options)
        return record_of(output)

    record = made_by(tok, max_length=9)
    assert (record["format_version"], record["options"]["max_length"]) == (1, 9)
    assert record["tokenizer"]["name"] == str(vocab)
    reseeded = Tokenizer.from_pretrained(vocab, backend="reference", hash_seed=5)
    cased = Tokenizer.from_pretrained(vocab, backend="reference", do_lower_case=False)
    assert made_by(reseeded, max_length=9) == record
    assert made_by(cased, max_length=9)["tokenizer"] != record["tokenizer"]
    assert made_by(tok, max_length=8)["fingerprint"] != record["fingerprint"]


def test_companions_are_replaced_together(tok):
    encode_files("in.txt", "out.npy", tok, max_length=5, padding=True)
    Path("out.npy").unlink()
    message = r"out\.offsets\.npy exists: pass --overwrite \(in Python, overwrite=True\)"
    with pytest.raises(FileExistsError, match=message):
        encode_files("in.txt", "out.npy", tok)
    encode_files("in.txt", "out.npy", tok, overwrite=True)
    assert listing() == ["in.txt", "out.npy", "out.npy.meta", "out.offsets.npy"]


def test_the_command_passes_on_its_options(vocab, ids, capsys):
    Path("in.dat").write_bytes('title\n7:"é b\n'.encode("latin-1"))
    arguments = f"""encode in.dat --model {vocab} --backend reference --format csv --delimiter :
        --encoding latin-1 --skip-lines 1 --no-header --no-quotes --column 2 --keep 1,2
        --max-length 2 --pad --windows --stride 1 --no-special-tokens --stages"""
    assert main(arguments.replace("--max-length 2", "--max-length 4").split()) == 0
    out, err = capsys.readouterr()
    row = {"input_ids": [*ids(['"é b'])[0][1:-1], 0], "attention_mask": [1, 1, 1, 0], "window": 0}
    assert json.loads(out) == row | {"1": "7", "2": '"é b'}
    assert err.startswith("seconds, summed over threads: read ")
    assert "1 row, 3 tokens, backend reference, 0.00% unknown" in err


@pytest.mark.parametrize("output", ["out.npy", "parts"])
def test_the_time_leaves_out_compiling(output, tok, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress, "time", SimpleNamespace(perf_counter=lambda: now[-1]))
    monkeypatch.setattr(Pipeline, "warm_up", lambda _: now.append(30.0))
    summary = encode_files("in.txt", output, tok)
    assert (now, summary.seconds) == ([0, 30], 0)


def test_a_terminal_gets_a_bar_that_is_wiped(vocab, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(f"encode in.txt --model {vocab} --backend reference -o out.npy".split()) == 0
    *_, bar, wipe, last = filter(None, capsys.readouterr().err.split("\r"))
    assert bar.startswith(f"[{'#' * 20}] 100% 208 rows")
    assert wipe == " " * len(bar)
    assert last.startswith("208 rows")


def test_a_plain_install(vocab, tmp_path):
    """Text to JSON Lines and NumPy needs no extra, and the rest says which one it needs."""
    write_lines("in.csv", ["text", "a"])
    program = f"""if True:
        import os, sys
        sys.modules["pyarrow"] = sys.modules["distributed"] = None
        from warppiece._cli import main
        os.chdir({str(tmp_path)!r})
        for job in sys.argv[1:]:
            print(main(["encode", "--model", {str(vocab)!r}, "--backend=reference", *job.split()]))
    """
    jobs = ["in.txt -o a.jsonl", "in.txt -o b.npy --max-length 5 --pad", "in.csv"]
    jobs += ["in.txt -o c.parquet", "in.txt -o parts", "in.txt -o d.npy --workers 1"]
    result = run_python("-c", program, *jobs)
    assert result.stdout.split() == ["0", "0", "2", "2", "2", "2"]
    assert result.stderr.count("warppiece's `arrow` extra") == 3
    assert result.stderr.count("warppiece's `dask` extra") == 1

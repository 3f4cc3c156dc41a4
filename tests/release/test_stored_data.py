"""What release f899cd2 wrote keeps opening, whole."""

import json
import os
import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from warppiece import SubwordTokenizer, Tokenizer, encode_files, hash_vocab
from warppiece._cli import main

pytestmark = pytest.mark.usefixtures("release")

ROWS = ["Hello, worlds", "", "Café 中 <new> ☃", "a aa aaa aaaa"]
IDS = [
    [2, 5, 9, 6, 7, 3],
    [2, 3],
    [2, 8, 10, 13, 1, 3],
    [2, 11, 11, 12, 11, 12, 12, 11, *[12] * 3, 3],
]
SHAPED = {"max_length": 6, "padding": True, "windows": True, "stride": 1}


def unpickled(name):
    return pickle.loads(Path(f"{name}.pickle").read_bytes())


def saved():
    return Tokenizer.from_pretrained("saved", backend="reference")


@pytest.mark.parametrize(
    "load", [saved, lambda: unpickled("tokenizer"), lambda: unpickled("transformers")]
)
def test_a_tokenizer(load):
    tok = load()
    assert tok(ROWS, verbose=False)["input_ids"] == IDS
    pair = tok("a <new>", "hello", return_offsets_mapping=True)
    assert pair["input_ids"] == [2, 11, 13, 3, 5, 3]
    assert pair["token_type_ids"] == [0, 0, 0, 0, 1, 1]
    assert pair["offset_mapping"][2] == (1, 7)  # it takes the space on its left
    assert (tok.model_max_length, tok.decode(IDS[0])) == (9, "[CLS] hello, worlds [SEP]")


def test_a_tokenizer_is_saved_as_it_was():
    saved().save_pretrained("again")
    for path in Path("saved").iterdir():
        assert json.loads(Path("again", path.name).read_bytes()) == json.loads(path.read_bytes())


@pytest.mark.parametrize(
    "load", [lambda: SubwordTokenizer("hash.txt", backend="cpu"), lambda: unpickled("subword")]
)
def test_a_hash_file(load):
    out = load()(ROWS[:2], 6, 2, truncation=True)
    assert out["input_ids"].tolist() == [IDS[0], [2, 3, 0, 0, 0, 0]]


def test_a_hash_file_is_built_as_it_was():
    hash_vocab("vocab.txt", "again.txt")
    assert Path("again.txt").read_bytes() == Path("hash.txt").read_bytes()


def test_pickled_results():
    assert unpickled("ragged").to_lists() == IDS
    batch = unpickled("batch")
    assert batch["input_ids"] == [row + [0] * (12 - len(row)) for row in IDS]
    assert batch.word_ids(0)[:6] == [None, 0, 1, 2, 2, None]
    assert batch.tokens(2)[1:4] == ["cafe", "中", "<new>"]


def contents(path):
    """With its record, as the libraries that users have read it."""
    if path.suffix == ".npy":
        return np.load(path).dtype, np.load(path).tolist()
    if path.suffix in (".meta", ".jsonl"):
        text = path.read_text("utf-8")
        return json.loads(text) if path.suffix == ".meta" else text
    is_parquet = path.suffix == ".parquet"
    table = pq.read_table(path) if is_parquet else pa.ipc.open_file(path.read_bytes()).read_all()
    return table.schema.types, table.to_pydict(), json.loads(table.schema.metadata[b"warppiece"])


def test_every_output_is_written_as_it_was():
    Path("again").mkdir()
    for suffix in ("parquet", "arrow", "jsonl", "npy"):
        for name, options in (("plain", {}), ("shaped", SHAPED)):
            encode_files(
                "inputs/a.jsonl", f"again/{name}.{suffix}", unpickled("tokenizer"), **options
            )
    old, new = ({p.name: contents(p) for p in Path(f).iterdir()} for f in ("outputs", "again"))
    assert new == old
    assert old["plain.parquet"][1] == {"input_ids": IDS}


def move_inputs_here(part):
    """A part names its input by its whole path, and is not resumed if that has changed."""
    table = pq.read_table(part)
    record = json.loads(table.schema.metadata[b"warppiece"])
    source = Path("inputs", Path(record["input"]["path"]).name).resolve()
    os.utime(source, (1e9, 1e9))
    record["input"]["path"] = str(source)
    pq.write_table(table.replace_schema_metadata({b"warppiece": json.dumps(record)}), part)


@pytest.mark.parametrize(
    ("folder", "options"), [("half-plain", {}), ("half-shaped", SHAPED | {"keep": "n"})]
)
def test_a_half_finished_folder_resumes(folder, options):
    for part in Path(folder).iterdir():
        move_inputs_here(part)
    before = {part: part.read_bytes() for part in Path(folder).iterdir()}
    summary = encode_files("inputs", folder, saved(), **options)
    assert (summary.parts_kept, summary.parts_written) == (2, 1)
    assert {part: part.read_bytes() for part in before} == before
    encode_files("inputs", "whole.parquet", saved(), **options)
    assert pq.read_table(folder).to_pydict() == pq.read_table("whole.parquet").to_pydict()


def test_a_fuzz_case(capsys, use_target):
    use_target("cupy", emulate=True)
    (case,) = Path("cases").iterdir()
    replay = ["fuzz", f"--replay={case}", "--backend=cupy", "--emulate"]
    assert main(replay) == 0
    assert main([*replay, "--mutant=rows-multiple-of-64"]) == 1
    assert "mismatch" in capsys.readouterr().out


def test_the_records():
    assert main(["report", "--records=records", "--output=report"]) == 0
    report = Path("report/report.md").read_text("utf-8")
    for fact in ("262", "68.8", "H100", "caught 1 of 1", "blocks of 64"):
        assert fact in report
    (record,) = map(str, Path("records").glob("benchmarks-*"))
    assert main(["report", "--compare", record, record]) == 0

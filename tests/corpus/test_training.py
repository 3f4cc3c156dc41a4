"""Pre-training data: the end-of-text token, packed rows, and Megatron's files."""

import json
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.corpus.support import PIECES, ROWS, listing, load, numbered, write_lines
from tests.tiny import run_python
from warppiece import Tokenizer, encode_files
from warppiece._cli import main
from warppiece._corpus.writing import megatron

MANY = ROWS + numbered(200)


@pytest.fixture(autouse=True)
def text_file(in_a_scratch_folder, small_blocks):
    write_lines("in.txt", MANY)


def packed(rows, length):
    ids = list(chain(*rows))
    return [ids[start : start + length] for start in range(0, len(ids), length)]


@pytest.mark.parametrize(
    ("name", "special"), [("gpt2", True), ("llama 3", True), ("roberta", False)]
)
def test_each_row_ends_with_the_token(name, special, tok_of):
    tok = tok_of(name, eos_token="</s>")
    encode_files("in.txt", "out.npy", tok, eos=True, add_special_tokens=special)
    rows = tok(MANY, add_special_tokens=special)["input_ids"]
    assert load("out.npy")["input_ids"] == [[*row, tok.eos_token_id] for row in rows]


def test_a_model_that_ends_its_rows_so_does_not_get_it_twice(tok_of):
    encode_files("in.txt", "out.npy", tok := tok_of("roberta"), eos=True)
    assert load("out.npy")["input_ids"] == tok(MANY)["input_ids"]


def test_it_outlasts_truncation_and_counts_in_the_length(tok_of):
    encode_files("in.txt", "out.npy", tok := tok_of("gpt2"), eos=True, max_length=5)
    rows = tok(MANY)["input_ids"]
    assert load("out.npy")["input_ids"] == [[*row[:4], tok.eos_token_id] for row in rows]


@pytest.mark.parametrize("length", [1, 7, 1000, 10**6])
@pytest.mark.parametrize("output", ["out.npy", "out.bin", "out.parquet", "out.jsonl"])
def test_packing_loses_no_token(output, length, tok, ids):
    summary = encode_files(["in.txt", "in.txt"], output, tok, pack=length)
    assert load(output)["input_ids"] == (expected := packed(ids(MANY * 2), length))
    assert (summary.output_rows, summary.tokens) == (len(expected), sum(map(len, expected)))
    assert f" {len(expected):,} packed row" in str(summary)


def test_each_part_is_packed_by_itself(tok):
    encode_files("in.txt", "rows", tok)
    summary = encode_files("in.txt", "packs", tok, pack=50)
    parts = [
        [pq.read_table(part)["input_ids"].to_pylist() for part in sorted(Path(each).glob("part*"))]
        for each in ("rows", "packs")
    ]
    assert len(parts[0]) > 2
    assert parts[1] == [packed(rows, 50) for rows in parts[0]]
    assert summary.output_rows == sum(map(len, parts[1]))


@pytest.mark.parametrize("output", ["out.npy", "out.bin", "out.parquet", "parts"])
def test_rows_with_no_tokens_pack_to_nothing(output, tok):
    write_lines("in.txt", ["", " "])
    assert encode_files("in.txt", output, tok, pack=4, add_special_tokens=False).output_rows == 0
    assert load(output) == {"input_ids": []}


@pytest.mark.parametrize(("size", "width"), [(1 << 16, 2), ((1 << 16) + 1, 4)])
def test_ids_take_16_bits_if_all_of_the_vocabulary_fits(size, width, monkeypatch):
    monkeypatch.setattr(megatron, "_ROWS_AT_ONCE", 7)
    write_lines("vocab.txt", [*PIECES, *(f"[unused{n}]" for n in range(len(PIECES), size - 1))])
    tok = Tokenizer.from_pretrained("vocab.txt", backend="reference")
    tok.add_tokens(["row"])
    summary = encode_files("in.txt", "out.bin", tok, add_special_tokens=False)
    assert load("out.bin")["input_ids"] == (rows := tok.encode_ragged(MANY, False).to_lists())
    assert max(chain(*rows)) == size - 1
    assert Path("out.bin").stat().st_size == width * summary.tokens


def test_the_command_writes_both_files_or_neither(model, tok_of):
    command = ["encode", "in.txt", "--model", str(model("gpt2")), "--backend=reference"]
    Path("out.idx").touch()
    assert main([*command, "-o", "out.bin", "--eos", "--pack", "16"]) == 2
    assert listing() == ["in.txt", "out.idx"]
    assert main([*command, "-o", "out.bin", "--eos", "--pack", "16", "--overwrite"]) == 0
    tok = tok_of("gpt2")
    rows = [[*row, tok.eos_token_id] for row in tok(MANY)["input_ids"]]
    assert load("out.bin")["input_ids"] == packed(rows, 16)
    assert json.loads(Path("out.bin.meta").read_text())["options"]["pack"] == 16


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eos": True}, "has no eos_token"),
        ({"pack": 0}, "--pack must be from 1 to 16,777,216"),
        ({"pack": 10**12}, "--pack must be from 1"),
        ({"pack": 8, "padding": True}, "cannot be used with --pad"),
        ({"pack": 8, "windows": True}, "cannot be used with --windows"),
        ({"pack": 8, "keep": "n"}, "cannot be used with --keep"),
        ({"pack": 8, "pair_column": "n"}, "cannot be used with --pair-column"),
        ({"max_length": 8, "padding": True}, "cannot hold the columns of --pad"),
        ({"pair_column": "n"}, "cannot hold the columns of --pair-column"),
        ({"keep": "n"}, "cannot hold the columns of --keep"),
    ],
)
def test_what_is_refused(options, message, tok):
    with pytest.raises(ValueError, match=message):
        encode_files("in.txt", "out.bin", tok, **options)
    assert listing() == ["in.txt"]


def read_with(program, folder):
    environment = {"HF_HOME": str(folder / "cache"), "HF_HUB_OFFLINE": "1"}
    result = run_python("-W", "ignore", "-c", program, folder, env=environment)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


@pytest.mark.slow
def test_megatrons_own_reader_gives_the_rows(shared, tmp_path):
    if find_spec("megatron") is None:
        pytest.skip("`make test-all` installs megatron-core")
    expected = []
    for name in ("gpt2", "qwen"):
        tok = Tokenizer.from_pretrained(shared / "data" / name, backend="reference")
        encode_files("in.txt", f"{name}.bin", tok, eos=True)
        expected.append([[*row, tok.eos_token_id] for row in tok(MANY)["input_ids"]])
    program = """if True:
        import json, sys
        from megatron.core.datasets.indexed_dataset import IndexedDataset
        sets = [IndexedDataset(f"{sys.argv[1]}/{name}") for name in ("gpt2", "qwen")]
        print(json.dumps([
            [str(s[0].dtype), s.document_indices.tolist(), [s[n].tolist() for n in range(len(s))]]
            for s in sets
        ]))
    """
    documents = list(range(len(MANY) + 1))
    assert read_with(program, tmp_path) == [
        ["uint16", documents, expected[0]],
        ["int32", documents, expected[1]],
    ]


@pytest.mark.slow
def test_datasets_loads_packed_parquet(tok, ids, tmp_path):
    pytest.importorskip("datasets")
    for output in ("out.parquet", "parts"):
        encode_files("in.txt", output, tok, pack=32)
    program = """if True:
        import json, sys
        from datasets import load_dataset
        one = load_dataset("parquet", data_files=f"{sys.argv[1]}/out.parquet")
        parts = load_dataset(f"{sys.argv[1]}/parts")
        print(json.dumps([each["train"].to_dict() for each in (one, parts)]))
    """
    assert read_with(program, tmp_path) == [{"input_ids": packed(ids(MANY), 32)}, load("parts")]

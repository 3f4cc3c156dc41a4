import json
import os
import re
from pathlib import Path

import pytest
from transformers import BertTokenizer

from tests.tiny import PIECES, ids, run_python, save, token
from warppiece import Tokenizer, encode_files, hash_vocab
from warppiece._cli import main
from warppiece._corpus import pipeline

TEXT = "Hello worlds\n\n中文\n"
ROWS = [ids("[CLS] hello world ##s [SEP]"), ids("[CLS] [SEP]"), ids("[CLS] 中 文 [SEP]")]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.txt").write_text(TEXT, encoding="utf-8")


@pytest.fixture
def command(vocab):
    return ["encode", "--model", str(vocab), "--backend", "reference"]


def parse(lines):
    return [json.loads(line) for line in lines.splitlines()]


def assert_one_error(capsys, message):
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("warppiece: error: ")
    assert message in line


def test_ids_go_to_standard_output_and_a_summary_to_standard_error(command, capsys):
    Path("unended.txt").write_text("x")
    Path("empty.txt").touch()
    assert main([*command, "unended.txt", "empty.txt", "in.txt"]) == 0
    out, err = capsys.readouterr()
    assert parse(out) == [ids("[CLS] x [SEP]"), *ROWS]
    assert re.fullmatch(r"4 rows, 14 tokens, backend reference, .* MB/s\)\n", err)


def test_options(command, capsys):
    assert main([*command, "in.txt", "--no-special-tokens", "--no-lower-case"]) == 0
    assert parse(capsys.readouterr().out) == [ids("Hello world ##s"), [], ids("中 文")]


def test_the_tokenizer_type_overrules_the_config(command, capsys):
    save(Path("model"), PIECES, config={"model_type": "albert"})
    command += ["in.txt", "--model", "model"]
    assert main(command) == 2
    assert_one_error(capsys, "albert")
    assert main([*command, "--tokenizer-type", "bert"]) == 0
    assert parse(capsys.readouterr().out) == ROWS
    assert main([*command, "--tokenizer-type", "gpt"]) == 2
    assert_one_error(capsys, "'bert' or 'mpnet'")


def test_the_tokenizer_type_in_python():
    model = save(Path("model"), PIECES, config={"model_type": "albert"})
    encode_files("in.txt", "out.jsonl", model, tokenizer_type="bert")
    assert parse(Path("out.jsonl").read_text()) == [{"input_ids": row} for row in ROWS]
    tok = Tokenizer.from_pretrained(model, backend="reference", tokenizer_type="bert")
    assert encode_files("in.txt", "out.npy", tok, tokenizer_type="bert").rows == 3
    with pytest.raises(ValueError, match="loaded as BertTokenizer, which tokenizer_type='mpnet'"):
        encode_files("in.txt", "other.npy", tok, tokenizer_type="mpnet")


def test_the_tokenizer_type_is_recorded_only_where_it_is_given(command, capsys):
    assert main([*command, "in.txt", "-o", "out.npy"]) == 0
    record = json.loads(Path("out.npy.meta").read_text())
    assert record["fingerprint"] == "0e79c4f88f66568ee094351c6e6bf44a"  # as in release 0.1.0
    command += ["in.txt", "-o", "parts"]
    assert main(command) == 0
    capsys.readouterr()
    assert main([*command, "--tokenizer-type", "bert"]) == 2
    assert_one_error(capsys, "other options (tokenizer_type=None)")
    assert main([*command, "--tokenizer-type", "bert", "--overwrite"]) == 0
    assert main([*command, "--tokenizer-type", "bert"]) == 0
    assert "0 parts written, 1 kept" in capsys.readouterr().err


def test_a_line_end_is_no_part_of_the_row(command, capsys):
    added = {"30": token("\n"), "31": token("\r")}
    save(Path("model"), PIECES, tokenizer_config={"added_tokens_decoder": added})
    Path("in.txt").write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    assert main([*command, "in.txt", "--model", "model"]) == 0
    assert parse(capsys.readouterr().out) == ROWS


def test_an_output_is_replaced_only_with_overwrite(command, capsys):
    Path("out.jsonl").write_text("old")
    assert main([*command, "in.txt", "-o", "out.jsonl"]) == 2
    assert_one_error(capsys, "pass --overwrite")
    assert Path("out.jsonl").read_text() == "old"
    assert main([*command, "in.txt", "-o", "out.jsonl", "--overwrite"]) == 0
    assert parse(Path("out.jsonl").read_text()) == [{"input_ids": row} for row in ROWS]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("backend", ["reference", "cpu"])
def test_bad_utf8_names_its_line_and_leaves_no_output(backend, command, capsys, monkeypatch):
    assert main([*command, "in.txt", "--backend", backend]) == 0
    capsys.readouterr()  # a backend may say that it is compiling, on its first use
    monkeypatch.setattr(pipeline, "BLOCK_BYTES", 1000)
    # Taking out the line end would join these two halves into a valid character.
    Path("bad.txt").write_bytes(b"hello\n" * 2000 + b"caf\xc3\n\xa9\n")
    assert main([*command, "in.txt", "bad.txt", "-o", "out.jsonl", "--backend", backend]) == 2
    assert_one_error(capsys, "bad.txt, line 2001: not valid UTF-8")
    assert sorted(path.name for path in Path().iterdir()) == ["bad.txt", "in.txt"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("rows.txt", b"PK\x03\x04", "is a zip archive"),
        ("rows.txt", "привет мир\n".encode("utf-16-le") * 3, "UTF-16 with no byte-order mark"),
        ("rows.txt", "hello\n".encode("utf-16-be"), "UTF-16 with no byte-order mark"),
        ("rows.txt", "a\ncafé!\n".encode("latin-1"), "line 2: not valid UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_plain_text_is_refused(name, content, message, command, capsys):
    Path(name).write_bytes(content)
    assert main([*command, name]) == 2
    assert_one_error(capsys, message)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "Missing argument"),
        (["in.txt", "--colour"], 2, "--colour"),
        (["in.txt", "gone.txt"], 2, "there is no file gone.txt"),
        (["in.txt", "-o", "out.csv"], 2, "name a .parquet, .arrow, .jsonl, .npy or .bin"),
        (["in.txt", "-o", "gone/out.jsonl"], 2, "cannot write gone/out.jsonl"),
        (["in.txt", "--model", "./gone"], 2, "there is no file or folder ./gone"),
        (["in.txt", "--model", "in.txt"], 2, "lacks the unknown token"),
        (["in.txt", "--backend", "gpu"], 2, "there is no backend 'gpu'"),
        (["in.txt", "--backend", "tests.plugins:NoGpu"], 2, "no GPU was found"),
        (["in.txt", "--backend", "tests.plugins:OutOfMemory"], 1, "too much text"),
    ],
)
def test_an_error_is_one_line(arguments, status, message, command, capsys):
    assert main([*command, *arguments]) == status
    assert_one_error(capsys, message)


def test_standard_input(command):
    result = run_python("-m", "warppiece", *command, "-", input=TEXT, encoding="utf-8")
    assert (result.returncode, parse(result.stdout)) == (0, ROWS)


def test_a_closed_pipe_is_quiet(command):
    reader, writer = os.pipe()
    os.close(reader)
    result = run_python("-m", "warppiece", *command, "-", input="hello", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
def test_a_full_disk_is_a_failed_job(command):
    with Path("/dev/full").open("wb") as full:
        result = run_python("-m", "warppiece", *command, "-", input="hello", stdout=full)
    assert result.returncode == 1
    assert result.stderr == "warppiece: error: [Errno 28] No space left on device\n"


def test_help_lists_the_commands(capsys):
    assert main(["--help"]) == 0
    assert {"encode", "hash-vocab", "backends"} <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize("options", [{}, {"seed": 5}, {"generator": "legacy"}])
def test_hash_vocab(options, vocab):
    hash_vocab(vocab, "expected.txt", **options)
    flags = [f"--{name}={value}" for name, value in options.items()]
    assert main(["hash-vocab", str(vocab), "out.txt", *flags]) == 0
    assert Path("out.txt").read_bytes() == Path("expected.txt").read_bytes()


def test_hash_vocab_of_a_missing_file(capsys):
    assert main(["hash-vocab", "gone.txt", "out.txt"]) == 2
    assert_one_error(capsys, "cannot read gone.txt")


def test_a_real_corpus_gets_hugging_faces_ids(shared, capsys, monkeypatch):
    monkeypatch.setattr(pipeline, "BLOCK_BYTES", 100_000)
    model = shared / "data" / "bert-base-multilingual-cased"
    rows = (shared / "corpus" / "multilingual.txt").read_bytes().decode().split("\n")[::10]
    Path("in.txt").write_text("\n".join(rows) + "\n", encoding="utf-8")
    assert main(["encode", "in.txt", "--model", str(model)]) == 0
    assert parse(capsys.readouterr().out) == BertTokenizer.from_pretrained(model)(rows)["input_ids"]

"""Files, with a model for which every space and line end is a token."""

import json
from pathlib import Path

import pytest

from tests.corpus.support import load, numbered, write_lines
from tests.formats.bpe.support import FOLDERS, generic, model, write
from warppiece import Tokenizer, encode_files
from warppiece._cli import main

ROWS = ["Hello, world ", "", "  indented", "\ttab é", " "]


def tokenizer(files, **keywords):
    return Tokenizer.from_pretrained(write(Path("model"), files), backend="reference", **keywords)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("last", [True, False])
def test_a_lines_end_is_not_part_of_its_row(end, last, small_blocks):
    tok, rows = tokenizer(FOLDERS["gpt2"]), ROWS * 30
    Path("in.txt").write_bytes((end.join(rows) + end * last).encode())
    command = ["encode", "in.txt", "--model", "model", "--backend", "reference", "-o", "out.npy"]
    assert main(command) == 0
    assert load("out.npy") == {"input_ids": tok(rows)["input_ids"]}


def test_line_ends_inside_a_field_are():
    tok, rows = tokenizer(FOLDERS["llama 3"]), ["a\n", "\r\nb\n\n"]
    write_lines("in.jsonl", [json.dumps({"text": row}) for row in rows])
    encode_files("in.jsonl", "out.npy", tok)
    assert load("out.npy") == {"input_ids": tok(rows)["input_ids"]}


def test_windows_padded_on_the_left():
    tok = tokenizer(FOLDERS["llama 3"], padding_side="left")
    options = {"max_length": 5, "stride": 1}
    with pytest.raises(ValueError, match="needs a pad token"):
        encode_files(write_lines("in.txt", ROWS), "out.npy", tok, padding=True, max_length=5)
    tok.pad_token = tok.eos_token
    encode_files("in.txt", "out.npy", tok, padding=True, windows=True, **options)
    called = tok(
        ROWS, padding="max_length", truncation=True, return_overflowing_tokens=True, **options
    )
    for name in ("input_ids", "attention_mask"):
        assert load("out.npy")[name] == called[name]


@pytest.mark.parametrize(
    ("files", "keywords"),
    [
        (generic(model=model(merges=model()["merges"][::-1])), {"add_bos_token": True}),
        (generic(model=model(ignore_merges=True)), {"add_bos_token": True}),
        (generic(normalizer={"type": "NFC"}), {"add_bos_token": True}),
        (FOLDERS["tiktoken's spelling"], {"add_bos_token": True}),
        (generic(), {"add_eos_token": True, "eos_token": "<s>"}),
    ],
    ids=["merges", "ignore_merges", "NFC", "the split", "the end that a token is at"],
)
def test_a_folder_resumes_only_with_the_same_rules(files, keywords, small_blocks):
    write_lines("in.txt", numbered(200))
    first = encode_files("in.txt", "parts", tokenizer(generic(), add_bos_token=True))
    for path in (next(Path("parts").glob("part-*")), Path("parts/_SUCCESS")):
        path.unlink()
    with pytest.raises((ValueError, FileExistsError), match="--overwrite"):
        encode_files("in.txt", "parts", tokenizer(files, **keywords))
    second = encode_files("in.txt", "parts", tokenizer(generic(), add_bos_token=True))
    assert (second.parts_written, second.parts_kept) == (1, first.parts_written - 1)


def test_tokenizer_type_must_be_the_one_that_was_loaded():
    tok = tokenizer(FOLDERS["gpt2"])
    encode_files(write_lines("in.txt", ROWS), "a.npy", tok, tokenizer_type="gpt2")
    with pytest.raises(ValueError, match="was loaded as GPT2Tokenizer"):
        encode_files("in.txt", "b.npy", tok, tokenizer_type="roberta")

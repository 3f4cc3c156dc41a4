import hashlib
import os

import pytest

from tests.reference.cudf.support import SPECIALS, naive_hash_text, numbered
from warppiece._cudf.hash_vocab import hash_vocab
from warppiece._formats.wordpiece.hash_file import read_hash_file

WORDS = [*SPECIALS, "this", "##ing", "tést", "中", "a\u2028b", "a\x85b"]
CLEAN = "\n".join(WORDS) + "\n"


@pytest.fixture
def build(tmp_path):
    """Hash a vocabulary given as text or bytes, and return the output's path."""

    def build(contents, **options):
        data = contents.encode() if isinstance(contents, str) else contents
        (tmp_path / "vocab.txt").write_bytes(data)
        hash_vocab(tmp_path / "vocab.txt", str(tmp_path / "hash.txt"), **options)
        return tmp_path / "hash.txt"

    return build


@pytest.mark.parametrize(
    ("folder", "generator", "expected"),
    [
        ("bert-base-uncased", "current", "bert-base-uncased-hash.txt"),
        ("cudf/bert_base_cased_sampled", "current", "bert_base_cased_sampled/vocab-hash.txt"),
        ("cudf/bert_base_cased_sampled", "legacy", "bert_base_cased_sampled/vocab-hash-legacy.txt"),
    ],
)
def test_cudf_files_byte_for_byte(shared, build, folder, generator, expected):
    output = build((shared / "data" / folder / "vocab.txt").read_bytes(), generator=generator)
    assert output.read_bytes() == (shared / "data/cudf" / expected).read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "generator"),
    [
        ("bert-base-uncased", "legacy"),
        ("bert-base-cased", "current"),
        ("bert-base-cased", "legacy"),
    ],
)
def test_other_bert_files_equal_the_naive_builder(shared, build, model, generator):
    text = (shared / "data" / model / "vocab.txt").read_text(encoding="utf-8")
    tokens = {line.strip(): index for index, line in enumerate(text.split("\n")[:-1])}
    expected = naive_hash_text(tokens, generator=generator).encode()
    actual = build(text, generator=generator).read_bytes()
    assert hashlib.sha256(actual).digest() == hashlib.sha256(expected).digest()


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN,
        CLEAN.removesuffix("\n"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["clean", "no-last-newline", "crlf", "cr", "trailing-space", "bom", "utf-16"],
)
def test_however_it_was_saved(build, contents, capsys):
    assert build(contents).read_bytes() == naive_hash_text(numbered(WORDS)).encode()
    assert capsys.readouterr() == ("", "")


def test_blank_line_is_a_token_and_a_repeat_takes_its_last_id(build):
    table = read_hash_file(build("[UNK]\n[CLS]\n[SEP]\nx\n\nx\ny\n"))
    assert [table.get(token) for token in ("", "x", "y")] == [4, 5, 6]
    assert len(table.slots) == 6


def test_other_special_tokens_and_seed(build):
    output = build("a\n</s>\n<s>\n<unk>\n", unk_tok="<unk>", first_token="<s>", sep_token="</s>")
    table = read_hash_file(output)
    assert (table.unknown_id, table.first_id, table.separator_id) == (3, 2, 1)
    assert build(CLEAN, seed=7).read_text() == naive_hash_text(numbered(WORDS), seed=7)


@pytest.mark.parametrize(
    ("contents", "error", "cause"),
    [
        ("", ValueError, "vocab.txt is empty"),
        ("\ufeff\r\n \n", ValueError, "vocab.txt is empty"),
        (b"[UNK]\n[CLS]\ncaf\xe9\n[SEP]\n", ValueError, "vocab.txt, line 3: not valid UTF-8"),
        (CLEAN + "\0\0\0", ValueError, "vocab.txt, line 11: a NUL byte"),
        ("[UNK]\n[CLS]\n", KeyError, r"vocab.txt: the special token '\[SEP\]' is not in"),
        ('{"model": {"vocab": {"[UNK]": 0}}}', ValueError, "one token a line"),
        (
            CLEAN + "extremely\nedetrkdv\n",
            ValueError,
            "vocab.txt, line 11 and line 12: the tokens 'extremely' and 'edetrkdv' share",
        ),
        (
            "".join(f"w{i}\n" for i in range(70_000)),
            ValueError,
            "vocab.txt, line 65537: too many tokens: 'w65536'",
        ),
    ],
    ids=["empty", "blank", "latin-1", "zeros", "no-sep", "json", "shared-key", "too-many"],
)
def test_bad_vocabulary_leaves_the_old_output(build, tmp_path, contents, error, cause):
    (tmp_path / "hash.txt").write_text("old")
    with pytest.raises(error, match=cause):
        build(contents)
    assert (tmp_path / "hash.txt").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hash.txt", "vocab.txt"]


def test_missing_vocabulary(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere\.txt"):
        hash_vocab(tmp_path / "nowhere.txt", tmp_path / "hash.txt")
    assert not list(tmp_path.iterdir())


def test_failed_write_leaves_no_file(build, tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        build(CLEAN)
    assert [path.name for path in tmp_path.iterdir()] == ["vocab.txt"]


@pytest.mark.parametrize("name", ["vocab.txt", "link.txt"])
def test_vocabulary_is_not_overwritten(tmp_path, name):
    vocab = tmp_path / "vocab.txt"
    vocab.write_bytes(CLEAN.encode())
    (tmp_path / "link.txt").symlink_to(vocab)
    with pytest.raises(ValueError, match="the vocabulary itself"):
        hash_vocab(vocab, tmp_path / name)
    assert vocab.read_bytes() == CLEAN.encode()

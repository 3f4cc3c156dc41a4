"""tiktoken's encodings. None is downloaded: each is made here, from a local file."""

import pickle
import re
import sys

import pytest
import tiktoken
from tiktoken.load import load_tiktoken_bpe

from tests.formats.bpe.support import END, TEXTS, encoding, encoding_parts, rank_lines, ranks
from tests.huggingface.twins import load_both
from tests.tiny import run_python
from warppiece import Tokenizer
from warppiece._cli import main
from warppiece.reference.bpe.patterns import PATTERNS

ROWS = [*TEXTS, " unreachable", "1234512345"]


@pytest.fixture
def rank_file(tmp_path, monkeypatch):
    """That of the encoding "tiny", which is registered as a plug-in's would be."""
    path = tmp_path / "tiny.tiktoken"
    path.write_text("\n".join(rank_lines()) + "\n")
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    constructors = {"tiny": lambda: encoding_parts(mergeable_ranks=load_tiktoken_bpe(str(path)))}
    monkeypatch.setattr(tiktoken.registry, "ENCODING_CONSTRUCTORS", constructors)
    monkeypatch.setattr(tiktoken.registry, "ENCODINGS", {})
    return path


def ids(tokenizer):
    return tokenizer(ROWS)["input_ids"]


@pytest.mark.parametrize("pattern", ["r50k_base", "cl100k_base", "o200k_base"])
def test_the_ids_are_tiktokens_also_once_saved_or_pickled(pattern, tmp_path):
    theirs = encoding(pat_str=PATTERNS[pattern])
    expected = theirs.encode_batch(ROWS, allowed_special="all")
    ours = Tokenizer.from_tiktoken(theirs, "reference")
    ours.save_pretrained(tmp_path)
    for each in (ours, pickle.loads(pickle.dumps(ours)), *load_both(tmp_path)):
        assert ids(each) == expected
        assert each.batch_decode(expected) == ROWS
        assert each.eos_token_id == theirs.eot_token
    ordinary = Tokenizer.from_tiktoken(theirs, "reference", split_special_tokens=True)
    assert ids(ordinary) == theirs.encode_ordinary_batch(ROWS)


def test_new_tokens_come_after_the_last_id_and_keep_theirs(tmp_path):
    theirs = encoding()
    ours = Tokenizer.from_tiktoken(theirs, "reference", pad_token="<p>", add_eos_token=True)
    ours.add_tokens(["<y>"])
    expected = [theirs.n_vocab, theirs.n_vocab + 1, theirs.eot_token]
    ours.save_pretrained(tmp_path)
    for each in (ours, *load_both(tmp_path)):
        assert each.encode("<p><y>") == expected


def test_saving_warns_of_an_id_that_cannot_be_kept(tmp_path):
    ours = Tokenizer.from_tiktoken(encoding(special_tokens={"zz": 900, "yy": 905}), "reference")
    with pytest.warns(UserWarning, match="will get other ids"):
        ours.save_pretrained(tmp_path)


def test_by_name(rank_file, tmp_path, capsys):
    expected = encoding().encode_batch(ROWS, allowed_special="all")
    assert ids(Tokenizer.from_pretrained("tiktoken:tiny", backend="reference")) == expected
    tiktoken.get_encoding("tiny")
    assert ids(Tokenizer.from_pretrained("tiktoken:tiny", backend="reference")) == expected
    (tmp_path / "a.txt").write_text(f"{END}\n")
    command = ["encode", str(tmp_path / "a.txt"), "--model", "tiktoken:tiny"]
    assert main([*command, "--backend", "reference"]) == 0
    assert f"[{encoding().eot_token}]" in capsys.readouterr().out

    with pytest.raises(ValueError, match="no encoding 'tine': use one of tiny"):
        Tokenizer.from_pretrained("tiktoken:tine")
    with pytest.raises(ValueError, match="is a rank file"):
        Tokenizer.from_pretrained(rank_file)
    with pytest.raises(ValueError, match="local_files_only is for the Hugging Face hub"):
        Tokenizer.from_pretrained("tiktoken:tiny", local_files_only=True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("YQ==", "tiny.tiktoken, line 300: a token and its rank are expected"),
        ("YQ 5", "tiny.tiktoken, line 300: the token 'YQ' is not base64"),
        ("YQ== five", "tiny.tiktoken, line 300: the rank 'five' is not a number"),
        ("enp6 0", "and 'zzz' share the id 0"),
        ("enp6 2000000", "'zzz' must be an id from 0 to 1,999,999"),
    ],
)
def test_a_damaged_rank_file(rank_file, line, cause):
    lines = rank_lines()
    lines[299] = line
    rank_file.write_text("\n".join(lines))
    with pytest.raises(ValueError, match=re.escape(cause)):
        Tokenizer.from_pretrained("tiktoken:tiny")


def test_a_rank_file_that_cannot_be_fetched(rank_file):
    rank_file.unlink()
    with pytest.raises(OSError, match="tiktoken could not load tiny"):
        Tokenizer.from_pretrained("tiktoken:tiny")


def test_what_is_refused():
    with pytest.raises(ValueError, match=re.escape(r"tiktoken:tiny: the split pattern \w+|\W")):
        Tokenizer.from_tiktoken(encoding(pat_str=r"\w+|\W"))
    lacking = {token: rank for token, rank in ranks().items() if token != b"\x04"}
    with pytest.raises(ValueError, match="the byte 04 has no rank"):
        Tokenizer.from_tiktoken(encoding(mergeable_ranks=lacking))
    with pytest.raises(ValueError, match="add_prefix_space does not apply"):
        Tokenizer.from_tiktoken(encoding(), add_prefix_space=True)
    with pytest.raises(TypeError, match=r"takes a tiktoken\.Encoding, not str"):
        Tokenizer.from_tiktoken("gpt2")


def test_tiktoken_is_optional(vocab, monkeypatch):
    program = "import sys, warppiece; warppiece.Tokenizer.from_pretrained(sys.argv[1])"
    done = run_python("-c", f"{program}; assert 'tiktoken' not in sys.modules", str(vocab))
    assert done.returncode == 0, done.stderr
    monkeypatch.setitem(sys.modules, "tiktoken", None)
    with pytest.raises(ImportError, match="install the `tiktoken` extra"):
        Tokenizer.from_pretrained("tiktoken:gpt2")


def test_added_words_keep_their_ids_past_the_gaps(tmp_path):
    tok = Tokenizer.from_tiktoken(encoding(), backend="reference")
    tok.add_tokens(
        ["<first>", "warp", "<second>", *(f"piece{letter}" for letter in "abcdefghijkl")]
    )
    tok.save_pretrained(tmp_path)
    text = f"<first>warp the<second>piecea piecel<x>{END}"
    for again in load_both(tmp_path):
        assert again.encode(text) == tok.encode(text)

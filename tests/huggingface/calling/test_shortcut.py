"""The `cpu` backend's short way to padded rows gives what the general path does."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.formats.bpe.support import FOLDERS, write
from tests.huggingface.calling.support import ids, rows_of
from warppiece import Tokenizer
from warppiece._huggingface import tokenizer
from warppiece.implementations.cpu.short_batch import MOST_BYTES, MOST_CELLS, MOST_ROWS

ROWS = ["", "a", "abc, [MASK] É b 中", "b a 😀 ab, " * 30, "a b a b"]
FIXED = {"padding": "max_length", "truncation": True, "max_length": 7}
SHAPES = [
    FIXED,
    FIXED | {"add_special_tokens": False, "return_special_tokens_mask": True},
    FIXED | {"return_token_type_ids": False, "return_attention_mask": False},
    {"padding": True, "pad_to_multiple_of": 4, "split_special_tokens": True},
    {"padding": True, "truncation": True, "max_length": 40, "padding_side": "left"},
]


@pytest.fixture
def general_calls(monkeypatch):
    """Grows by one with each call that takes the general path."""
    calls, read_batch = [], tokenizer.read_batch
    monkeypatch.setattr(tokenizer, "read_batch", lambda *a: calls.append(a) or read_batch(*a))
    return calls


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name, value in expected.items():
        assert type(found[name]) is type(value)
        np.testing.assert_array_equal(np.asarray(found[name]), np.asarray(value), strict=True)
        assert isinstance(value, list) or np.asarray(found[name]).flags.c_contiguous
    assert rows_of(found) == rows_of(expected)


@pytest.mark.parametrize("kind", [None, "np", "pt"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_the_same_result(load, general_calls, side, kind):
    if kind == "pt":
        pytest.importorskip("torch")
    short, long = (load(name, truncation_side=side) for name in ("cpu", "reference"))
    for keywords in SHAPES:
        for texts in (ROWS, tuple(ROWS[:3]), ROWS[3:4], ROWS[:3] * 11):
            found = short(texts, return_tensors=kind, **keywords)
            assert (found.backend, general_calls) == ("cpu", [])
            assert_same(found, long(texts, return_tensors=kind, **keywords))
            general_calls.clear()


def test_with_bpe(tmp_path, general_calls):
    folder = write(tmp_path / "roberta", FOLDERS["roberta"])
    short, long = (Tokenizer.from_pretrained(folder, backend=name) for name in ("cpu", "reference"))
    for keywords in SHAPES:
        assert_same(*(each(ROWS, return_tensors="np", **keywords) for each in (short, long)))
    assert len(general_calls) == len(SHAPES)


def test_one_text_needs_no_padding(load, general_calls):
    found = load("cpu")("a b", return_tensors="np")
    assert (found["input_ids"].tolist(), general_calls) == ([ids("[CLS] a b [SEP]")], [])
    with pytest.raises(ValueError, match="do not make a tensor"):
        load("cpu")(["a b", "a"], return_tensors="np")


def test_tensors_for_another_device(load, torch, general_calls):
    found = load("cpu")(ROWS, return_tensors="pt", device="meta", **FIXED)
    assert not general_calls
    expected = load("reference")(ROWS, return_tensors="pt", device="meta", **FIXED)
    for name, tensor in expected.items():
        for fact in ("size", "stride", "storage_offset"):
            assert getattr(found[name], fact)() == getattr(tensor, fact)()
        assert found[name].device == tensor.device


@pytest.mark.parametrize(
    ("texts", "width"),
    [
        ([], 7),
        (["a"] * (MOST_ROWS + 1), 7),
        (["a", " " * MOST_BYTES + "b"], 7),
        (["a"], MOST_CELLS + 1),
        (["a", "a" * 5000 + " b"], 7),  # a word that needs more working memory
        ([("a", "b")], 7),
    ],
)
def test_what_it_leaves_to_the_general_path(load, general_calls, texts, width):
    keywords = FIXED | {"max_length": width, "return_tensors": "np"}
    found = load("cpu")(texts, **keywords)
    assert len(general_calls) == 1
    np.testing.assert_equal(dict(found), dict(load("reference")(texts, **keywords)))


def test_errors_are_the_general_paths(load):
    tok = load("cpu")
    tok(ROWS, padding=True)
    with pytest.raises(ValueError, match="padding=1 is not one of"):
        tok(ROWS, padding=1)
    with pytest.raises(TypeError, match="max_length must be an integer"):
        tok(ROWS, padding=True, truncation=True, max_length=[3])
    with pytest.raises(TypeError, match="row 1 is not a str but None"):
        tok(["a", None], **FIXED)
    with pytest.raises(ValueError, match="row 0 is not valid Unicode"):
        tok(["a " * 99 + "\ud800"], **FIXED)


def test_a_result_is_the_callers_own(load):
    tok, texts = load("cpu"), ["ab c", "a"]
    first = tok(texts, padding=True, return_tensors="np")
    texts[:] = ["b b b"]
    tok(texts, padding=True, return_tensors="np")["input_ids"][:] = -1
    assert first["input_ids"].tolist() == [ids("[CLS] ab c [SEP]"), ids("[CLS] a [SEP] [PAD]")]
    assert pickle.loads(pickle.dumps(first)).word_ids(1) == [None, 0, None, None]


def test_a_changed_setting_is_seen(folders):
    tok = Tokenizer.from_pretrained(folders["BertTokenizer"], backend="cpu")
    assert tok(["a", ""], padding=True)["attention_mask"][1] == [1, 1, 0]
    tok.padding_side = "left"
    assert tok(["a", ""], padding=True)["attention_mask"][1] == [0, 1, 1]
    tok.add_tokens(["a b"])
    assert tok(["a b"], padding=True)["input_ids"][0][1] == len(tok) - 1


def test_many_threads_at_once(load):
    batches = [[f"{'ab ' * size}c"] * size for size in range(1, 30)]
    expected = [load("reference")(batch[:1])["input_ids"] * len(batch) for batch in batches]
    tok = load("cpu")
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda batch: tok(batch, padding=True)["input_ids"], batches * 10)
    assert list(found) == expected * 10

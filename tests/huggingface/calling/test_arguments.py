"""Shapes of input, and everything that is refused."""

import logging
import tracemalloc

import numpy as np
import pytest

from tests.huggingface.calling.support import ids
from warppiece import Text, Tokenizer
from warppiece._huggingface import tokenizer as tokenizer_module

LONG = "a b c a b c"
WORDS = {"is_split_into_words": True}


def test_shapes(tok):
    one, pair = ids("[CLS] a [SEP]"), ids("[CLS] a [SEP] b [SEP]")
    assert tok("a").input_ids == tok("a", "").input_ids == one
    assert tok(("a", "a")).input_ids == [one, one]
    assert tok([("a", "b")]).input_ids == tok([["a", "b"]]).input_ids == [pair]
    assert tok(["a"], [""]).input_ids == [ids("[CLS] a [SEP] [SEP]")]
    assert tok("a", return_tensors="np").input_ids.tolist() == [one]
    assert tok("a", return_overflowing_tokens=True).input_ids == [one]
    assert tok("a", return_length=True).length == [3]


@pytest.mark.parametrize("pair", [None, []])
@pytest.mark.parametrize("padding", [False, True, "max_length"])
@pytest.mark.parametrize("extras", [False, True])
def test_an_empty_batch(tok, pair, padding, extras):
    keywords = {"return_overflowing_tokens": extras, "return_offsets_mapping": extras}
    keywords |= {"padding": padding, "truncation": True, "max_length": 8}
    out = tok([], pair, **keywords)
    assert set(map(len, out.values())) == {0}
    assert out.encodings == []
    width = 8 if padding == "max_length" else 0
    assert tok([], pair, return_tensors="np", **keywords).input_ids.shape == (0, width)


def test_columns_and_text_are_batches(tok):
    expected = tok(["é a", "b"], ["c", "中"], return_offsets_mapping=True)
    inside = Text("xxé abyy".encode(), [2, 6, 7])
    assert tok(inside, np.array(["c", "中"]), return_offsets_mapping=True) == expected
    assert tok(inside, return_offsets_mapping=True).offset_mapping[0][1:3] == [(0, 1), (2, 3)]


def test_special_tokens_are_split_for_one_call(load, target):
    whole, split = ids("[MASK]"), ids("[ mask ]")
    for default in (False, True):
        tok = load(target.spec, split_special_tokens=default)
        for asked in (True, False, None):
            out = tok("[MASK]", add_special_tokens=False, split_special_tokens=asked)
            assert out.input_ids == (split if (default if asked is None else asked) else whole)
            assert out[0].ids == out.input_ids


@pytest.mark.parametrize(
    ("arguments", "keywords", "error", "message"),
    [
        ([None], {}, ValueError, "text"),
        ([b"a"], {}, ValueError, "bytes"),
        ([["a", None]], {}, TypeError, "row 1"),
        ([["a", "b"], ["a", 3]], {}, TypeError, "^in the second texts, row 1 is not a str"),
        ([[("a", "b"), ("a", "\ud800")]], {}, ValueError, "^in the second texts, row 1 .* U.D800"),
        ([[["a", "b"], [], ["c", 3]]], WORDS, TypeError, "^row 2, word 1 is not a str"),
        ([[["a", "b"], ["\ud800"]]], WORDS, ValueError, "^row 1, word 0 is not valid Unicode"),
        ([["a"], ["b", None]], WORDS, TypeError, "^in the second texts, row 0, word 1 is not"),
        ([[["a", "b"]], [["a"], ["b"]]], WORDS, ValueError, "has 1 rows, but text_pair has 2"),
        (["a"], {"add_special_tokens": None}, TypeError, "add_special_tokens"),
        ([["a", "b"], ["a"]], {}, ValueError, "text_pair has 1"),
        ([["a"], "b"], {}, TypeError, "text_pair"),
        (["a", ["b"]], {}, TypeError, "text_pair"),
        ([[("a", "b"), "cd"]], {}, TypeError, "row 1"),
        ([[["a", "b", "c"]]], {}, TypeError, "is_split_into_words"),
        (["a"], {"is_split_into_words": True}, TypeError, "must be a list"),
        ([[["a"], "b"]], {"is_split_into_words": True}, TypeError, "row 1"),
        (["a"], {"max_lenght": 3}, TypeError, "max_lenght"),
        (["a"], {"truncation_side": "left"}, TypeError, "truncation_side"),
        (["a"], {"padding": "most"}, ValueError, "padding='most'"),
        (["a"], {"padding": []}, ValueError, "padding="),
        (["a"], {"truncation": 1}, ValueError, "truncation=1"),
        (["a"], {"padding_side": "top"}, ValueError, "padding_side"),
        (["a"], {"return_tensors": "mlx"}, ValueError, "return_tensors='mlx'"),
        (["a"], {"max_length": -1}, ValueError, "max_length"),
        (["a"], {"max_length": 4.0}, TypeError, "max_length"),
        (["a"], {"max_length": 1}, ValueError, "no room"),
        (["a", "b"], {"max_length": 2}, ValueError, "no room"),
        (["a"], {"max_length": 4, "stride": 3}, ValueError, "stride=3"),
        (["a"], {"device": "cpu"}, ValueError, "return_tensors"),
        (["a"], {"device": "cuda", "return_tensors": "np"}, ValueError, "NumPy"),
    ],
)
def test_bad_arguments_are_named(host_tok, arguments, keywords, error, message):
    with pytest.raises(error, match=message):
        host_tok(*arguments, **keywords)


@pytest.mark.parametrize(
    ("pair", "keywords", "message"),
    [
        (None, {"max_length": 4, "stride": 2}, "row 1 has a text cut to 2"),
        (None, {"max_length": 4, "truncation": "only_second"}, "row 1 .* no second text"),
        (["", "a"], {"max_length": 5, "truncation": "only_second"}, "row 1 cannot be cut"),
        (["", LONG], {"max_length": 5, "truncation": "only_first"}, "row 1 cannot be cut"),
        (None, {"return_tensors": "np"}, "rows of 3 to 8 tokens"),
        (None, {"return_tensors": "np", "padding": "max_length", "max_length": 4}, "4 to 8"),
    ],
)
def test_rows_that_do_not_fit_are_named(tok, pair, keywords, message):
    with pytest.raises(ValueError, match=message):
        tok(["a", LONG], pair, **keywords)


def test_invalid_utf8_in_a_pair_names_its_side_and_row(tok):
    good, bad = ["a", "b"], Text(b"ab\xff", [0, 1, 3])
    with pytest.raises(ValueError, match=r"^row 1 is not valid UTF-8"):
        tok(bad, good)
    with pytest.raises(ValueError, match=r"^in the second texts, row 1 is not valid .* byte 1"):
        tok(good, bad)


def test_a_plugins_plain_error_names_its_side_too(load):
    test_invalid_utf8_in_a_pair_names_its_side_and_row(load("tests.plugins:PlainErrors"))


def test_padding_needs_a_pad_token(load):
    with pytest.raises(ValueError, match="pad_token"):
        load("reference", pad_token=None)(["a"], padding=True)


def test_a_max_length_with_no_effect_gets_a_warning(host_tok):
    with pytest.warns(UserWarning, match="max_length has no effect") as caught:
        assert len(host_tok(LONG, padding=True, max_length=4).input_ids) == 8
    assert caught[0].filename == __file__


def test_the_models_limit_is_the_default_and_is_noticed_once(load, caplog):
    tok = load("reference", model_max_length=5)
    tokenizer_module._notice_long_row.cache_clear()
    with caplog.at_level(logging.WARNING, "warppiece"):
        assert len(tok(LONG, truncation=True).input_ids) == 5
        assert len(tok("a", padding="max_length").input_ids) == 5
        tok(LONG, verbose=False)
        assert not caplog.records
        assert len(tok(LONG).input_ids) == len(tok(LONG).input_ids) == 8
    assert len(caplog.records) == 1


def test_mpnet_never_has_a_second_type(load):
    keywords = {"add_special_tokens": False, "return_overflowing_tokens": True, "max_length": 4}
    out = load("reference", "MPNetTokenizer")(LONG, LONG, return_token_type_ids=True, **keywords)
    assert out.token_type_ids == [[0] * 4] * 9


@pytest.mark.parametrize("return_tensors", [None, "np"])
@pytest.mark.parametrize("truncation", [False, True])
@pytest.mark.parametrize("max_length", [10**13, 10**30])
def test_padding_too_large_is_refused(tok, return_tensors, truncation, max_length):
    keywords = {"max_length": max_length, "truncation": truncation}
    with pytest.raises(MemoryError, match="GiB"):
        tok(["a", "b"], padding="max_length", return_tensors=return_tensors, **keywords)


def test_too_many_windows_are_refused(tok):
    text = "," * 200_000
    with pytest.raises(MemoryError, match="40,000,000,000 windows"):
        tok(text, text, max_length=5, return_overflowing_tokens=True)


@pytest.mark.parametrize("padding", [False, True, "max_length"])
def test_truncating_takes_no_memory_for_rows_times_the_longest(folders, padding, monkeypatch):
    monkeypatch.setenv("WARPPIECE_THREADS", "2")  # each has working memory of its own
    tok = Tokenizer.from_pretrained(folders["BertTokenizer"], backend="cpu")
    rows = ["a"] * 2000 + ["," * 100_000]
    tok("a")
    tracemalloc.start()
    try:
        out = tok(rows, truncation=True, max_length=128, padding=padding)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(out.input_ids[-1]) == 128
    assert peak < len(rows) * len(rows[-1]) // 8

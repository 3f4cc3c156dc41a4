"""Signatures, and cuDF's checks in cuDF's order."""

import inspect

import numpy as np
import pytest

from tests.cudf.support import CLS, SEP, lists
from warppiece import SubwordTokenizer, subword_tokenize

REQUIRED = inspect.Parameter.empty


@pytest.fixture
def tokenizer(load, hash_file):
    return load(hash_file, backend="reference")


def defaults(function):
    return [(name, p.default) for name, p in inspect.signature(function).parameters.items()]


def test_signatures(tokenizer):
    assert defaults(SubwordTokenizer) == [
        ("hash_file", REQUIRED),
        ("do_lower_case", True),
        ("backend", "auto"),
    ]
    assert defaults(tokenizer) == [
        ("text", REQUIRED),
        ("max_length", REQUIRED),
        ("max_num_rows", REQUIRED),
        ("add_special_tokens", True),
        ("padding", "max_length"),
        ("truncation", False),
        ("stride", 0),
        ("return_tensors", None),
        ("return_token_type_ids", False),
    ]
    assert defaults(subword_tokenize) == [
        ("text", REQUIRED),
        ("hash_file", REQUIRED),
        ("max_length", 64),
        ("stride", 48),
        ("do_lower", True),
        ("do_truncate", False),
        ("max_rows_tensor", 500),
        ("backend", "auto"),
    ]


def test_each_check_comes_before_the_next(tokenizer):
    call = {"max_length": 2**30, "max_num_rows": 2, "return_token_type_ids": True}
    call |= {"padding": "longest", "stride": 2**30, "return_tensors": "jax"}
    for error, message, remedy in [
        (NotImplementedError, "return_token_type_ids", {"return_token_type_ids": False}),
        (NotImplementedError, "truncation=True", {"truncation": True}),
        (NotImplementedError, "padding", {"padding": "max_length"}),
        (ValueError, "less than max_length", {"stride": -1}),
        (NotImplementedError, "return_tensors", {"return_tensors": "np"}),
        (RuntimeError, "negative", {"stride": 0}),
        (OverflowError, "2,147,483,647", {"max_length": 3}),
    ]:
        with pytest.raises(error, match=message) as caught:
            tokenizer(["1", "2"], **call)
        assert caught.type is error
        call |= remedy
    assert lists(tokenizer(["1", "2"], **call))[0] == [[CLS, 1, SEP], [CLS, 2, SEP]]


@pytest.mark.parametrize("truncation", [False, "do_not_truncate", 0, None])
def test_no_truncation_warns_at_the_callers_line(truncation, tokenizer):
    with pytest.warns(UserWarning, match="^When truncation is not True, .*overflowing") as caught:
        result = tokenizer(["1 2 3"], 2, 1, add_special_tokens=False, truncation=truncation)
    assert [warning.filename for warning in caught] == [__file__]
    assert lists(result)[0] == [[1, 2], [3, 0]]


@pytest.mark.parametrize("truncation", [True, 1, "longest_first", "only_first", np.True_])
def test_any_other_true_value_truncates(truncation, tokenizer):
    result = tokenizer(["1 2 3"], np.int64(2), None, False, "max_length", truncation, np.uint8(1))
    assert lists(result)[0] == [[1, 2]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ({"max_length": 8.0}, TypeError, "max_length must be an integer, not 8.0"),
        ({"max_length": None}, TypeError, "max_length must be an integer"),
        ({"stride": "2"}, TypeError, "stride must be an integer"),
        ({"max_length": 0}, ValueError, "max_length"),
        ({"max_length": 1}, ValueError, "no room"),
        ({"padding": True}, NotImplementedError, "padding"),
    ],
)
def test_bad_arguments_of_the_class(call, error, message, tokenizer):
    with pytest.raises(error, match=message):
        tokenizer(["1"], **{"max_length": 8, "max_num_rows": 1, "truncation": True} | call)


@pytest.mark.parametrize("text", [["1"], []])
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ({"max_length": 32}, RuntimeError, "stride, 48, must not exceed max_length, 32"),
        ({"stride": 65, "do_truncate": True}, RuntimeError, "must not exceed"),
        ({"stride": -1}, ValueError, "negative"),
        ({"max_length": 0, "stride": 0}, ValueError, "at least 1"),
        ({"max_length": 2**70}, OverflowError, "2,147,483,647"),
        ({"max_length": "64"}, TypeError, "max_length must be an integer"),
        ({"stride": 0.5}, TypeError, "stride must be an integer"),
    ],
)
def test_bad_arguments_of_the_function(text, call, error, message, hash_file):
    with pytest.raises(error, match=message):
        subword_tokenize(text, hash_file, **call, backend="reference")

"""`pad`, with transformers as the oracle."""

import copy
import warnings

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import DataCollatorWithPadding

from tests.huggingface.folders import config
from tests.huggingface.twins import load_both
from tests.tiny import PIECES, save

ROWS = [[2, 5, 3], [2, 3]]


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    return load_both(save(tmp_path_factory.mktemp("pad"), PIECES, **config(pad_token="[MASK]")))


def comparable(result):
    """Keys in their order, and each value with its type."""
    return [
        (name, type(value), str(value.dtype), value.tolist())
        if hasattr(value, "dtype")
        else (name, value)
        for name, value in result.items()
    ]


def outcome(tokenizer, examples, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = tokenizer.pad(copy.deepcopy(examples), **options)
        except ValueError:
            return ValueError
    if any(getattr(value, "dtype", None) == "O" for value in result.values()):
        return ValueError  # where Hugging Face makes an array of ragged rows, we refuse
    return comparable(result), len(caught)


OPTIONS = {
    "padding": st.sampled_from([True, False, "longest", "max_length", "do_not_pad"]),
    "max_length": st.integers(0, 9),
    "pad_to_multiple_of": st.integers(1, 4),
    "padding_side": st.sampled_from(["left", "right"]),
    "return_attention_mask": st.booleans(),
    "return_tensors": st.sampled_from(["np", "pt"]),
    "verbose": st.booleans(),
}


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.lists(st.integers(0, 20), min_size=1, max_size=5), min_size=1, max_size=3),
    st.sets(st.sampled_from(["attention_mask", "token_type_ids", "special_tokens_mask", "tags"])),
    st.sampled_from([1, 0.5]),
    st.sampled_from([list, np.array, torch.tensor]),
    st.sampled_from(["examples", "columns", "one"]),
    st.fixed_dictionaries({}, optional=OPTIONS),
    st.sampled_from([None, 7]),
)
def test_pad(both, rows, names, label, make, shape, options, limit):
    examples = [
        {"input_ids": make(row), "label": label}
        | {name: make([id_ % 2 for id_ in row]) for name in sorted(names)}
        for row in rows
    ]
    if shape == "columns":
        examples = {name: [example[name] for example in examples] for name in examples[0]}
    elif shape == "one" and make is list:
        examples = examples[0] | {"label": [label]}  # a bare number fails in Hugging Face
    for tokenizer in both:
        tokenizer.model_max_length = limit or int(1e30)
    ours, theirs = (outcome(tokenizer, examples, **options) for tokenizer in both)
    assert ours == theirs


@pytest.mark.parametrize(
    "examples",
    [
        {"input_ids": [[], [5]]},
        {"input_ids": [[], []]},
        {"input_ids": torch.tensor([[2, 3], [5, 6]]), "weight": torch.tensor([0.5, 1.0])},
        {"input_ids": ROWS, "label": [np.ones(2, np.float32)] * 2},
        {"input_ids": ROWS, "label": [torch.tensor(0.5), torch.tensor(1.0)]},
        {"input_ids": ROWS, "label": [True, False]},
        {"input_ids": ROWS, "label": [np.ones(2, np.float64)] * 2},
        {"input_ids": ROWS, "label": [np.ones(2, np.float16)] * 2},
        {"input_ids": ROWS, "label": [np.float64(0.1), np.float64(1)]},
        {"input_ids": ROWS, "label": [torch.tensor(0.1, dtype=torch.float64)] * 2},
        {"input_ids": ROWS, "label": [[1, 0.5], [0, 1]]},
    ],
)
def test_other_values(both, examples):
    ours, theirs = (t.pad(copy.deepcopy(examples), return_tensors="pt") for t in both)
    assert comparable(ours) == comparable(theirs)


@pytest.mark.parametrize("kind", [None, "np", "pt"])
@pytest.mark.parametrize("texts", ["hello", ["hello", "x x", ""]], ids=["(1, n)", "(choices, n)"])
def test_samples_of_two_dimensions_are_stacked(both, texts, kind):
    options = {"padding": "max_length", "max_length": 5, "return_tensors": kind}
    sample = dict(both[1]([texts] if isinstance(texts, str) else texts, **options))
    ours, theirs = (t.pad([sample, sample]) for t in both)
    assert sorted(comparable(ours)) == sorted(comparable(theirs))
    ours, theirs = (DataCollatorWithPadding(t)([sample | {"label": 1}] * 2) for t in both)
    assert sorted(comparable(ours)) == sorted(comparable(theirs))
    assert ours["input_ids"].shape == (2, len(sample["input_ids"]), 5)


def test_masks_of_two_dimensions_are_stacked_while_the_ids_are_padded(both):
    examples = [
        {"input_ids": torch.tensor(row), "attention_mask": torch.eye(3).long()} for row in ROWS
    ]
    ours, theirs = (comparable(t.pad(examples)) for t in both)
    assert ours == theirs


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        ([[[2, 5, 3]], [[2, 3]]], {}),
        ([[[2, 3]], [[2, 3], [2, 3]]], {}),
        ([[[2, 3]], [[2, 3]]], {"padding": "max_length", "max_length": 4}),
    ],
)
def test_samples_of_two_dimensions_cannot_be_padded(tokenizer, samples, options):
    with pytest.raises(ValueError, match="can stack them but not pad them"):
        tokenizer.pad({"input_ids": samples}, **options)


def test_a_column_of_strings_can_be_an_array_but_not_a_tensor(both):
    examples = {"input_ids": ROWS, "name": ["first", "second"]}
    ours, theirs = (t.pad(copy.deepcopy(examples), return_tensors="np") for t in both)
    assert comparable(ours) == comparable(theirs)
    with pytest.raises(ValueError, match="'name' does not hold numbers"):
        both[0].pad(examples, return_tensors="pt")


def test_the_result_of_a_call_is_padded_and_left_as_it_was(both):
    ours, texts = both[0], ["hello worlds", "x"]
    rows = ours(texts)
    assert ours.pad(rows) == ours.pad(list(map(ours, texts))) == ours(texts, padding=True)
    assert rows == ours(texts)


@pytest.mark.parametrize("make", [np.array, torch.tensor])
def test_a_lone_array_is_padded_where_hugging_face_fails(tokenizer, make):
    padded = tokenizer.pad({"input_ids": make([5])}, pad_to_multiple_of=2)["input_ids"]
    assert (type(padded), padded.tolist()) == (type(make([5])), [5, 0])


def test_nothing_to_pad(tokenizer):
    empty = {"input_ids": [], "attention_mask": []}
    assert dict(tokenizer.pad([])) == dict(tokenizer.pad({"input_ids": []})) == empty


def test_cupy_rows_give_cupy_arrays(tokenizer, use_target):
    if use_target("cupy").mode != "gpu":
        pytest.skip("CuPy's arrays need a GPU")
    import cupy

    padded = tokenizer.pad([{"input_ids": cupy.array(row)} for row in ROWS])["input_ids"]
    assert isinstance(padded, cupy.ndarray)
    assert padded.tolist() == [[2, 5, 3], [2, 3, 0]]


@pytest.mark.parametrize(
    ("columns", "options", "error", "message"),
    [
        ({"input_ids": None}, {}, ValueError, "needs 'input_ids'"),
        ({"input_ids": ["text"]}, {}, ValueError, "not of str"),
        ({"label": [1]}, {}, ValueError, "2 rows of 'input_ids', but 1 of 'label'"),
        ({"attention_mask": [np.eye(3), np.eye(2)]}, {}, ValueError, "one dimension"),
        ({"tags": ROWS}, {"return_tensors": "np"}, ValueError, "'tags' differ in length"),
        ({}, {"padding": "most"}, ValueError, "padding='most'"),
        ({}, {"padding_side": "top"}, ValueError, "padding_side='top'"),
        ({}, {"return_tensors": "tf"}, ValueError, "return_tensors='tf'"),
        ({}, {"pad_to_multiple_of": -8}, ValueError, "pad_to_multiple_of"),
        ({}, {"padding": "max_length", "max_length": 10**13}, MemoryError, "the padded rows"),
        ({}, {"truncation": True}, TypeError, "truncation"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_names_itself(tokenizer, columns, options, error, message):
    with pytest.raises(error, match=message):
        tokenizer.pad({"input_ids": ROWS} | columns, **options)

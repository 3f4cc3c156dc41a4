"""Random texts and options, against transformers."""

from functools import cache

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from tests.huggingface.calling.support import (
    CLASSES,
    load_theirs,
    look_ups,
    needs_exact_truncation,
    rows_of,
)
from warppiece import AddedToken, Tokenizer

transformers = pytest.importorskip("transformers")

FRAGMENTS = ["a ", "b ", "abc ", "É", ",", " ", "中", "한", "zz ", "\u200b", "[MASK]", " <mask>"]
STRATEGIES = [None, True, "longest_first", "only_first", "only_second", False]
SIDES = ["right", "left"]
FLAGS = [
    "add_special_tokens",
    "return_attention_mask",
    "return_length",
    "return_offsets_mapping",
    "return_special_tokens_mask",
    "return_token_type_ids",
    "split_special_tokens",
]

theirs_from = cache(load_theirs)


def examples(count):
    return settings(max_examples=count, deadline=None, suppress_health_check=list(HealthCheck))


def strings(fragments, most):
    return st.lists(st.sampled_from(fragments), max_size=most).map("".join)


@st.composite
def inputs(draw):
    in_words, paired = draw(st.booleans()), draw(st.booleans())
    text = st.lists(strings(FRAGMENTS, 3), max_size=5) if in_words else strings(FRAGMENTS, 12)
    rows = draw(st.integers(0, 3))  # 0 is one sample, and no batch
    side = st.lists(text, min_size=rows, max_size=rows) if rows else text
    arguments = (draw(side), draw(side)) if paired else (draw(side),)
    if rows and paired and draw(st.booleans()):
        arguments = (list(zip(*arguments, strict=True)),)
    return arguments, {"is_split_into_words": in_words}


def options(truncate):
    optional = {name: st.booleans() for name in FLAGS} | {
        "padding": st.sampled_from([True, "longest", "max_length", "do_not_pad", False]),
        "padding_side": st.sampled_from(SIDES),
        "pad_to_multiple_of": st.sampled_from([1, 2, 3]),
        "return_tensors": st.just("np"),
        "stride": st.integers(0, 3),
    }
    required = {
        "truncation": st.sampled_from(STRATEGIES if truncate else [False]),
        "max_length": st.integers(2, 14),
        "return_overflowing_tokens": st.booleans(),
        "verbose": st.just(False),
    }
    return st.fixed_dictionaries(required, optional=optional)


def their_result(theirs, arguments, keywords):
    """None where we must raise."""
    try:
        result = theirs(*arguments, **keywords)
    except BaseException as error:  # a panic in Rust is no Exception
        if type(error).__name__ not in ("ValueError", "Exception", "PanicException"):
            raise
        return None
    is_ragged = any(getattr(value, "dtype", None) == "O" for value in result.values())
    return None if is_ragged else result


def compare(ours, theirs, arguments, keywords):
    expected = their_result(theirs, arguments, keywords)
    if expected is None:
        with pytest.raises(ValueError):
            ours(*arguments, **keywords)
        return
    if keywords["truncation"] is not False and keywords.get("add_special_tokens", True):
        # A documented difference: they ignore a max_length that the template alone exceeds.
        template = theirs.num_special_tokens_to_add(expected.n_sequences == 2)
        assume(keywords["max_length"] >= template)
    if "MPNet" in type(theirs).__name__ and "token_type_ids" in expected:
        # Another: without special tokens, some of MPNet's overflowing rows get types of 1.
        assume(keywords.get("add_special_tokens", True) or "overflow_to" not in str(expected))

    found = ours(*arguments, **keywords)
    assert list(found) == list(expected)
    for name, value in expected.items():
        if keywords.get("return_tensors"):
            assert (found[name].dtype, found[name].tolist()) == (value.dtype, value.tolist()), name
        else:
            assert found[name] == value, name
    assert rows_of(found) == rows_of(expected)
    assert found.n_sequences == expected.n_sequences
    assert look_ups(found, len(found.encodings) - 1) == look_ups(expected, len(found.encodings) - 1)


@pytest.mark.parametrize(
    ("truncate", "count"),
    [
        (False, 100),
        pytest.param(True, 350, marks=needs_exact_truncation),
        pytest.param(True, 5000, marks=[needs_exact_truncation, pytest.mark.slow]),
    ],
)
def test_options(target, load, folders, truncate, count):
    @examples(count)
    @given(st.sampled_from(CLASSES), st.sampled_from(SIDES), inputs(), options(truncate))
    def check(name, side, given_inputs, keywords):
        arguments, shape = given_inputs
        ours = load(target.spec, name, truncation_side=side)
        compare(ours, theirs_from(folders[name], truncation_side=side), arguments, keywords | shape)

    check()


BETWEEN = [" ", " ", "\t", "\u3000", "\x85", "\u200b", "\u0301", "中", "a", "É", "😀", "한", ","]
CONTENTS = ["x", "Y", "ab", "[z]", "文", " w", "v ", "\u1112", "[UNK]"]


@pytest.mark.parametrize("count", [20, pytest.param(500, marks=pytest.mark.slow)])
def test_offsets_of_tokens_that_take_whitespace(target, folders, count):
    flag = st.booleans()
    flags = st.fixed_dictionaries({"lstrip": flag, "rstrip": flag, "normalized": flag})

    @examples(count)
    @given(
        st.sampled_from(CLASSES),
        st.fixed_dictionaries({"do_lower_case": flag, "tokenize_chinese_chars": flag}),
        st.dictionaries(st.sampled_from(CONTENTS), flags, min_size=1, max_size=4),
        st.randoms(use_true_random=True),
    )
    def check(name, rules, tokens, pick):
        ours = Tokenizer.from_pretrained(folders[name], backend=target.spec, **rules)
        theirs = load_theirs(folders[name], **rules)
        for content, options in tokens.items():
            ours.add_tokens([AddedToken(content, **options)])
            theirs.add_tokens([transformers.AddedToken(content, **options)])
        fragments = [*BETWEEN, *tokens, *tokens, "<mask>"]
        texts = ["".join(pick.choices(fragments, k=pick.randrange(9))) for _ in range(100)]
        found, expected = (tok(texts, return_offsets_mapping=True) for tok in (ours, theirs))
        for row, text in enumerate(texts):
            assert found[row].ids == expected[row].ids, text
            assert found["offset_mapping"][row] == expected["offset_mapping"][row], text
            assert found.word_ids(row) == expected.word_ids(row), text

    check()

"""cuDF's recorded results, and the right answers where it had a defect."""

import builtins
import json
import warnings

import pytest

from tests.cudf.support import CLS, ID, KEYS, SEP, bare_ids, lists, write_vocab
from warppiece import hash_vocab, subword_tokenize

CASE_COUNT = 27

RIGHT_ANSWERS = {
    "quirk-full-last-window": {"metadata": [[0, 0, 3], [0, 0, 3]]},
    "quirk-empty-row-sep": {
        "input_ids": [[101, 102, 0, 0, 0, 0], [101, 7632, 102, 0, 0, 0]],
        "attention_mask": [[1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0]],
    },
    "quirk-fixed-ids": {"input_ids": [[2, 4, 5, 3, 0, 0]]},
    "quirk-collision": {},  # a hash file cannot tell the two words apart
    "quirk-brackets": {
        "input_ids": [[101, 1031, 3198, 1033, 1031, 8945]],
        "attention_mask": [[1, 1, 1, 1, 1, 1]],
        "metadata": [[0, 0, 5]],
    },
}


@pytest.fixture(scope="module")
def cases(shared):
    found = list(map(json.loads, (shared / "cases/cudf.jsonl").read_bytes().splitlines()))
    assert len(found) == CASE_COUNT
    return found


def run(case, path, load, backend):
    if case["api"] == "subword_tokenize":
        return subword_tokenize(case["text"], path, **case["call"], backend=backend)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*overflowing tokens", UserWarning)
        return load(path, **case["init"], backend=backend)(case["text"], **case["call"])


@pytest.mark.parametrize("number", range(1, CASE_COUNT + 1))
def test_recorded_case(number, cases, shared, load, target, tmp_path):
    case = cases[number - 1]
    if "vocab" in case:
        paths = [write_vocab(tmp_path / "vocab.txt", case["vocab"]), tmp_path / "hash.txt"]
        hash_vocab(*paths)
    else:
        paths = [shared / case["hash_file"]]
    expected = case["expect"]
    if case["kind"].startswith("quirk-"):
        expected = expected | RIGHT_ANSWERS[case["kind"]]
    for path in paths:
        if "error" in expected:
            with pytest.raises(Exception) as caught:
                run(case, path, load, target.spec)
            assert caught.type is getattr(builtins, expected["error"])
        else:
            assert lists(run(case, path, load, target.spec)) == [expected[key] for key in KEYS]


def test_only_a_hash_file_has_collisions(uncased, shared, load, target):
    exact = load(shared / "data/bert-base-uncased/vocab.txt", backend=target.spec)
    text = ["edetrkdv", "extremely"]
    assert bare_ids(uncased, text) == [[5186], [5186]]
    assert bare_ids(exact, text) == [[3968, 3388, 8024, 2094, 2615], [5186]]


@pytest.mark.parametrize(
    ("lowercase", "text", "pieces"),
    [
        (True, "[MASK] [mask] [mAsK]", "[MASK] [MASK] [MASK]"),
        (True, "a[bos]x[PAD][unk][[Cls]][sep]", "a [BOS] x [PAD] [UNK] [ [CLS] ] [SEP]"),
        (True, "[ask] [EOS] [ MASK] [MASK", "[ ask ] [ eos ] [ mask ] [ mask"),
        (True, "[MÁSK] [MA\u200bSK] [MAS\u212a]", "[MASK] [MASK] [MASK]"),
        (True, "A É", "a e"),
        (False, "a[MASK]x [BOS]", "a [MASK] x [BOS]"),
        (False, "[mask] [MÁSK] [MA\u200bSK]", "[ mask ] [ [UNK] ] [ [UNK] ]"),
        (False, "A é", "A é"),
    ],
)
def test_bracketed_names_and_letter_case(lowercase, text, pieces, either_file, load, target):
    tokenizer = load(either_file, lowercase, backend=target.spec)
    assert bare_ids(tokenizer, [text]) == [[ID[piece] for piece in pieces.split()]]


def test_text_rules_are_hugging_faces(tokenizer):
    rows = bare_ids(tokenizer, ["x" * 100, "x" * 101, "a\ue000", "a\U0002b820a"], max_length=100)
    assert rows == [[ID["x"]] + [ID["##x"]] * 99, [ID["[UNK]"]], [ID["a"]], [ID["[UNK]"]]]


def test_a_name_never_spans_rows(tokenizer):
    expected = [[ID["["], ID["mask"]], [ID["]"], ID["x"]]]
    assert bare_ids(tokenizer, ["[MASK", "] x"]) == expected


def test_the_separator_follows_a_last_token_whose_id_is_0(tokenizer):
    ids, mask, metadata = lists(tokenizer(["1 0"], 6, 1, truncation=True))
    assert ids == [[CLS, 1, 0, SEP, 0, 0]]
    assert (mask, metadata) == ([[1, 1, 1, 1, 0, 0]], [[0, 1, 2]])


@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize(
    ("text", "ids", "metadata"),
    [
        ([" "], [0, 0], [0, 0, 0]),
        (["", ""], [0, 0, 0, 0], [0, 0, 0, 1, 0, 0]),
        (["", "1 2"], [0, 0, 1, 2], [0, 0, 0, 1, 0, 1]),
        ([None, "1 2"], [0, 0, 1, 2], [0, 0, 0, 1, 0, 1]),
        (["1 2", ""], [1, 2, 0, 0], [0, 0, 1, 1, 0, 0]),
        (["1 2", None], [1, 2, 0, 0], [0, 0, 1, 1, 0, 0]),
        ([None, None], [], []),
        ([], [], []),
    ],
)
def test_rows_without_tokens(text, ids, metadata, truncate, hash_file, target):
    result = subword_tokenize(text, hash_file, 2, 2, do_truncate=truncate, backend=target.spec)
    assert lists(result) == [ids, [min(token, 1) for token in ids], metadata]


@pytest.mark.parametrize("limit", [0, 1, 500, 2**40])
def test_the_row_limits_are_ignored(limit, tokenizer, hash_file, target):
    text = ["7"] * 501
    old = subword_tokenize(text, hash_file, max_rows_tensor=limit, backend=target.spec)
    assert lists(old)[0] == ([7] + [0] * 63) * 501
    assert lists(tokenizer(text, 3, limit, truncation=True))[0] == [[CLS, 7, SEP]] * 501

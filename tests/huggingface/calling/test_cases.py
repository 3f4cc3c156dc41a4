"""The stored answers of transformers 5.27.1, which need no transformers to check.

A model comes from the test data if it is there, and otherwise from the hub, or with
HF_HUB_OFFLINE=1 from the cache that HF_HUB_CACHE names.
"""

import json

import pytest

from warppiece import AddedToken, Tokenizer


def read_cases(shared):
    lines = (shared / "cases" / "huggingface.jsonl").read_text("utf-8").split("\n")
    return [json.loads(line) for line in lines if line]


def local_folder(shared, case):
    return shared / "data" / case["model"].removeprefix("google-bert/")


def answer(tok, case):
    try:
        out = tok(case["text"], case["text_pair"], **case["call"])
    except (TypeError, ValueError):
        return {"error": True}
    rows = range(len(out["input_ids"]))
    extras = {
        "word_ids": out.word_ids,
        "sequence_ids": out.sequence_ids,
        "decoded": lambda row: tok.decode(out["input_ids"][row]),
        "decoded_skip_special": lambda row: tok.decode(out["input_ids"][row], True),
    }
    asked = {key: list(map(get, rows)) for key, get in extras.items() if key in case["expect"]}
    return json.loads(json.dumps(dict(out) | asked))


def check(cases, source, backend):
    assert cases
    loaded = {}
    for case in cases:
        key = json.dumps([case["model"], case["init"], case.get("add_tokens")])
        if key not in loaded:
            loaded[key] = Tokenizer.from_pretrained(source(case), backend=backend, **case["init"])
            for token in case.get("add_tokens", ()):
                loaded[key].add_tokens([AddedToken(**token)])
        assert answer(loaded[key], case) == case["expect"], case["id"]


def check_local(shared, backend):
    cases = [case for case in read_cases(shared) if local_folder(shared, case).is_dir()]
    check(cases, lambda case: local_folder(shared, case), backend)


def test_with_the_test_data(shared, target):
    check_local(shared, target.spec)


def test_with_the_test_data_on_the_reference(shared):
    check_local(shared, "reference")


@pytest.mark.slow
def test_by_hub_name(shared, target):
    check(read_cases(shared), lambda case: case["model"], target.spec)


@pytest.mark.slow
def test_by_hub_name_on_the_reference(shared):
    check(read_cases(shared), lambda case: case["model"], "reference")

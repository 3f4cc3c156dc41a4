"""Loading, with transformers as the oracle."""

import json

import pytest
import transformers
from transformers import AutoTokenizer, BertTokenizer

from tests.huggingface.folders import FOLDERS, TEXTS, config
from tests.tiny import PIECES, save, tokenizer_json
from warppiece import Tokenizer
from warppiece._huggingface.loading.precedence import load


def assert_same(name, oracle=AutoTokenizer, **keywords):
    theirs = oracle.from_pretrained(name, **keywords)
    ours = Tokenizer.from_pretrained(name, backend="reference", **keywords)
    for special in (True, False):
        expected = theirs(TEXTS, add_special_tokens=special)["input_ids"]
        assert ours.encode_ragged(TEXTS, special).to_lists() == expected

    def flags(tokenizer):
        names = ("content", "single_word", "lstrip", "rstrip", "normalized", "special")
        tokens = tokenizer.added_tokens_decoder
        return {id_: [getattr(token, name) for name in names] for id_, token in tokens.items()}

    assert flags(ours) == flags(theirs)
    assert ours.get_vocab() == theirs.get_vocab()
    for key in (
        *("special_tokens_map", "extra_special_tokens", "model_input_names", "model_max_length"),
        *(
            "padding_side",
            "truncation_side",
            "clean_up_tokenization_spaces",
            "split_special_tokens",
        ),
    ):
        assert getattr(ours, key) == getattr(theirs, key), key

    found, pair = (each("hello", "world", return_token_type_ids=True) for each in (ours, theirs))
    assert found["input_ids"] == pair["input_ids"]
    assert found["token_type_ids"] == pair["token_type_ids"]


@pytest.mark.parametrize("case", FOLDERS)
def test_folder(case, tmp_path):
    assert_same(save(tmp_path, **FOLDERS[case]))


@pytest.mark.parametrize(
    "keywords",
    [
        {"do_lower_case": True},
        {"strip_accents": None},
        {"tokenize_chinese_chars": False},
        {"model_max_length": 9, "padding_side": "left", "truncation_side": "left"},
        {"split_special_tokens": True, "clean_up_tokenization_spaces": True},
        {"unk_token": "x", "cls_token": "<s>", "sep_token": "</s>", "bos_token": "<m>"},
        {"mask_token": transformers.AddedToken("<m>", lstrip=True)},
        {"pad_token": transformers.AddedToken("<m>", normalized=True)},
        {"additional_special_tokens": ("<extra>", transformers.AddedToken("<new>"))},
        {"never_split": ["hellox"], "do_basic_tokenize": False, "use_fast": True},
        {"tokenizer_type": "mpnet"},
    ],
    ids=lambda keywords: next(iter(keywords)),
)
def test_keywords_beat_the_files(keywords, tmp_path):
    settings = config(do_lower_case=False, strip_accents=True, model_max_length=512)
    assert_same(save(tmp_path, tokenizer=tokenizer_json(), **settings), **keywords)


def test_folder_saved_by_transformers(tmp_path):
    saved = BertTokenizer.from_pretrained(save(tmp_path / "old", PIECES), do_lower_case=False)
    saved.add_tokens(["<new>", transformers.AddedToken("hello", single_word=True)])
    saved.add_special_tokens({"extra_special_tokens": ["<extra>"], "mask_token": "<m>"})
    saved.save_pretrained(tmp_path / "new")
    assert_same(tmp_path / "new")


@pytest.mark.parametrize(
    "name", ["bert-base-uncased", "bert-base-cased", "bert-base-multilingual-cased"]
)
def test_folder_that_names_no_class_is_bert(name, shared):
    assert_same(shared / "data" / name, oracle=BertTokenizer)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "google-bert/bert-base-uncased",
        "google-bert/bert-base-cased",
        "google-bert/bert-base-multilingual-cased",
        "distilbert/distilbert-base-uncased",
        "distilbert/distilbert-base-cased-distilled-squad",
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/all-mpnet-base-v2",
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "intfloat/e5-small-v2",
        "dslim/bert-base-NER",
    ],
)
def test_hub_model(name):
    assert_same(name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("google-t5/t5-small", "Unigram"),
        ("FacebookAI/xlm-roberta-base", "Unigram"),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "Unigram"),
    ],
)
def test_other_hub_models_are_refused(name, kind):
    with pytest.raises(ValueError, match=f"holds a {kind} model"):
        load(name)


@pytest.mark.slow
def test_recorded_cases_that_need_only_loading(shared):
    lines = (shared / "cases" / "huggingface.jsonl").read_text(encoding="utf-8").split("\n")
    options = {"add_special_tokens", "return_offsets_mapping", "return_special_tokens_mask"}
    cases = [
        case
        for case in map(json.loads, filter(None, lines))
        if case["text_pair"] is None and set(case["call"]) <= options and "add_tokens" not in case
    ]
    assert len(cases) >= 20
    for case in cases:
        tokenizer = Tokenizer.from_pretrained(case["model"], backend="reference", **case["init"])
        out = tokenizer.encode_ragged(case["text"], case["call"].get("add_special_tokens", True))
        assert out.to_lists() == case["expect"]["input_ids"], case["id"]

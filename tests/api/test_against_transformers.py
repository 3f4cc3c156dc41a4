"""Loading, with transformers as the oracle."""

import json

import pytest
import transformers
from transformers import AutoTokenizer, BertTokenizer

from tests.api.tiny import PIECES, model, normalizer, save, template, token, tokenizer_json
from warppiece import Tokenizer
from warppiece._loading import load

TEXTS = [
    "",
    "Hello worlds, café CAFÉ 中文 hel\0lo",
    "[CLS] [MASK] [mask] x[SEP]x [PAD] [UNK] [unused5]",
    "<s> x <mask> </s> <pad> <unk> <MASK> <m> <M>",
    "<new> <NEW> x<new>x <extra> <EXTRA> <image> hellox xhello",
]


def assert_same(name, oracle=AutoTokenizer, **keywords):
    theirs = oracle.from_pretrained(name, **keywords)
    ours = load(name, **keywords)
    tokenizer = Tokenizer(ours, backend="reference")
    for special in (True, False):
        expected = theirs(TEXTS, add_special_tokens=special)["input_ids"]
        assert tokenizer.encode_ragged(TEXTS, special).to_lists() == expected

    flags = ("content", "single_word", "lstrip", "rstrip", "normalized", "special")
    assert {i: [getattr(t, flag) for flag in flags] for t, i in ours.added_tokens.items()} == {
        i: [getattr(t, flag) for flag in flags] for i, t in theirs.added_tokens_decoder.items()
    }
    added = {t.content: i for t, i in ours.added_tokens.items()}
    assert ours.vocabulary.pieces | added == theirs.get_vocab()
    assert ours.special_tokens == theirs.special_tokens_map
    assert list(ours.extra_special_tokens) == theirs.extra_special_tokens
    assert list(ours.model_input_names) == theirs.model_input_names
    assert (ours.model_max_length or int(1e30)) == theirs.model_max_length
    for key in ("padding_side", "truncation_side", "clean_up_tokenization_spaces"):
        assert getattr(ours, key) == getattr(theirs, key), key
    assert ours.split_special_tokens == theirs.split_special_tokens

    a, b = tokenizer.encode_ragged(["hello", "world"], add_special_tokens=False).to_lists()
    frame = ours.template.frame or ()
    first, second = [*frame[:1], *a, *ours.template.between], [*b, *frame[1:]]
    pair = theirs("hello", "world", return_token_type_ids=True)
    assert pair["input_ids"] == first + second
    assert pair["token_type_ids"] == [0] * len(first) + [ours.template.second_type_id] * len(second)


def config(name="BertTokenizer", **settings):
    return {"tokenizer_config": {"tokenizer_class": name, **settings}}


def generic(**sections):
    return {"tokenizer": tokenizer_json(**sections), **config("PreTrainedTokenizerFast")}


VOCAB = {"vocab": PIECES}
CASED = tokenizer_json(normalizer=normalizer(lowercase=False))
ODD_MODEL = model(continuing_subword_prefix="@@", max_input_chars_per_word=6, unk_token="x")
LEFT = {
    "truncation": {"direction": "Left", "max_length": 4, "strategy": "LongestFirst", "stride": 0},
    "padding": {
        "strategy": {"Fixed": 9},
        "direction": "Left",
        "pad_to_multiple_of": None,
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "[PAD]",
    },
}
FOLDERS = {
    "vocab.txt alone": VOCAB | config(),
    "vocab.txt with gaps": {"vocab": ["hello \t", "", "[UNK]", "a\u2028b", "x\x1f", *PIECES[2:]]}
    | config(pad_token="[MASK]"),
    "special tokens not in vocab.txt": {"vocab": ["[UNK]", *PIECES[5:]]} | config(),
    "cased": VOCAB | config(do_lower_case=False),
    "accents kept": VOCAB | config(strip_accents=False, tokenize_chinese_chars=False),
    "settings": VOCAB
    | config(
        "BertTokenizerFast",
        max_len=77,
        padding_side="left",
        clean_up_tokenization_spaces=True,
        model_input_names=["input_ids"],
    ),
    "no length limit": VOCAB | config(model_max_length=int(1e30)),
    "no pad token": VOCAB | config(pad_token=None),
    "split special tokens": {"tokenizer": tokenizer_json(token("<new>", special=False))}
    | config(split_special_tokens=True),
    "class by model type": VOCAB | {"config": {"model_type": "distilbert"}},
    "class in config.json": VOCAB
    | {"config": {"model_type": "roberta", "tokenizer_class": "BertTokenizer"}},
    "distilbert": VOCAB | config("DistilBertTokenizer") | {"config": {"model_type": "distilbert"}},
    "electra": VOCAB | config("ElectraTokenizer") | {"config": {"model_type": "electra"}},
    "mpnet": VOCAB | config("MPNetTokenizer", mask_token="<mask>"),
    "tokenizer.json beats vocab.txt": {"vocab": PIECES[::-1], "tokenizer": CASED} | config(),
    "BERT ignores the file's model": {"tokenizer": tokenizer_json(model=ODD_MODEL)} | config(),
    "sides from the file": {"tokenizer": tokenizer_json(**LEFT)} | config(),
    "sides overruled": {"tokenizer": tokenizer_json(**LEFT)} | config(padding_side="right"),
    "added in tokenizer.json": config()
    | {"tokenizer": tokenizer_json(token("<new>", False, single_word=True), token("hello", False))},
    "decoder beats tokenizer.json": {"tokenizer": tokenizer_json(token("<extra>"))}
    | config(added_tokens_decoder={"90": token("<new>", False), "4": token("[MASK]", False)}),
    "added_tokens.json": VOCAB
    | config(additional_special_tokens=["<extra>"])
    | {"added_tokens": {"<new>": 23, "<extra>": 22}},
    "special_tokens_map.json": VOCAB
    | config(mask_token="[MASK]")
    | {
        "special_tokens_map": {
            "mask_token": {"content": "<m>", "lstrip": True},
            "additional_special_tokens": ["<extra>", "<new>"],
        },
        "added_tokens": {"<new>": 22},
    },
    "typed tokens": VOCAB | config(mask_token={"__type": "AddedToken", **token("<m>", False)}),
    "a model's own roles": VOCAB
    | config(image_token="<image>", extra_special_tokens={"new_token": "<new>"}),
    "generic": generic(),
    "generic ignores do_lower_case": {"tokenizer": CASED}
    | config("TokenizersBackend", do_lower_case=True, mask_token="<m>"),
    "ModernBERT ignores the class": {"tokenizer": CASED, "config": {"model_type": "modernbert"}}
    | config(),
    "generic obeys the file": generic(model=ODD_MODEL, normalizer=normalizer(clean_text=False)),
    "generic with padding": generic(**LEFT),
    "no normaliser": generic(normalizer=None),
    "no post-processor": generic(post_processor=None),
    "bare template": generic(post_processor=template("A:0", "A:0 B:1")),
    "two separators": generic(
        post_processor=template("[CLS]:0 A:0 [SEP]:0", "[CLS]:0 A:0 [SEP]:0 [SEP]:0 B:0 [SEP]:0")
    ),
    "BertProcessing": generic(
        post_processor={"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]}
    ),
    "RobertaProcessing": generic(
        post_processor={
            "type": "RobertaProcessing",
            "sep": ["[SEP]", 3],
            "cls": ["[CLS]", 2],
            "trim_offsets": True,
            "add_prefix_space": False,
        }
    ),
}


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
        ("openai-community/gpt2", "BPE"),
        ("FacebookAI/roberta-base", "BPE"),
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

"""Tiny tokenizer folders of every kind that loading tells apart, and texts that show it."""

from tests.tiny import PIECES, model, normalizer, template, token, tokenizer_json

TEXTS = [
    "",
    "Hello worlds, café CAFÉ 中文 hel\0lo",
    "[CLS] [MASK] [mask] x[SEP]x [PAD] [UNK] [unused5]",
    "<s> x <mask> </s> <pad> <unk> <MASK> <m> <M>",
    "<new> <NEW> x<new>x <extra> <EXTRA> <image> hellox xhello",
]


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
    "a token before each text": generic(
        post_processor=template("[CLS]:0 A:0", "[CLS]:0 A:0 [CLS]:1 B:1")
    ),
    "several tokens on each side": generic(
        post_processor=template(
            "[CLS]:0 [SEP]:0 [CLS]:0 A:0 [SEP]:0 [SEP]:0",
            "[CLS]:0 [SEP]:0 [CLS]:0 A:0 B:1 [SEP]:1 [SEP]:1",
        )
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

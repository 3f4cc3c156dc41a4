"""Small byte-level tokenizers in each family's files, and texts that try their rules."""

import base64
import copy
import json
import random
from functools import cache

import tiktoken
import tokenizers

from tests.tiny import ROOT
from warppiece.reference.bpe.alphabet import ALPHABET, unspell
from warppiece.reference.bpe.patterns import PATTERNS

END = "<|endoftext|>"
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", END]
FRAGMENTS = [
    *(" ", " ", "  ", "   ", "\n", "\r\n", "\t", "\xa0", "\u2000", "\x04", "\x1d", "."),
    *("a", "the", " the", " token", "Hello", "'s", "'LL", "1", "12345", "/", "Ġ"),
    *("é", "e\u0301", "\u212a", "中文", "😀", "<mask>", "<s>", END, "<x>", "<y>", "zz"),
]
_draw = random.Random(15)
TEXTS = [
    *("Hello, world", " a  b <mask> c", f"x {END} y", "a 😀b", "a\x04 b.\x04.", "a  12"),
    *("".join(_draw.choices(FRAGMENTS, k=_draw.randint(1, 12))) for _ in range(70)),
]


@cache
def _trained():
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=420, initial_alphabet=list(ALPHABET), special_tokens=SPECIAL, show_progress=False
    )
    lines = (ROOT / "examples" / "sample.txt").read_text(encoding="utf-8").splitlines()
    tokenizer.train_from_iterator(lines + ["a    b 12345 the token..", "é😀 'LL\n\n"] * 9, trainer)
    return json.loads(tokenizer.to_str())


def model(without="", **fields):
    """`without` spells bytes that are to have no token."""
    found = copy.deepcopy(_trained()["model"])
    kept = [piece for piece in found["vocab"] if not set(piece) & set(without)]
    found["vocab"] = {piece: id_ for id_, piece in enumerate(kept)}
    found["merges"] = [pair for pair in found["merges"] if "".join(pair) in found["vocab"]]
    return found | fields


def byte_level(prefix=False, trim=True, regex=True):
    flags = {"add_prefix_space": prefix, "trim_offsets": trim, "use_regex": regex}
    return {"type": "ByteLevel", **flags}


def sequence(*steps, key="pretokenizers"):
    return {"type": "Sequence", key: list(steps)}


def split(pattern, *before, prefix=False, **fields):
    step = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    return sequence(*before, step | fields, byte_level(prefix, regex=False))


def template(single, pair):
    ids = [(token, SPECIAL.index(token)) for token in ("<s>", "</s>")]
    made = tokenizers.processors.TemplateProcessing(single=single, pair=pair, special_tokens=ids)
    return json.loads(made.__getstate__())


def roberta(prefix):
    flags = {"trim_offsets": True, "add_prefix_space": prefix}
    return {"type": "RobertaProcessing", "sep": ["</s>", 2], "cls": ["<s>", 0], **flags}


def added(*tokens):
    """The special tokens, and then these, each a content and its flags that are on."""
    flags = ("single_word", "lstrip", "rstrip", "normalized", "special")
    usual = [
        (content, "special lstrip" if content == "<mask>" else "special") for content in SPECIAL
    ]
    return [
        {"id": id_, "content": content, **{flag: flag in on.split() for flag in flags}}
        for id_, (content, on) in enumerate([*usual, *tokens])
    ]


def tokenizer_json(**sections):
    usual = {"added_tokens": added(), "post_processor": byte_level(True, False), "model": model()}
    return _trained() | {"decoder": byte_level()} | usual | sections


def generic(**sections):
    return named("PreTrainedTokenizerFast", {"bos_token": "<s>", "eos_token": "</s>"}, **sections)


def named(tokenizer_class, config=(), **sections):
    config = {"tokenizer_class": tokenizer_class, **dict(config)}
    return {"tokenizer.json": tokenizer_json(**sections), "tokenizer_config.json": config}


def typed(model_type, files):
    return files | {"config.json": {"model_type": model_type}}


def two_files(**config):
    merges = "".join(f"{left} {right}\n" for left, right in model()["merges"])
    files = {"vocab.json": model()["vocab"], "merges.txt": f"#version: 0.2\n{merges}"}
    return files | ({"tokenizer_config.json": config} if config else {})


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / name).write_bytes(text.encode())
    return folder


def ranks():
    pieces = [piece for piece in model()["vocab"] if piece not in SPECIAL]
    return {unspell(piece): rank for rank, piece in enumerate([*pieces, "Ġunreachable"])}


def encoding_parts(**changes):
    """The ids of the special tokens have gaps, as those of cl100k_base do."""
    special = {END: len(ranks()) + 1, "<x>": len(ranks()) + 9}
    parts = {"name": "tiny", "pat_str": PATTERNS["cl100k_base"], "mergeable_ranks": ranks()}
    return parts | {"special_tokens": special} | changes


def encoding(**changes):
    return tiktoken.Encoding(**encoding_parts(**changes))


def rank_lines():
    return [f"{base64.b64encode(token).decode()} {rank}" for token, rank in ranks().items()]


DIGITS = {"type": "Digits", "individual_digits": True}
NFC = {"type": "NFC"}
LLAMA_TEMPLATE = template("<s> $A", "<s> $A <s>:1 $B:1")
_RULES_OF_ITS_OWN = {
    "normalizer": NFC,
    "pre_tokenizer": split(PATTERNS["llama3"], DIGITS),
    "model": model(ignore_merges=True, merges=model()["merges"][:40]),
}
_STRIPPING = [("<x>", "rstrip normalized"), ("<y>", "lstrip rstrip"), ("zz", "lstrip normalized")]
_SPACES = [(" " * count, "normalized") for count in (2, 3, 4)]

FOLDERS = {
    "gpt2": typed("gpt2", {"tokenizer.json": tokenizer_json()}),
    "gpt2 with a prefix": named("GPT2Tokenizer", {"add_prefix_space": True}),
    "gpt2 overrules": named("GPT2TokenizerFast", {"add_bos_token": True}, **_RULES_OF_ITS_OWN),
    "gpt2 in two files": two_files(tokenizer_class="GPT2Tokenizer", add_bos_token=True),
    "roberta": typed("roberta", {"tokenizer.json": tokenizer_json()}),
    "roberta with a prefix": named("RobertaTokenizer", {"add_prefix_space": True}),
    "bart untrimmed": named("BartTokenizer", {"trim_offsets": False}, **_RULES_OF_ITS_OWN),
    "roberta in two files": typed("roberta", two_files()),
    "neox": named("GPTNeoXTokenizer", post_processor=LLAMA_TEMPLATE),
    "qwen": named("Qwen2Tokenizer", {"additional_special_tokens": ["<mask>", "<x>"]}),
    "qwen by its type": typed("qwen2", named("LlamaTokenizerFast", **_RULES_OF_ITS_OWN)),
    "the class before the type": typed("gpt2", named("RobertaTokenizer")),
    "phi3": typed("phi3", named("GPT2Tokenizer", **_RULES_OF_ITS_OWN)),
    "granite": typed("granite", named("GPT2Tokenizer", **_RULES_OF_ITS_OWN)),
    "llama's class": typed("llama", named("LlamaTokenizerFast", **_RULES_OF_ITS_OWN)),
    "llama with no class": typed("llama", {"tokenizer.json": tokenizer_json(**_RULES_OF_ITS_OWN)}),
    "llama 3": generic(
        **_RULES_OF_ITS_OWN,
        post_processor=sequence(byte_level(True, False), LLAMA_TEMPLATE, key="processors"),
    ),
    "modernbert": generic(
        normalizer=NFC,
        added_tokens=added(*_SPACES),
        post_processor=template("<s> $A </s>", "<s> $A </s> $B </s>"),
    ),
    "missing bytes": generic(
        model=model(without="ĄĝĊ"),
        pre_tokenizer=sequence(DIGITS, byte_level()),
        post_processor=None,
    ),
    "missing bytes after NFC": generic(model=model(without="K©Ã"), normalizer=NFC),
    "no space, but a prefix": generic(model=model(without="Ġ"), pre_tokenizer=byte_level(True)),
    "stripping": generic(added_tokens=added(*_STRIPPING), normalizer=NFC),
    "stripping, trimmed": generic(added_tokens=added(*_STRIPPING), post_processor=roberta(True)),
    "stripping pieces and spaces": generic(
        normalizer=NFC,
        added_tokens=added(
            ("<x>", "rstrip"), ("a", "lstrip single_word"), ("é", "lstrip normalized"), *_SPACES
        ),
        post_processor=roberta(False),
    ),
    "trimmed by ByteLevel": generic(added_tokens=added(*_SPACES), post_processor=byte_level(True)),
    "trimmed before a template": generic(
        pre_tokenizer=split(PATTERNS["o200k_base"], prefix=True),
        post_processor=sequence(byte_level(), LLAMA_TEMPLATE, key="processors"),
    ),
    "tiktoken's spelling": generic(pre_tokenizer=split(PATTERNS["cl100k_base"])),
    "line ends in the pattern": generic(
        normalizer=sequence(key="normalizers"),
        pre_tokenizer=split(
            PATTERNS["qwen"].replace(r"\r\n", "\r\n"), behavior="Removed", invert=True
        ),
        model=model(merges=[" ".join(pair) for pair in model()["merges"]]),
        decoder=None,
    ),
}

"""A tiny tokenizer, and ways to save it."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

PIECES = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
    *("hello", "world", "##s", "Hello", "cafe", "café", "中", "文", "##文", ",", "[", "]", "mask"),
    *("@@s", "<", ">", "x"),
]
IDS = {piece: index for index, piece in enumerate(PIECES)}


def ids(pieces):
    return [IDS[piece] for piece in pieces.split()]


def token(content, special=True, **flags):
    """An added token as the files spell it."""
    plain = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": not special}
    return {"content": content, **plain, "special": special, **flags}


def normalizer(**switches):
    usual = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None}
    return {"type": "BertNormalizer", **usual, "lowercase": True, **switches}


def model(**fields):
    usual = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "vocab": IDS}
    return {"type": "WordPiece", **usual, "max_input_chars_per_word": 100, **fields}


def template(single, pair):
    """A post-processor from text such as "[CLS]:0 A:0"."""

    def places(text):
        return [
            {"Sequence" if name in "AB" else "SpecialToken": {"id": name, "type_id": int(type_id)}}
            for name, type_id in (place.split(":") for place in text.split())
        ]

    known = {name: {"id": name, "ids": [IDS[name]], "tokens": [name]} for name in PIECES[2:4]}
    parts = {"single": places(single), "pair": places(pair), "special_tokens": known}
    return {"type": "TemplateProcessing", **parts}


def tokenizer_json(*added, **sections):
    listed = [*map(token, PIECES[:5]), *added]
    new_ids = iter(range(len(PIECES), len(PIECES) + len(added)))
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": IDS[t["content"]] if t["content"] in IDS else next(new_ids), **t} for t in listed
        ],
        "normalizer": normalizer(),
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": template("[CLS]:0 A:0 [SEP]:0", "[CLS]:0 A:0 [SEP]:0 B:1 [SEP]:1"),
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": model(),
        **sections,
    }


def save(folder, vocab=None, **files):
    """Write `vocab` as vocab.txt, and each other argument as the JSON file of that name."""
    folder.mkdir(parents=True, exist_ok=True)
    if vocab is not None:
        (folder / "vocab.txt").write_text("\n".join(vocab) + "\n", encoding="utf-8")
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content, indent=1), encoding="utf-8")
    return folder


def run_python(*arguments, env=None, **options):
    """A fresh interpreter on this checkout, with warnings as errors."""
    command = [sys.executable, "-W", "error", *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    environment = os.environ | (env or {})
    return subprocess.run(command, cwd=ROOT, env=environment, text=True, timeout=120, **options)

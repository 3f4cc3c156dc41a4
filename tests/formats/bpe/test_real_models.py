"""Published vocabularies on real text, against transformers and tiktoken."""

import json
from functools import cache

import pytest
import tiktoken
from transformers import AutoTokenizer

from tests.formats.bpe.support import TEXTS
from tests.huggingface.calling.support import rows_of
from tests.huggingface.twins import behaviour, load_both
from tests.implementations.support import CORPORA, corpus_rows
from warppiece import Tokenizer
from warppiece.harness.targets import Mode
from warppiece.implementations.registry import backend_class, backend_names

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("tiktoken_cache")]

ON_HUB = [
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "answerdotai/ModernBERT-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
]
ENCODINGS = ["cl100k_base", "o200k_base"]
COMPILED = [n for n in backend_names() if n != "reference" and "bpe" in backend_class(n).models]
LINES_IN_A_DOCUMENT = 50


def located(name, shared):
    return str(shared / "data" / name) if name == "qwen" else name


@cache
def judge(name):
    if name in ENCODINGS:
        encoding = tiktoken.get_encoding(name)
        return lambda rows: [encoding.encode(row, allowed_special="all") for row in rows]
    theirs = AutoTokenizer.from_pretrained(name)
    return lambda rows: theirs(rows, verbose=False)["input_ids"]


@pytest.mark.parametrize("backend", COMPILED)
@pytest.mark.parametrize("name", [*ON_HUB, "qwen", *ENCODINGS])
def test_no_row_of_the_corpora_differs(name, backend, shared, use_target):
    """An emulated backend gets every hundredth line and document."""
    target, name = use_target(backend), located(name, shared)
    prefix = "tiktoken:" * (name in ENCODINGS)
    ours = Tokenizer.from_pretrained(prefix + name, backend=target.spec)
    for corpus in CORPORA:
        lines = corpus_rows(shared, corpus)
        starts = range(0, len(lines), LINES_IN_A_DOCUMENT)
        documents = ["\n".join(lines[at : at + LINES_IN_A_DOCUMENT]) + "\n" for at in starts]
        for whole in (lines, documents):
            rows = whole[:: 100 if target.mode is Mode.EMULATED else 1]
            pairs = zip(rows, ours.encode_ragged(rows).to_lists(), judge(name)(rows), strict=True)
            assert [row for row, found, expected in pairs if found != expected][:3] == []


@pytest.mark.parametrize("name", [*ON_HUB, "qwen"])
def test_all_that_can_be_seen_also_once_saved(name, shared, tmp_path):
    texts = [
        *TEXTS,
        "a  [MASK]   b",
        *(row for c in CORPORA for row in corpus_rows(shared, c)[::200]),
    ]

    def seen(tokenizer):
        rows = rows_of(tokenizer(texts))
        return behaviour(tokenizer, texts) | {"tokens": tokenizer.chat_template, "words": rows}

    ours, theirs = load_both(located(name, shared), "cpu")
    ours.save_pretrained(tmp_path)
    expected = seen(theirs)
    for each in (ours, *load_both(tmp_path, "cpu")):
        assert [key for key, value in seen(each).items() if value != expected[key]] == []


@pytest.mark.parametrize("name", ENCODINGS)
def test_a_saved_encoding_gives_tiktokens_ids(name, shared, tmp_path):
    special = json.loads((shared / "data" / "tiktoken" / f"{name}.json").read_bytes())
    rows = [*TEXTS, *special["special_tokens"]]
    rows += [row for corpus in CORPORA for row in corpus_rows(shared, corpus)[::20]]
    Tokenizer.from_tiktoken(tiktoken.get_encoding(name), "cpu").save_pretrained(tmp_path)
    for each in load_both(tmp_path, "cpu"):
        assert each(rows)["input_ids"] == judge(name)(rows)

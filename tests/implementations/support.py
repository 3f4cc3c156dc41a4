"""A small vocabulary, awkward texts, and the comparison with the reference."""

import string
from dataclasses import replace
from functools import cache

import numpy as np
import tokenizers

from warppiece.harness.workloads import as_text
from warppiece.implementations.arrays import to_host
from warppiece.implementations.device.backend import GpuBackend
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.packing.layout import IDS, MASK, METADATA, Layout
from warppiece.implementations.plugins import as_engine
from warppiece.implementations.ragged import Frame, Ragged
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.text import Text
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.cudf.hash_builder import build_hash_file
from warppiece.reference.wordpiece.normalizer import TextRules
from warppiece.reference.wordpiece.vocabulary import Vocabulary

CORPORA = ["english", "logs", "multilingual"]
MODELS = ["bert-base-uncased", "bert-base-cased", "bert-base-multilingual-cased"]
FRAME = Frame((1,), (2,))

_LETTERS = [*string.ascii_lowercase, *"0123456789éдกα한\U00011347\U0001133e"]
_WORDS = ["the", "play", "##ing", "twelveletter", "thirteenletter", "да", "##да", "中", "文"]
_WORDS += ["a0", "##4f", "##4fa9"]
_TOKENS = ["[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, "“", *_WORDS]
_TOKENS += [prefix + letter for letter in _LETTERS for prefix in ("", "##")]
PIECES = {token: index for index, token in enumerate(_TOKENS)}

PLAIN = Vocabulary(PIECES, 0, added_tokens={AddedToken("[MASK]", special=True): 3})
_ADDED = ["zorb", "zorbs", "a-b", "...", "中文", "하"]
VOCABULARIES = {
    "uncased": PLAIN,
    "cased": replace(PLAIN, rules=TextRules(False, False, False, False), max_word_chars=2000),
    "added": replace(
        PLAIN,
        added_tokens=PLAIN.added_tokens
        | {AddedToken(text): 70_000 + index for index, text in enumerate(_ADDED)},
    ),
    "hash file": replace(PLAIN, pieces=build_hash_file(PIECES)),
}

_SENTENCE = "The playing “Café” [MASK] да中文, 한하 zorbs A-B... กα\u0301 \U0001134b x\u200by ☃ "
_HEXADECIMAL = " ".join(f"{7**power:x} a04fa4fa9 Playing{power}," for power in range(0, 50, 2))
SHAPES = {
    "no rows": [],
    "blank rows": ["", " ", "\0", "\u0301", ""],
    "empty runs": [*[""] * 70, "a", *[""] * 1100, "b", *[""] * 33],
    "rows cut words": ["play", "ing", "[MA", "SK]", "e", "\u0301x", "zo", "rb"] * 40,
    "every alignment": [_SENTENCE * 45],
    "key lengths": ["twelveletter twelveletters thirteenletter twelvelette " * 30],
    "alphanumeric": [_HEXADECIMAL] * 2,
    "one-letter rows": list("ab" * 700),
    "punctuation": [string.punctuation * 70],
    "overlapping tokens": ["." * 2501, "zorb" * 600, "[MASK]" * 400, "한" * 700],
    "word limit": [letter * count for letter in "aд\U0001134b" for count in (50, 99, 100, 101)],
    "hangul limit": ["한" * 33 + " " + "한" * 34],
    "words round a tile": [f"{'a' * count} b" for count in (1007, 1008, 1023, 1024, 1025)],
    "giant word": ["go " + "д" * 3000 + "[MASK]ing", "a" * 2100, "a" * 2100],
    "stretched word": ["\0" * 1500 + "pl" + "\u200b" * 900 + "aying" + "\u0301" * 800 + " the"],
    "only dropped": ["\0" * 2500, "a"],
    "late unknown": ["playing" * 9 + "☃ the"],
}


@cache
def tables_of(name):
    return WordPieceTables(VOCABULARIES[name], seed=7)


def misaligned(text, skew):
    """The same rows as a slice, between bytes that are not UTF-8."""
    junk = np.full(skew + 5, 0xF0, np.uint8)
    data = np.concatenate((junk, text.data, junk[:2]))[skew:]
    return Text(data, text.offsets + 5)


def with_tokens(tokens, vocabulary=PLAIN):
    added = {token: 500 + index for index, token in enumerate(tokens)}
    return WordPieceTables(replace(vocabulary, added_tokens=added))


def assert_same(found, expected):
    found = found.to_host()
    for name in ("offsets", "ids", "spans", "word_starts"):
        if getattr(expected, name) is not None:
            np.testing.assert_array_equal(
                getattr(found, name), getattr(expected, name), name, strict=True
            )


def is_gpu(backend):
    return isinstance(backend, GpuBackend)


def assert_exact(backend, text, slow_rows=0, frame=FRAME):
    """In all three ways of calling it. Only a GPU's kernels leave `slow_rows`."""
    reference = as_engine(ReferenceBackend(backend.tables))
    calls = [
        lambda one: one.encode(text),
        lambda one: one.encode(text, spans=True),
        lambda one: one.encode_framed(text, frame),
    ]
    for call in calls:
        found = call(backend)
        assert_same(found, call(reference))
        assert (found.backend, found.slow_rows) == (backend.name, slow_rows * is_gpu(backend))


def assert_padded_exactly(backend, text, width=70, frame=FRAME, **options):
    layout = Layout((IDS, MASK, METADATA), width, width - frame.size, frame=frame, **options)
    found = backend.encode_padded(text, layout).arrays()
    expected = as_engine(ReferenceBackend(backend.tables)).encode_padded(text, layout).arrays()
    for name, array in expected.items():
        np.testing.assert_array_equal(to_host(found[name]), array, name, strict=True)


def check_shape(backend, shape):
    text = as_text(SHAPES[shape])
    assert_exact(backend, text)
    assert_exact(backend.shrunk(1500), misaligned(text, skew=len(shape)))
    assert_padded_exactly(backend, misaligned(text, skew=len(shape)))


def corpus_rows(shared, corpus):
    return (shared / "corpus" / f"{corpus}.txt").read_bytes().decode().split("\n")[:-1]


def hugging_face(shared, model, rows, add_special_tokens=True):
    theirs = tokenizers.Tokenizer.from_file(str(shared / "data" / model / "tokenizer.json"))
    encodings = theirs.encode_batch_fast(rows, add_special_tokens=add_special_tokens)
    ids = [encoding.ids for encoding in encodings]
    offsets = np.cumsum([0, *map(len, ids)], dtype=np.int64)
    return Ragged(np.array([token for row in ids for token in row], np.int32), offsets)

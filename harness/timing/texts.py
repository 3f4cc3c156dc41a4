"""The rows that benchmarks run on, and the oracle's ids for them."""

import random
import re
import string
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from warppiece._files import read_text
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.text import Text

from ..workloads import as_text
from . import generated
from .record import GENERATED_TEXT, REAL_TEXT
from .source_code import source_code_rows
from .vocabularies import (
    BPE_VOCABULARIES,
    UnavailableError,
    find_vocabulary,
    is_rank_file,
    tiktoken_encoding,
    tiktoken_ids,
)

MODELS = {
    "english": "bert-base-uncased",
    "logs": "bert-base-uncased",
    "multilingual": "bert-base-multilingual-cased",
}
CODE = "code"
BPE_CORPORA = (*MODELS, CODE)
SHAPES = (
    "one_huge_row",
    "one_byte_rows",
    "punctuation",
    "long_words",
    "unknown_words",
    "cjk",
    "thai",
    "special_tokens",
)

BPE_SHAPES = (
    "one_huge_row",
    "one_byte_rows",
    "cjk",
    "thai",
    "emoji",
    "long_words",
    "runs_of_spaces",
    "runs_of_digits",
    "words_of_4_kib",
    "spaces_of_4_kib",
    "digits_of_4_kib",
)

_SHAPE_ROWS = 1000
_LONGEST_RUN = 256
_HUGE_RUN = 4096
_EMOJI = "".join(map(chr, range(0x1F600, 0x1F650)))
_LONGEST_WORD = 100
_SCRIPTS = {"cjk": re.compile("[\u4e00-\u9fff]{4}"), "thai": re.compile("[\u0e00-\u0e7f]{4}")}


@dataclass(frozen=True)
class Sample:
    """Rows, and the ids that the oracle gives them without special tokens."""

    model: Path
    rows: list[str]
    ids: Ragged

    @cached_property
    def text(self) -> Text:
        return as_text(self.rows)

    @property
    def size(self) -> int:
        return len(self.text.data)

    def take(self, indices: Any) -> "Sample":
        starts, lengths = self.ids.offsets[indices], np.diff(self.ids.offsets)[indices]
        offsets = np.concatenate(([0], np.cumsum(lengths)))
        places = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
        rows = [self.rows[index] for index in indices]
        return replace(self, rows=rows, ids=Ragged(self.ids.ids[places], offsets))

    def first(self, count: int) -> "Sample":
        return self.take(np.arange(min(count, len(self.rows))))

    def at_most(self, size: int) -> "Sample":
        """Rows drawn from all over it, since a corpus is sorted by source and language."""
        if size >= self.size:
            return self
        lengths = np.diff(self.text.offsets)
        order = np.random.default_rng(0).permutation(len(lengths))
        order = order[lengths[order] <= size // 4]  # so that a small size is nearly filled
        return self.take(order[np.cumsum(lengths[order]) <= size])


class Library:
    """The corpora and models in `data`, or generated ones if that is None."""

    def __init__(self, data: Path | None, scratch: Path, most_bytes: int | None = None) -> None:
        self.kind = GENERATED_TEXT if data is None else REAL_TEXT
        self._data, self.scratch, self._most_bytes = data, scratch, most_bytes
        self._samples: dict[str, Sample] = {}
        self._oracles: dict[Path, Any] = {}

    def model(self, corpus: str = "english") -> Path:
        if self._data is not None:
            return self._data / "data" / MODELS[corpus]
        if not (folder := self.scratch / "model").exists():
            generated.write_model(folder)
        return folder

    def corpus(self, name: str) -> Sample:
        if name not in self._samples:
            self._samples[name] = self.sample(self.rows(name), name)
        return self._samples[name]

    def bpe_model(self, vocabulary: str) -> Path:
        if self._data is not None:
            return find_vocabulary(vocabulary, self._data)
        if vocabulary != BPE_VOCABULARIES[0]:
            raise UnavailableError("generated text has one vocabulary, with GPT-2's rules")
        if not (folder := self.scratch / vocabulary).exists():
            generated.write_bpe_model(folder)
        return folder

    def bpe_corpus(self, name: str, vocabulary: str) -> Sample:
        if (key := f"{name} {vocabulary}") not in self._samples:
            self._samples[key] = self.judged(self.bpe_model(vocabulary), self.rows(name))
        return self._samples[key]

    def shape(self, name: str, vocabulary: str = "") -> Sample:
        """With a vocabulary of BPE's, or else WordPiece's for its script."""
        if (key := f"{name} {vocabulary}") not in self._samples:
            corpus = "multilingual" if name in _SCRIPTS else "english"
            model = self.bpe_model(vocabulary) if vocabulary else self.model(corpus)
            self._samples[key] = self.judged(model, _shape_rows(name, self.rows(corpus)))
        return self._samples[key]

    def sample(self, rows: list[str], corpus: str = "english") -> Sample:
        """`rows` with the model of `corpus`."""
        return self.judged(self.model(corpus), rows)

    def judged(self, model: Path, rows: list[str]) -> Sample:
        import tokenizers

        if is_rank_file(model):
            return Sample(model, rows, as_ragged(tiktoken_ids(tiktoken_encoding(model), rows)))
        if model not in self._oracles:
            self._oracles[model] = tokenizers.Tokenizer.from_file(str(model / "tokenizer.json"))
        encodings = self._oracles[model].encode_batch_fast(rows, add_special_tokens=False)
        return Sample(model, rows, as_ragged(encodings))

    @cached_property
    def hash_file(self) -> Path:
        """cuDF's own for the English model, or else one that is built now."""
        from warppiece import hash_vocab

        if self._data and (given := self._data / "data/cudf/bert-base-uncased-hash.txt").exists():
            return given
        hash_vocab(self.model() / "vocab.txt", self.scratch / "hash.txt")
        return self.scratch / "hash.txt"

    def rows(self, corpus: str) -> list[str]:
        rows = self._all_rows(corpus)
        return rows[:: max(1, sum(map(len, rows)) // self._most_bytes) if self._most_bytes else 1]

    def _all_rows(self, corpus: str) -> list[str]:
        if corpus == CODE:
            return source_code_rows()
        if self._data is None:
            return generated.generated_rows(corpus)
        return read_text(self._data / "corpus" / f"{corpus}.txt").removesuffix("\n").split("\n")


def missing_files(data: Path) -> list[Path]:
    """What `data` lacks to be a `Library`."""
    files = [data / "corpus" / f"{corpus}.txt" for corpus in MODELS]
    files += [data / "data" / model / "tokenizer.json" for model in sorted({*MODELS.values()})]
    return [file for file in files if not file.is_file()]


def as_ragged(result: Any) -> Ragged:
    """What any contender returns for unpadded rows."""
    if isinstance(result, Ragged):
        return result
    if hasattr(result, "offsets"):
        return Ragged(result.ids.astype(np.int32), result.offsets.astype(np.int64))
    rows = [getattr(row, "ids", row) for row in result]
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return Ragged(np.fromiter(chain.from_iterable(rows), np.int32, offsets[-1]), offsets)


def _shape_rows(name: str, corpus: list[str]) -> list[str]:
    rng = random.Random(name)
    if name in _SCRIPTS:
        return [row for row in corpus if _SCRIPTS[name].search(row)]
    prose = rng.sample(corpus, min(_SHAPE_ROWS, len(corpus)))

    def noise(alphabet: str, count: int) -> str:
        return "".join(rng.choices(alphabet, k=count))

    def words(ending: str) -> str:
        letters = _LONGEST_WORD - len(ending)
        return " ".join(noise(string.ascii_lowercase, letters) + ending for _ in range(3))

    def runs(alphabet: str) -> list[str]:
        """Each row is a word, a run of any length up to the longest, and a space."""
        return [f"run{noise(alphabet, rng.randint(1, _LONGEST_RUN))} " for _ in prose]

    def huge_runs(alphabet: str) -> list[str]:
        return [noise(alphabet, _HUGE_RUN) for _ in prose[::16]]

    makers = {
        "one_huge_row": lambda: ["".join(f" {row.strip()}" for row in prose) + "."],
        "one_byte_rows": lambda: list(noise(string.ascii_letters, len(prose))),
        "punctuation": lambda: [noise(string.punctuation, 300) for _ in prose],
        "long_words": lambda: [words("") for _ in prose],
        # No piece holds a snowman, so each word is split to its end before it becomes [UNK].
        "unknown_words": lambda: [words("\N{SNOWMAN}") for _ in prose],
        "emoji": lambda: [" ".join(noise(_EMOJI, size) for size in range(1, 13)) for _ in prose],
        "runs_of_spaces": lambda: runs(" "),
        "runs_of_digits": lambda: runs(string.digits),
        "words_of_4_kib": lambda: huge_runs(string.ascii_lowercase),
        "spaces_of_4_kib": lambda: huge_runs(" "),
        "digits_of_4_kib": lambda: huge_runs(string.digits),
        "special_tokens": lambda: [row.replace(" ", " [MASK] ", 1) for row in prose],
    }
    return makers[name]()

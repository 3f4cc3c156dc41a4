"""What is profiled: a vocabulary and a text, each the user's or the benchmarks' own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from warppiece._files import read_text
from warppiece._huggingface.loading.precedence import load
from warppiece.implementations.cpu.backend import best_on_host
from warppiece.implementations.models import MODELS, tables_for
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.text import Text

from ..timing import texts
from ..timing.record import GENERATED_TEXT
from ..timing.vocabularies import BPE_VOCABULARIES, UnavailableError, load_vocabulary
from ..workloads import as_text


@dataclass(frozen=True, eq=False)
class Workload:
    vocabulary: str
    tables: Tables
    text_name: str
    text: Text
    """On the host. It is repeated on the device, to fill `size` bytes."""
    size: int

    @property
    def model(self) -> str:
        return self.tables.vocabulary.model


def load_workloads(
    models: Sequence[str], text_names: Sequence[str], size: int, library: texts.Library
) -> list[Workload]:
    """Each model with each text. Those that have one vocabulary share its tables."""
    tables_of, found = cache(_tables), []
    for text in text_names:
        name, rows = _rows(text, library)
        first = _first_rows(as_text(rows), size)
        if not len(first.data):
            raise ValueError(f"{text} has no text")
        for model in models:
            vocabulary, place = _vocabulary(model, text, library)
            found.append(Workload(vocabulary, tables_of(place), name, first, size))
    return found


@cache
def right_ids(workload: Workload) -> Ragged:
    return best_on_host(workload.tables).encode(workload.text)


def _rows(text: str, library: texts.Library) -> tuple[str, list[str]]:
    if text in texts.BPE_CORPORA:
        is_generated = library.kind == GENERATED_TEXT and text != texts.CODE
        return "generated " * is_generated + text, library.rows(text)
    if not Path(text).is_file():
        corpora = ", ".join(texts.BPE_CORPORA)
        raise FileNotFoundError(f"{text!r} is neither a file nor one of {corpora}")
    return Path(text).name, read_text(text).removesuffix("\n").split("\n")


def _first_rows(text: Text, size: int) -> Text:
    """Those that fit in `size` bytes, or the first that is not empty."""
    rows = int(np.searchsorted(text.offsets, size, side="right")) - 1
    if not text.offsets[rows]:
        rows = min(rows + 1, len(text))
    return Text(text.data[: text.offsets[rows]], text.offsets[: rows + 1])


def _vocabulary(model: str, text: str, library: texts.Library) -> tuple[str, Path | str]:
    """Its name, which tells nothing of the user's folders, and what to load."""
    if model not in MODELS:
        return Path(model).resolve().name if Path(model).exists() else model, model
    if library.kind == GENERATED_TEXT and find_spec("tokenizers") is None:
        raise ValueError(
            "making a vocabulary needs `tokenizers`: install the `profile` extra, or give --model "
            "a hub name or a folder"
        )
    try:
        if model == "bpe":
            place = library.bpe_model(BPE_VOCABULARIES[0])
        else:
            place = library.model(text if text in texts.MODELS else "english")
    except UnavailableError as error:
        raise ValueError(str(error)) from None
    return "generated" if library.kind == GENERATED_TEXT else place.name, place


def _tables(place: Path | str) -> Tables:
    description = load_vocabulary(place) if isinstance(place, Path) else load(place)
    tables = tables_for(description.vocabulary)
    tables.on_device(lambda table: 0)  # built once here, and not in every process that gets them
    return tables

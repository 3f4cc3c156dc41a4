"""The byte-level BPE vocabularies that are timed, each a folder or one of tiktoken's rank files."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any
from unittest import mock

from warppiece._formats.description import Description
from warppiece._huggingface.loading.locate import locate
from warppiece._huggingface.loading.precedence import load
from warppiece.implementations.host.threads import core_count

BPE_VOCABULARIES = ("gpt2", "qwen", "o200k_base", "cl100k_base", "ModernBERT-base")

_HUB_NAMES = {"ModernBERT-base": "answerdotai/ModernBERT-base"}
_RANKS = ".tiktoken"
# tiktoken names a file in its cache after the address that it came from.
_ADDRESS = "https://openaipublic.blob.core.windows.net/encodings/"
_TASKS_A_THREAD = 4


class UnavailableError(Exception):
    """A benchmark cannot be run with this vocabulary, and is skipped."""


def find_vocabulary(name: str, data: Path) -> Path:
    """Nothing is downloaded."""
    if (data / "data" / name / "tokenizer.json").is_file():
        return data / "data" / name
    if (ranks := data / "data" / "tiktoken" / f"{name}{_RANKS}").is_file():
        if find_spec("tiktoken") is None:
            raise UnavailableError("tiktoken is not installed: it is in the `bench` extra")
        return ranks
    if name not in _HUB_NAMES:
        raise UnavailableError(f"the data folder has no {name}")
    try:
        found = locate(_HUB_NAMES[name], "", {"local_files_only": True}).tokenizer_json
    except OSError:
        found = None
    if found is None:
        raise UnavailableError(f"neither the data folder nor Hugging Face's cache has {name}")
    return found.parent


def load_vocabulary(model: Path) -> Description:
    if not is_rank_file(model):
        return load(model)
    with in_tiktoken_cache(model):
        return load(f"tiktoken:{model.stem}")


def is_rank_file(model: Path) -> bool:
    return model.suffix == _RANKS


@contextmanager
def in_tiktoken_cache(ranks: Path) -> Iterator[None]:
    """Meanwhile tiktoken finds the encoding of that file's name there, and cannot fetch another."""
    refusal = OSError(f"{ranks} is not the file that tiktoken expects")
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, TIKTOKEN_CACHE_DIR=folder),
        mock.patch("tiktoken.load.read_file", side_effect=refusal),
    ):
        key = hashlib.sha1(f"{_ADDRESS}{ranks.name}".encode()).hexdigest()
        Path(folder, key).write_bytes(ranks.read_bytes())
        yield


@cache
def tiktoken_encoding(ranks: Path) -> Any:
    import tiktoken

    with in_tiktoken_cache(ranks):
        return tiktoken.get_encoding(ranks.stem)


def tiktoken_ids(encoding: Any, rows: list[str]) -> list[list[int]]:
    """Its own `encode_batch` makes a task of each row, which costs more than encoding it."""
    size = len(rows) // (_TASKS_A_THREAD * core_count()) + 1
    parts = (rows[start : start + size] for start in range(0, len(rows), size))
    done = _threads().map(lambda part: list(map(encoding.encode_ordinary, part)), parts)
    return list(chain.from_iterable(done))


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(core_count())

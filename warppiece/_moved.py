"""Where an earlier release kept what its pickles and its users' programs still ask for."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# From the old module to its names, each with its module now. All are under `warppiece`.
_MOVED = {
    "_call.encodings": dict.fromkeys(
        ("CharSpan", "Encoding", "LazyEncodings", "TokenSpan", "_Table"),
        "_huggingface.calling.encodings",
    ),
    "_call.result": {"BatchEncoding": "_huggingface.calling.result"},
    "_encoder": {"Encoder": "_rows.encoder"},
    "_hash_vocab": {"hash_vocab": "_cudf.hash_vocab"},
    "_methods.state": {"State": "_huggingface.state"},
    "_tokenizer": {"Tokenizer": "_huggingface.tokenizer"},
    "_transformers": {
        "TransformersEncoding": "_huggingface.as_transformers",
        "TransformersTokenizer": "_huggingface.tokenizer",
    },
    "harness.emulators.backends": {"EmulatedCupyBackend": "harness.languages.cupy.emulator"},
    "harness.emulators.numba.backends": dict.fromkeys(
        ("EmulatedNumbaBackend", "SimulatedNumbaBackend"), "harness.languages.numba.emulator"
    ),
    "harness.emulators.triton_backend": {
        "EmulatedTritonBackend": "harness.languages.triton.emulator"
    },
    "harness.ladder.thread_rows": {
        "NaiveCupyBackend": "harness.languages.cupy.naive",
        "NaiveNumbaBackend": "harness.languages.numba.naive",
    },
    "harness.ladder.triton_rows": {"NaiveTritonBackend": "harness.languages.triton.naive"},
    "implementations.tables": {"Tables": "implementations.models.wordpiece.tables:WordPieceTables"},
    "reference.hash_file": {"HashFile": "reference.cudf.hash_file"},
    "reference.vocabulary": {
        "AddedToken": "reference.added_tokens",
        "TextRules": "reference.wordpiece.normalizer",
        "Vocabulary": "reference.wordpiece.vocabulary",
    },
}
_GONE_PACKAGES = ("_call", "_methods", "harness.emulators.numba", "harness.ladder")


class _OldModule(ModuleType):
    """It imports nothing until one of its names is asked for."""

    def __getattr__(self, name: str) -> Any:
        moved = _MOVED.get(self.__name__.removeprefix("warppiece."), {})
        if name not in moved:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        module, _, new_name = moved[name].partition(":")
        return getattr(import_module(f"warppiece.{module}"), new_name or name)


def keep_old_modules() -> None:
    for name in (*_MOVED, *_GONE_PACKAGES):
        sys.modules[f"warppiece.{name}"] = _OldModule(f"warppiece.{name}")

"""Where an earlier release kept what its pickles and its users' programs still ask for."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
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
    "implementations.tables": {
        "Tables": "implementations.models.wordpiece.tables:WordPieceTables",
        "MAX_ID": "implementations.models.ids",
    },
    "reference.hash_file": {"HashFile": "reference.cudf.hash_file"},
    "reference.vocabulary": {
        "AddedToken": "reference.added_tokens",
        "TextRules": "reference.wordpiece.normalizer",
        "Vocabulary": "reference.wordpiece.vocabulary",
    },
}
_GONE_PACKAGES = ("_call", "_methods", "harness.emulators.numba", "harness.ladder")


class _OldModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package == "warppiece" and (old in _MOVED or old in _GONE_PACKAGES):
            return ModuleSpec(name, self, is_package=old in _GONE_PACKAGES)
        return None

    def exec_module(self, module: ModuleType) -> None:
        moved = _MOVED.get(module.__name__.removeprefix("warppiece."), {})

        def find(name: str) -> Any:  # late, since some need an optional library
            if name not in moved:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            home, _, new_name = moved[name].partition(":")
            return getattr(import_module(f"warppiece.{home}"), new_name or name)

        vars(module).update(__all__=list(moved), __getattr__=find)


def keep_old_modules() -> None:
    # First, since an upgraded checkout may still have the old folders, with only caches in them.
    sys.meta_path.insert(0, _OldModules())

"""What the fuzzer needs of each model, in a folder of its name.

That has a `SPEC`, a `WRITER` and the names of the packages that are its `JUDGES`;
`strategies.draw_lexicon`; and `judge.their_tokenizer` and `judge.answerable`.
The last two modules import optional packages, and so are loaded only when they are used.
"""

from importlib import import_module
from typing import Any

from ..case import Spec
from ..writer import Writer


def spec_class(model: str) -> type[Spec]:
    found: type[Spec] = import_module(f".{model}", __name__).SPEC
    return found


def writer_class(model: str) -> type[Writer]:
    found: type[Writer] = import_module(f".{model}", __name__).WRITER
    return found


def judges_of(model: str) -> tuple[str, ...]:
    return tuple(import_module(f".{model}", __name__).JUDGES)


def part_of(model: str, name: str) -> Any:
    return import_module(f".{model}.{name}", __name__)

"""What the fuzzer needs of each model, in a folder of its name.

That has a `SPEC`; `strategies.draw_lexicon`; and `judge.their_tokenizer` and `judge.answerable`.
The last two modules import optional packages, and so are loaded only when they are used.
"""

from importlib import import_module
from typing import Any

from ..case import Spec


def spec_class(model: str) -> type[Spec]:
    found: type[Spec] = import_module(f".{model}", __name__).SPEC
    return found


def part_of(model: str, name: str) -> Any:
    return import_module(f".{model}.{name}", __name__)

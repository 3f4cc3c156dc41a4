"""Unicode's canonical decomposition, with the offsets that `tokenizers` gives its results."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from .aligned import Aligned, per_character
from .unicode import load_tables


class Part(NamedTuple):
    """One character of a decomposition."""

    char: str
    combining_class: int
    weight: int
    """How many characters of the text it stands for: the first part has 1, and the others 0."""


def decompose_in_order(text: str) -> list[Part]:
    """Each run of marks is sorted by combining class."""
    parts = [part for char in text for part in _decompose(char)]
    ordered: list[Part] = []
    for _, run in groupby(parts, key=lambda part: part.combining_class != 0):
        ordered += sorted(run, key=lambda part: part.combining_class)
    return ordered


def deal_sources(parts: list[Part], sources: Sequence[int]) -> Aligned:
    """The sources do not move with the marks, but are dealt out in their old order.

    A part takes the next one and uses up as many as it weighs. With no weight it repeats the last
    that was used up.
    """
    dealt, used = [], 0
    for part in parts:
        dealt.append(sources[used if part.weight else max(used - 1, 0)])
        used += part.weight
    return Aligned("".join(part.char for part in parts), dealt)


@per_character
def _decompose(char: str) -> tuple[Part, ...]:
    tables = load_tables()
    return tuple(
        Part(chr(code), tables.combining_classes.get(code, 0), weight=int(index == 0))
        for index, code in enumerate(tables.decompose(ord(char)))
    )

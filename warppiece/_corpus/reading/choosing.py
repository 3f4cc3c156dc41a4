"""Choosing the text and the kept columns among the fields of a file."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from . import nested
from .model import Reading, Source, fold
from .nested import Route
from .sources import partition_of

USUAL_NAME = "text"

_NAMES_SHOWN = 30
_LIST_ADVICE = " (a number picks one item of a list: to encode them all, give each a row first)"


class Offer(NamedTuple):
    """What a file has."""

    names: Sequence[str]
    is_text: Sequence[bool]
    inside: Callable[[int], Iterable[tuple[Route, bool]]] = lambda _: ()
    """The fields of a column, and whether each holds text. It may be slow."""


class Field(NamedTuple):
    column: int
    """The place in the file of the column that it is, or is in."""
    route: Route

    @property
    def name(self) -> str:
        return nested.spelled(self.route)


class Choice(NamedTuple):
    text: Field
    kept: dict[str, Field]
    """By the names that were asked for. Those that the file lacks are in `partition`."""
    partition: dict[str, str | None]
    notes: tuple[str, ...] = ()
    pair: Field | None = None

    @property
    def texts(self) -> tuple[Field, ...]:
        return (self.text,) if self.pair is None else (self.text, self.pair)


def choose(source: Source, offer: Offer, options: Reading, where: str | None = None) -> Choice:
    where, names = where or source.name, offer.names
    notes: tuple[str, ...] = ()
    pair = None if options.pair_column is None else _find(where, offer, options.pair_column)

    def is_free(column: int) -> bool:
        return Field(column, (names[column],)) != pair

    strings = [n for n, is_text in enumerate(offer.is_text) if is_text and is_free(n)]
    if options.column is not None or any(map(is_free, matches(names, USUAL_NAME))):
        text = _find(where, offer, USUAL_NAME if options.column is None else options.column)
    elif len(strings) == 1:
        text = Field(strings[0], (names[strings[0]],))
        if others := _nested_texts(offer):
            notes = (
                f"{source.name}: {text.name!r} is taken as the text, but other fields hold text "
                f"too: pass --column to pick from {_listed([text.route, *others])}",
            )
    else:
        raise ValueError(f"{where}: pass --column to pick the text from {_choices(offer)}")
    partition = partition_of(source, options.keep)
    partition = {name: value for name, value in partition.items() if not _found(offer, name)}
    kept = {name: _find(where, offer, name) for name in options.keep if name not in partition}
    return Choice(text, kept, partition, notes, pair)


def matches(names: Sequence[str], wanted: str) -> list[int]:
    """Letter case and outer spaces count only where a name is just as it was asked for."""
    exact = [index for index, name in enumerate(names) if name == wanted]
    return exact or [index for index, name in enumerate(names) if fold(name) == fold(wanted)]


def other_column(offer: Offer, choice: Choice, field: Field) -> str:
    """Advice for a field that is not text."""
    size = len(field.route)
    inside = [route for route in _nested_texts(offer) if route[:size] == field.route]
    flag = "--column" if field == choice.text else "--pair-column"
    return f"pass another {flag}" + (f", such as {_listed(inside)}" if inside else "")


def _find(where: str, offer: Offer, wanted: str) -> Field:
    found = _found(offer, wanted)
    if len(found) != 1:
        count = "more than one" if found else "no"
        raise ValueError(f"{where}: there is {count} column {wanted!r} among {_choices(offer)}")
    return found[0]


def _found(offer: Offer, wanted: str) -> list[Field]:
    """A column whose own name has dots comes before a nested field."""
    found = [Field(column, (offer.names[column],)) for column in matches(offer.names, wanted)]
    folds: list[Callable[[str], str]] = [str, fold] if "." in wanted else []
    for folded in folds:
        found = found or [
            Field(column, asked)
            for column in range(len(offer.names))
            for route, _ in offer.inside(column)
            if (asked := nested.as_asked(route, wanted, folded))
        ]
    return found


def _nested_texts(offer: Offer) -> list[Route]:
    fields = (field for column in range(len(offer.names)) for field in offer.inside(column))
    return [route for route, is_text in fields if is_text and len(route) > 1]


def _choices(offer: Offer) -> str:
    return _listed([*((name,) for name in offer.names), *_nested_texts(offer)])


def _listed(routes: Sequence[Route]) -> str:
    shown = routes[:_NAMES_SHOWN]
    listed = ", ".join(repr(nested.spelled(route)[:60]) for route in shown) or "no columns"
    more = f" and {len(routes) - len(shown)} more" if len(routes) > len(shown) else ""
    return listed + more + _LIST_ADVICE * any(0 in route for route in shown)

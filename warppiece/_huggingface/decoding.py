"""From ids back to text."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any

from warppiece._formats import format_of

from .state import State

_ID_LIMIT = 1 << 32


def as_lists(value: Any) -> Any:
    """NumPy, torch and CuPy arrays and scalars as Python's lists and numbers, at any depth."""
    if hasattr(value, "tolist"):
        if getattr(value, "dtype", None) != "O":
            return value.tolist()
        value = value.tolist()  # its items may be arrays themselves
    if isinstance(value, list | tuple):
        return [item if type(item) is int else as_lists(item) for item in value]
    return value


def checked_ids(ids: Iterable[Any]) -> list[int]:
    if isinstance(ids, str | bytes):
        raise TypeError(f"token ids must be integers, not {type(ids).__name__}")
    try:
        checked = list(map(operator.index, ids))
    except TypeError as error:
        raise TypeError(f"token ids must be a flat row of integers: {error}") from None
    if checked and not 0 <= min(checked) <= max(checked) < _ID_LIMIT:
        wrong = next(id_ for id_ in checked if not 0 <= id_ < _ID_LIMIT)
        hint = "; replace the labels that a loss ignores first" if wrong == -100 else ""
        raise OverflowError(f"{wrong} cannot be a token id{hint}")
    return checked


def decode(state: State, ids: Any, skip_special: bool, clean_up: bool | None) -> str | list[str]:
    """A text for an id or a row of ids, and a list of texts for rows."""
    if clean_up is None:
        clean_up = state.description.clean_up_tokenization_spaces
    ids = as_lists(ids["input_ids"] if isinstance(ids, Mapping) else ids)
    if isinstance(ids, list) and ids and isinstance(ids[0], list):
        return [_decode_row(state, row, skip_special, clean_up) for row in ids]
    return _decode_row(state, [ids] if isinstance(ids, int) else ids, skip_special, clean_up)


def _decode_row(state: State, ids: Iterable[Any], skip_special: bool, clean_up: bool) -> str:
    skipped = state.lexicon.special if skip_special else ()
    names = map(state.lexicon.names.get, checked_ids(ids))
    tokens = [name for name in names if name is not None and name not in skipped]
    description = state.description
    return format_of(description.vocabulary).decode(tokens, description.decoder, clean_up)

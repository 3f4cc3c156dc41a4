"""Padding rows that were encoded earlier, as a collator does."""

import operator
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from warppiece._formats.description import Description
from warppiece._rows.tensors import choose_destination
from warppiece._rows.windows import DO_NOT_PAD, DO_NOT_TRUNCATE, LONGEST, MAX_LENGTH, Fit, lay_out
from warppiece.implementations.arrays import array_module, beside, is_on_device, to_host
from warppiece.implementations.packing.layout import IDS, MASK, SPECIAL, TYPES, Layout
from warppiece.implementations.packing.room import require_room
from warppiece.implementations.plugins import pack_in_place
from warppiece.implementations.ragged import Ragged, check_rows

from .conversion import as_lists
from .options import one_of, tensor_kind
from .result import BatchEncoding

_KINDS = {"torch": "pt", "numpy": "np", "cupy": "cp"}
_CALLER = 4


def pad(
    description: Description,
    examples: Any,
    padding: Any,
    max_length: int | None,
    multiple: int | None,
    side: str | None,
    with_mask: bool | None,
    kind: Any,
    verbose: bool,
) -> BatchEncoding:
    main = description.model_input_names[0]
    side = one_of("padding_side", side or description.padding_side, "right", "left")
    if with_mask is None:
        with_mask = MASK in description.model_input_names
    if isinstance(examples, Ragged):
        strategy = _strategy(padding, max_length, verbose)
        lengths = np.diff(offsets := to_host(examples.offsets))
        limit, longest = description.model_max_length, int(lengths.max(initial=0))
        width = _width(strategy, longest, max_length, limit, multiple)
        if (width or 0) < longest > lengths.min(initial=longest):
            raise ValueError(
                f"rows of {lengths.min()} to {longest} tokens do not make a tensor, and pad() cuts "
                "none: pass padding=True, or select the rows that fit"
            )
        pad_id = 0 if width is None else _pad_id(description)
        layout = Layout((IDS, MASK)[: 1 + with_mask], width, pad_id=pad_id, pad_left=side == "left")
        return _pad_ragged(examples, offsets, layout, kind)
    columns = _as_columns(examples, main)
    if len(columns[main]) == 0:
        return BatchEncoding(columns | ({MASK: []} if with_mask else {})).convert_to_tensors(kind)
    if given_kind := _kind_of(columns[main]):
        kind = given_kind if kind is None else kind
        columns = {name: as_lists(column) for name, column in columns.items()}
    is_single = not isinstance(columns[main][0], list | tuple)
    if is_single:
        columns = {name: [column] for name, column in columns.items()}
    rows = columns[main]
    for name, column in columns.items():
        if len(column) != len(rows):
            raise ValueError(
                f"pad() got {len(rows)} rows of {main!r}, but {len(column)} of {name!r}"
            )

    strategy = _strategy(padding, max_length, verbose)
    longest = max(map(len, rows))
    width = _width(strategy, longest, max_length, description.model_max_length, multiple)
    if with_mask and MASK not in columns:
        columns[MASK] = [[1] * len(row) for row in rows]
    if width is not None:
        fills = {TYPES: 0, SPECIAL: 1, main: _pad_id(description)}
        fills |= {MASK: 0} if with_mask else {}
        padded = [name for name in columns if name in fills]
        require_room(8 * len(padded) * len(rows) * width, "the padded rows")
        missing = [width - len(row) for row in rows]
        for name in padded:
            columns[name] = _fill(name, columns[name], fills[name], missing, side)
    if is_single:
        columns = {name: column[0] for name, column in columns.items()}
    return BatchEncoding(columns).convert_to_tensors(kind)


def _pad_ragged(ragged: Ragged, offsets: Any, layout: Layout, kind: Any) -> BatchEncoding:
    check_rows(Ragged(ragged.ids, offsets))
    kind = None if kind is None else tensor_kind(kind)
    destination = choose_destination(kind, None, is_on_device(ragged.ids))
    fit = Fit(layout._replace(allocate=destination.allocate), MAX_LENGTH, DO_NOT_TRUNCATE)
    layout, windows = lay_out(offsets, fit, rectangular=True)
    with beside(ragged.ids), destination.working_on(ragged.ids):
        ids = array_module(ragged.ids).ascontiguousarray(ragged.ids, np.int32)
        packed = pack_in_place(Ragged(ids, ragged.offsets), layout, windows)
        return BatchEncoding(destination.convert(packed))


def _as_columns(examples: Any, main: str) -> dict[str, Any]:
    if isinstance(examples, Mapping):
        columns = {n: x.to_lists() if isinstance(x, Ragged) else x for n, x in examples.items()}
    elif isinstance(examples, list | tuple) and all(isinstance(e, Mapping) for e in examples):
        names = examples[0] if examples else [main]
        columns = {name: [example[name] for example in examples] for name in names}
    else:
        raise TypeError(
            "pad() takes a mapping such as a tokenizer returns, a list of them, or a Ragged"
        )
    if columns.get(main) is None:
        raise ValueError(f"pad() needs {main!r}, but was given {list(columns)}")
    return columns


def _kind_of(rows: Any) -> str | None:
    """The library whose arrays or numbers `rows` holds, if any."""
    first = rows[0]
    if isinstance(first, list | tuple):
        first = next((row[0] for row in rows if len(row)), 0)
    while isinstance(first, list | tuple):
        first = first[0] if first else 0
    if isinstance(first, int):
        return None
    for kind_of_value in type(first).__mro__:
        if kind := _KINDS.get(kind_of_value.__module__.partition(".")[0]):
            return kind
    raise ValueError(f"pad() takes rows of token ids, not of {type(first).__name__}")


def _strategy(padding: Any, max_length: int | None, verbose: bool) -> str:
    if padding is True and max_length is not None and verbose:
        message = "max_length has no effect with padding=True: pass padding='max_length'"
        warnings.warn(message, stacklevel=_CALLER)
    if isinstance(padding, bool):
        return LONGEST if padding else DO_NOT_PAD
    return one_of("padding", padding, LONGEST, MAX_LENGTH, DO_NOT_PAD)


def _width(
    strategy: str,
    longest: int,
    max_length: int | None,
    model_limit: int | None,
    multiple: int | None,
) -> int | None:
    for name, value in (("max_length", max_length), ("pad_to_multiple_of", multiple)):
        if value is not None and operator.index(value) < 0:
            raise ValueError(f"{name} must not be negative, but is {value}")
    width = model_limit if max_length is None else max_length
    if strategy == LONGEST:
        width = longest
    if strategy == DO_NOT_PAD or width is None:
        return None
    return width + -width % (multiple or 1)


def _pad_id(description: Description) -> int:
    pad_id = description.call_defaults.pad_id
    if pad_id is None:
        raise ValueError("padding needs a `pad_token` that is in the vocabulary")
    return pad_id


def _fill(name: str, column: Any, value: int, missing: list[int], side: str) -> list[list[int]]:
    rows = [row if isinstance(row, list) else as_lists(row) for row in column]
    if any(row and isinstance(row[0], list) for row in rows):
        # Hugging Face stacks these. It leaves such a mask alone even where the ids are padded.
        if len({(len(row), *map(len, row)) for row in rows}) > 1 or (any(missing) and name != MASK):
            raise ValueError(
                f"the samples of {name!r} have more than one dimension, so pad() can stack them "
                "but not pad them: encode them to one shape, as with padding='max_length', and "
                "give pad() no length"
            )
        return rows
    if side == "left":
        return [[value] * count + row for row, count in zip(rows, missing, strict=True)]
    return [row + [value] * count for row, count in zip(rows, missing, strict=True)]

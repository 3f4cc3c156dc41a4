"""From ids back to text: the forms that ids may take, and their checks."""

import array
import operator
import sys
from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import to_host
from warppiece.implementations.ragged import Ragged, check_rows

from .calling.conversion import as_lists
from .decoder import Decoder
from .state import State

_ID_LIMIT = 1 << 32

_Flat: TypeAlias = tuple[NDArray[np.uint32], NDArray[np.int64]]
"""Ids and row offsets. Where None stands for it, `checked_ids` is left to say what is wrong."""


def checked_ids(ids: Iterable[Any]) -> list[int]:
    if isinstance(ids, (str, bytes)):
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
    decoder = state.decoder
    if type(ids) is not list and type(ids) is not int:
        if isinstance(ids, Mapping):
            ids = ids["input_ids"]
        if isinstance(ids, Ragged):
            return _decode_flat(decoder, *_on_host(ids), skip_special, clean_up)
        if (host := _long_array(ids, decoder.fewest_ids)) is not None:
            offsets = np.arange(0, host.size + 1, host.shape[-1], dtype=np.int64)
            texts = _decode_flat(decoder, host.ravel(), offsets, skip_special, clean_up)
            return texts if host.ndim == 2 else texts[0]
    ids = as_lists(ids)
    if not isinstance(ids, list):
        ids = [ids] if isinstance(ids, int) else ids
    elif ids and isinstance(ids[0], list):
        return _decode_lists(decoder, ids, skip_special, clean_up)
    elif len(ids) >= decoder.fewest_ids:
        return _decode_lists(decoder, [ids], skip_special, clean_up)[0]
    return decoder.text(checked_ids(ids), skip_special, clean_up)


def _decode_lists(decoder: Decoder, rows: list[Any], skip: bool, clean_up: bool) -> list[str]:
    count = sum([len(row) for row in rows if type(row) is list])
    if decoder.takes(count) and (flat := _joined(rows)):
        return decoder.texts(*flat, skip, clean_up)
    return [decoder.text(checked_ids(row), skip, clean_up) for row in rows]


def _decode_flat(
    decoder: Decoder, ids: NDArray[Any], offsets: NDArray[np.int64], skip: bool, clean_up: bool
) -> list[str]:
    if decoder.takes(len(ids)) and (flat := _narrowed(ids, offsets)):
        return decoder.texts(*flat, skip, clean_up)
    rows = (ids[begin:end].tolist() for begin, end in pairwise(offsets.tolist()))
    return [decoder.text(checked_ids(row), skip, clean_up) for row in rows]


def _joined(rows: list[Any]) -> _Flat | None:
    ids = array.array("I")
    try:
        for row in rows:
            ids.fromlist(row)
    except (OverflowError, TypeError):
        return None
    offsets = np.fromiter(accumulate(map(len, rows), initial=0), np.int64, len(rows) + 1)
    return np.frombuffer(ids, np.uint32), offsets


def _narrowed(ids: NDArray[Any], offsets: NDArray[np.int64]) -> _Flat | None:
    if ids.ndim != 1 or ids.dtype.kind not in "iu" or ids.min() < 0:
        return None
    if ids.itemsize > 4 and ids.max() >= _ID_LIMIT:
        return None
    ids = ids.view(np.uint32) if ids.dtype == np.int32 else ids
    return np.ascontiguousarray(ids, np.uint32), offsets


def _on_host(ragged: Ragged) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The offsets are a checked copy, which no other thread can change under the kernel."""
    ids, offsets = (
        to_host(ragged.ids),
        to_host(ragged.offsets).astype(np.int64, casting="same_kind"),
    )
    check_rows(Ragged(ids, offsets))
    return ids, offsets


def _long_array(value: Any, fewest: int) -> NDArray[Any] | None:
    """On the host, if it is a row or rows of integers that the kernel could take.

    Subclasses are left to their own `tolist`, which may differ, as a masked array's does.
    """
    kind = type(value)
    if kind is np.ndarray or kind is getattr(sys.modules.get("cupy"), "ndarray", None):
        if value.size >= fewest and value.ndim <= 2 and value.dtype.kind in "iu":
            return to_host(value)
    elif (
        kind is getattr(sys.modules.get("torch"), "Tensor", None)
        and value.numel() >= fewest
        and not value.is_floating_point()
    ):
        return _long_array(value.numpy(force=True), fewest)
    return None

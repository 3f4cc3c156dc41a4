"""Comparing what a contender returned with the oracle's ids."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from warppiece.implementations.arrays import array_module
from warppiece.implementations.ragged import Ragged

from .texts import Sample, as_ragged


class WrongOutputError(AssertionError):
    """A contender's output is not the oracle's."""


def check_ids(result: Any, sample: Sample, rows: int | None = None) -> None:
    """`result` must be `rows` rows of `sample`, repeated as need be."""
    check_repetition(as_ragged(result), sample.ids, len(sample.ids) if rows is None else rows)


def check_repetition(found: Ragged, once: Ragged, rows: int) -> None:
    """`once` is on the host. They are compared where `found` is."""
    if len(found) != rows:
        raise WrongOutputError(f"{len(found):,} rows came back for {rows:,}")
    xp = array_module(found.ids)
    lengths = found.offsets[1:] - found.offsets[:-1]
    if (row := _first_difference(lengths, xp.asarray(np.diff(once.offsets)))) is not None:
        raise WrongOutputError(f"row {row:,} has the wrong number of ids")
    if int(found.offsets[0]) != 0 or int(found.offsets[-1]) != len(found.ids):
        raise WrongOutputError("the offsets do not span the ids")
    _check_repeated_ids(found.ids, once.ids)


def check_padded(
    result: Mapping[str, Any], sample: Sample, width: int, rows: int | None = None
) -> None:
    """The rows are cut here, not by `tokenizers`, some versions of which truncate wrongly."""
    starts, ends = sample.ids.offsets[:-1, None], sample.ids.offsets[1:, None]
    places = starts + np.arange(width)
    mask = places < ends
    ids = np.where(mask, sample.ids.ids.take(places, mode="clip"), 0)
    for name, expected in (("input_ids", ids), ("attention_mask", mask)):
        found = result[name].cpu().numpy() if hasattr(result[name], "cpu") else result[name]
        if found.shape != (rows or len(expected), width):
            raise WrongOutputError(f"{name} has the shape {found.shape}")
        once = array_module(found).asarray(expected.astype(found.dtype).ravel())
        if (place := _first_difference(found.ravel(), once)) is not None:
            raise WrongOutputError(f"{name} is wrong in row {place // width:,}")


def check_packed(found: Ragged, sample: Sample, copies: int, eos: int, width: int) -> None:
    """Each contender ends its own parts, and so has its short rows in places of its own."""
    once = np.insert(sample.ids.ids, sample.ids.offsets[1:], eos)
    if len(found.ids) != copies * len(once):
        raise WrongOutputError(f"{len(found.ids):,} ids came back for {copies * len(once):,}")
    _check_repeated_ids(found.ids, once)
    longest = int(np.diff(found.offsets).max())
    # In a trial on tiny inputs, no part fills a row.
    if longest > width or (longest < width and len(once) >= width):
        raise WrongOutputError(f"the rows are not packed to {width}: the longest has {longest}")


def _check_repeated_ids(found: Any, once: Any) -> None:
    if (place := _first_difference(found, array_module(found).asarray(once))) is not None:
        wanted = once[place % len(once)]
        raise WrongOutputError(f"id {place:,} is {int(found[place])}, not {wanted}")


def _first_difference(found: Any, once: Any) -> int | None:
    """Where `found` is first not `once` over and over."""
    if not len(found):
        return None
    whole = len(found) - len(found) % len(once)
    parts = ((0, found[:whole].reshape(whole // len(once), len(once))), (whole, found[whole:]))
    for start, part in parts:
        if part.size and (differs := part != once[: part.shape[-1]]).any():
            return start + int(differs.argmax())
    return None

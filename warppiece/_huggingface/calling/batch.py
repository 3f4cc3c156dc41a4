"""The many shapes of `text` and `text_pair`, as one `Text`."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from warppiece._rows.inputs import as_text, joined
from warppiece.implementations.arrays import Array, is_on_device
from warppiece.implementations.text import Text, check_offsets

_LISTS = (list, tuple)


class Batch(NamedTuple):
    text: Text
    """Every first text, then every second one. A list's strings are copied into it."""
    samples: int
    pairs: bool
    is_single: bool
    """Whether the caller gave one sample, and not a batch."""
    word_bounds: Array | None = None
    """If the rows of `text` are words: the one at which each text starts, and their number."""


def read_batch(text: Any, text_pair: Any, in_words: bool, device_allowed: bool) -> Batch:
    if text is None or isinstance(text, (bytes, bytearray)):
        raise ValueError(f"text must be a str or a batch of them, not {type(text).__name__}")
    if not in_words:
        read, word_bounds = as_text, None
        sides, is_single = _sides(text, text_pair)
    else:
        read = _words_as_text
        sides, is_single = _word_sides(text, text_pair)
        word_bounds = np.fromiter(accumulate(map(len, chain(*sides)), initial=0), np.int64)
    if len(sides) == 2 and not in_words and (both := _read_together(*sides)) is not None:
        return Batch(both, len(sides[0]), True, is_single)
    first = read(sides[0], device_allowed=device_allowed)
    samples = len(sides[0]) if in_words else len(first.offsets) - 1
    if len(sides) == 1:
        return Batch(first, samples, False, is_single, word_bounds)

    try:
        second = read(sides[1], device_allowed=device_allowed)
        if is_on_device(second.data):
            check_offsets(second)
    except (TypeError, ValueError) as error:
        raise in_second_text(error) from None
    if (count := len(sides[1] if in_words else second)) != samples:
        raise ValueError(f"text has {samples} rows, but text_pair has {count}")
    if is_on_device(first.data):
        check_offsets(first)
    return Batch(joined(first, second), samples, True, is_single, word_bounds)


def in_second_text(error: Exception) -> Exception:
    kind = TypeError if isinstance(error, TypeError) else ValueError
    return kind(f"in the second texts, {error}")


def _read_together(first: Any, second: Any) -> Text | None:
    """Two lists, in one pass. If anything is wrong, reading them apart will say where."""
    if isinstance(first, _LISTS) and isinstance(second, _LISTS) and len(first) == len(second):
        with suppress(TypeError, ValueError):
            return as_text([*first, *second])
    return None


def _words_as_text(texts: Any, *, device_allowed: bool = False) -> Text:
    """A row for each word. An error counts rows as the caller does, and words within them."""
    try:
        return as_text(list(chain(*texts)))
    except (TypeError, ValueError):
        for row, words in enumerate(texts):
            try:
                as_text(list(words))
            except (TypeError, ValueError) as error:
                raise type(error)(f"row {row}, word {str(error).removeprefix('row ')}") from None
        raise


def _sides(text: Any, text_pair: Any) -> tuple[list[Any], bool]:
    """The batch of first texts and any batch of second ones, and whether it is one sample."""
    if isinstance(text, str):
        if not (text_pair is None or isinstance(text_pair, str)):
            raise TypeError("text is one str, so text_pair must be one too")
        return [[text], [text_pair]] if text_pair else [[text]], True
    if isinstance(text_pair, str):
        raise TypeError("text is a batch, so text_pair must be a batch of the same length")
    if text_pair is not None:
        return [text, text_pair], False
    if isinstance(text, _LISTS) and text and isinstance(text[0], _LISTS):
        return _unzipped(text), False
    return [text], False


def _word_sides(text: Any, text_pair: Any) -> tuple[list[Any], bool]:
    """Like `_sides`, where a text is a list of words."""
    text = _listed(text, "text")
    is_single = not (text and isinstance(text[0], _LISTS))
    sides: list[Any]
    if is_single:
        sides = [[text], [_listed(text_pair, "text_pair")]] if text_pair else [[text]]
    elif text_pair is not None:
        sides = [text, _listed(text_pair, "text_pair")]
    else:
        sides = _unzipped(text) if text[0] and isinstance(text[0][0], _LISTS) else [text]
    for side in sides:
        for row, words in enumerate(side):
            _listed(words, f"row {row}")
    return sides, is_single


def _listed(value: Any, name: str) -> Sequence[Any]:
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        raise TypeError(
            f"with is_split_into_words=True, {name} must be a list, not {type(value).__name__}"
        )
    return value


def _unzipped(pairs: Sequence[Any]) -> list[Any]:
    for row, pair in enumerate(pairs):
        if not isinstance(pair, _LISTS) or len(pair) != 2:
            raise TypeError(
                f"the batch is read as pairs of texts, but row {row} is not one; for lists of "
                "words, pass is_split_into_words=True"
            )
    return list(zip(*pairs, strict=True))

"""Building the kernel's table, and making strings of what it writes."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..host.loading import CompiledWhenWorthIt
from . import kernel

_LIKELY_BYTES = 8
"""For each id. Room that is not written costs nothing, and too little costs a second pass."""

compiled = CompiledWhenWorthIt(
    lambda: kernel.write_text, "the decoding of ids", Path(__file__).parent, nogil=True
)


class TextTable:
    """It never changes, so threads share it."""

    def __init__(
        self,
        ids: Sequence[int],
        first: Sequence[bytes],
        later: Sequence[bytes],
        is_special: Sequence[bool],
        rules: Sequence[tuple[str, str]],
    ) -> None:
        """For each of `ids`, which ascend: its bytes as a row's first token, and as a later one.

        The `rules` clean a row up, in turn. Each replaces two bytes or more, and with no more.
        """
        places, count = np.array(ids, np.int64), ids[-1] + 1 if ids else 0
        kinds: Any = np.full(count, kernel.ABSENT, np.uint8)
        kinds[places] = np.where(is_special, kernel.SPECIAL, kernel.ORDINARY)
        self._table = kernel.Table(kinds, *(_strings(x, places, count) for x in (first, later)))
        sides = [side.encode() for rule in rules for side in rule]
        self._rules = _strings(sides, np.arange(len(sides)), len(sides))

    def texts(
        self,
        write_text: Callable[..., int],
        ids: NDArray[np.uint32],
        offsets: NDArray[np.int64],
        skip_special: bool,
        clean_up: bool,
    ) -> list[str]:
        """Both arrays are contiguous, and the offsets ascend within the ids."""
        skipped = kernel.SPECIAL if skip_special else kernel.ABSENT
        given = self._table, skipped, self._rules if clean_up else _NO_RULES, ids, offsets
        bounds: Any = np.empty(len(offsets), np.int64)
        text: Any = np.empty(_LIKELY_BYTES * len(ids) + kernel.SLACK, np.uint8)
        while (room := write_text(*given, kernel.Strings(text, bounds))) > len(text):
            text = np.empty(room, np.uint8)
        view = memoryview(text)
        return [str(view[a:b], "utf-8", "replace") for a, b in pairwise(bounds.tolist())]


def _strings(strings: Sequence[bytes], places: NDArray[Any], count: int) -> kernel.Strings:
    """Of `count` strings, those that are not at `places` are empty."""
    sizes = np.zeros(count + 1, np.int64)
    sizes[places + 1] = np.fromiter(map(len, strings), np.int64, len(strings))
    data: Any = np.frombuffer(b"".join(strings) + bytes(kernel.SLACK), np.uint8)
    bounds: Any = sizes.cumsum()
    return kernel.Strings(data, bounds)


_NO_RULES = _strings([], np.arange(0), 0)

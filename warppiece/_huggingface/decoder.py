"""From rows of ids to texts: by a compiled kernel, unless the job is too small to pay for it."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from warppiece._formats import format_of
from warppiece._formats.description import Description
from warppiece.implementations.decoding.host import TextTable, compiled
from warppiece.implementations.host.loading import is_numba_loaded

from .lexicon import Lexicon

FEWEST_IDS = 64
"""Python decodes fewer in the time that it takes to call the kernel."""

_FEWEST_IDS_TO_WAIT = 4096
"""Python decodes fewer in a millisecond or two, so such a call never waits for anything."""

_IDS_WORTH_NUMBA = 1 << 19


class Decoder:
    def __init__(self, description: Description, lexicon: Lexicon) -> None:
        self._format = format_of(description.vocabulary)
        self._settings, self._lexicon = description.decoder, lexicon
        self._ids_seen = 0
        self._kernel: Callable[..., int] | None = None
        self.fewest_ids = _FEWEST_IDS_TO_WAIT
        """A smaller job need not be offered to `takes`."""

    def text(self, ids: Iterable[int], skip_special: bool, clean_up: bool) -> str:
        """By the model's plain decoder."""
        skipped = self._lexicon.special if skip_special else ()
        names = map(self._lexicon.names.get, ids)
        tokens = [name for name in names if name is not None and name not in skipped]
        return self._format.decode(tokens, self._settings, clean_up)

    def takes(self, count: int) -> bool:
        """Whether to give a job of so many ids to `texts`.

        That starts once Python's work, with this job, would be near that of getting ready.
        """
        if self._kernel is None and count >= self.fewest_ids:
            self._ids_seen += count
            price = len(self._lexicon.names) + (0 if is_numba_loaded() else _IDS_WORTH_NUMBA)
            if self._ids_seen >= price and (kernel := compiled.load(True)):
                self._kernel, self.fewest_ids = kernel, FEWEST_IDS
        return self._kernel is not None and count >= self.fewest_ids

    def texts(
        self,
        ids: NDArray[np.uint32],
        offsets: NDArray[np.int64],
        skip_special: bool,
        clean_up: bool,
    ) -> list[str]:
        assert self._kernel is not None
        return self._table.texts(self._kernel, ids, offsets, skip_special, clean_up)

    @cached_property
    def _table(self) -> TextTable:
        names, special = self._lexicon.names, self._lexicon.special
        ids = sorted(names)
        tokens = [names[id_] for id_ in ids]
        first, later = self._format.token_bytes(tokens, self._settings)
        is_special = [token in special for token in tokens]
        return TextTable(ids, first, later, is_special, self._format.clean_up_rules)

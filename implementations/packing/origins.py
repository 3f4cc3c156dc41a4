"""Where tokens came from: their offsets in characters and their words, counted within each row."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from ..arrays import Array, array_module, is_on_device, to_host
from ..arrays.runs import bounds_of, gather_runs, owners
from ..explanation import Explanation
from ..host.loading import CompiledWhenWorthIt
from ..ragged import Ragged
from ..text import Text
from . import origin_kernel
from .layout import Origins

_compiled = CompiledWhenWorthIt(
    lambda: origin_kernel.count_origins, "the offsets of tokens", Path(__file__).parent, nogil=True
)


class Spanned:
    """The tokens of a text, with spans. All else is made where they lie, when it is first read."""

    def __init__(self, ragged: Ragged, text: Text) -> None:
        if ragged.spans is None or ragged.word_starts is None:
            raise RuntimeError(f"the backend {ragged.backend!r} gave no spans, which offsets need")
        self.ragged, self.text = ragged, text
        self._spans, self._word_starts = ragged.spans, ragged.word_starts

    @cached_property
    def rows(self) -> Array:
        """Each token's."""
        return owners(self.ragged.offsets, len(self.ragged.ids))

    @cached_property
    def data(self) -> Array:
        return self._beside_tokens(self.text.data)

    @cached_property
    def text_offsets(self) -> Array:
        return self._beside_tokens(self.text.offsets)

    def origins(self) -> Origins:
        return self.origins_by_arrays() if is_on_device(self.ragged.ids) else self._by_kernel()

    def origins_by_arrays(self) -> Origins:
        """For a text so large that its tokens stayed on a GPU."""
        # A token may begin or end inside a character, and then its offsets cover all of that.
        past_first_byte = array_module(self._spans).arange(1, -1, -1)
        offsets = self._in_characters(self._spans + past_first_byte) - past_first_byte
        offsets -= self._in_characters(self.text_offsets)[self.rows][:, None]
        begun = bounds_of(self._word_starts)
        return Origins(offsets, begun[1:] - begun[self.ragged.offsets][self.rows] - 1)

    def _by_kernel(self) -> Origins:
        ragged, tokens = self.ragged, len(self.ragged.ids)
        spanned = origin_kernel.Tokens(
            to_host(self.text.offsets),
            _continuations_of(to_host(self.text.data)),
            np.ascontiguousarray(ragged.offsets, np.int64),
            np.ascontiguousarray(self._spans, np.int64).reshape(2 * tokens),
            np.ascontiguousarray(self._word_starts, np.bool_).reshape(tokens).view(np.uint8),
        )
        offsets, words = np.empty(2 * tokens, np.int64), np.empty(tokens, np.int64)
        count = _compiled.for_job(tokens) or origin_kernel.count_origins
        if len(ragged) != len(self.text) or count(spanned, offsets, words) < len(ragged):
            raise RuntimeError(f"the backend {ragged.backend!r} gave bad offsets")
        return Origins(offsets.reshape(tokens, 2), words)

    @cached_property
    def _continuations(self) -> Array:
        return _continuations_of(self.data)

    def _beside_tokens(self, array: Array) -> Array:
        ids = self.ragged.ids
        return array_module(ids).asarray(array) if is_on_device(ids) else to_host(array)

    def _in_characters(self, places: Array) -> Array:
        """How many characters start before each place."""
        if len(self._continuations) == 0:
            return places
        before = array_module(places).searchsorted(self._continuations, places.ravel())
        return places - before.reshape(places.shape)


class Found(Spanned):
    """With a way to learn more about some of its rows."""

    def __init__(self, ragged: Ragged, text: Text, explain: Callable[[Text], Explanation]) -> None:
        super().__init__(ragged, text)
        self._explain = explain

    def explain(self, rows: Array) -> tuple[Array, Explanation]:
        """With the places of their tokens. A row may be named many times."""
        xp = array_module(rows)
        is_chosen = xp.zeros(len(self.text), np.bool_)
        is_chosen[rows] = True
        begins, ends = self.text_offsets[:-1][is_chosen], self.text_offsets[1:][is_chosen]
        places, bounds = gather_runs(begins, ends - begins)
        explanation = self._explain(Text(to_host(self.data[places]), to_host(bounds)))
        return xp.flatnonzero(is_chosen[self.rows]), explanation


def _continuations_of(data: Array) -> Array:
    """As signed numbers, those bytes are the lowest."""
    return (data.view(np.int8) < -0x40).nonzero()[0]

"""Token ids of many rows, unpadded."""

from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, array_module, to_host


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row `r` is `ids[offsets[r]:offsets[r + 1]]`. The arrays are NumPy's or CuPy's."""

    ids: Array
    """int32."""
    offsets: Array
    """int64, one more than there are rows, from 0."""
    _: KW_ONLY
    backend: str = ""
    """The name of the backend that made it."""
    slow_rows: int = 0
    """How many rows held something rare, which a GPU's kernel left to the `cpu` backend."""
    spans: Array | None = None
    """If asked of a backend: int64 (tokens, 2), each token's half-open range in `Text.data`."""
    word_starts: Array | None = None
    """With `spans`: bool, whether each token is the first of its word."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def to_host(self) -> "Ragged":
        """The same rows in NumPy arrays."""
        arrays = {name: getattr(self, name) for name in ("ids", "offsets", "spans", "word_starts")}
        moved: dict[str, Any] = {
            name: to_host(array) for name, array in arrays.items() if array is not None
        }
        return replace(self, **moved)

    def to_lists(self) -> list[list[int]]:
        """A list of ids for each row."""
        ids = to_host(self.ids).tolist()
        return [ids[begin:end] for begin, end in pairwise(to_host(self.offsets).tolist())]

    def to_arrow(self) -> Any:
        """A pyarrow `large_list<int32>` array, on the host."""
        try:
            import pyarrow as pa
        except ImportError as error:
            raise ImportError("to_arrow() needs pyarrow: install the `arrow` extra") from error
        return pa.LargeListArray.from_arrays(to_host(self.offsets), to_host(self.ids))


class Frame(NamedTuple):
    """The special tokens round a single text: for BERT, [CLS] before it and [SEP] after it."""

    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return len(self.before) + len(self.after)


NO_FRAME = Frame()


def add_frame(bare: Ragged, frame: Frame) -> Ragged:
    """The ids of `bare` with every row framed."""
    if not frame.size:
        return bare
    xp = array_module(bare.ids)
    offsets = bare.offsets + frame.size * xp.arange(len(bare) + 1, dtype=np.int64)
    ids = xp.empty(len(bare.ids) + frame.size * len(bare), np.int32)
    is_text = xp.ones(len(ids), np.bool_)
    for firsts, tokens in (
        (offsets[:-1], frame.before),
        (offsets[1:] - len(frame.after), frame.after),
    ):
        for place, token in enumerate(tokens):
            ids[firsts + place] = token
            is_text[firsts + place] = False
    ids[is_text] = bare.ids
    return Ragged(ids, offsets, backend=bare.backend, slow_rows=bare.slow_rows)

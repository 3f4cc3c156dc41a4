"""Token ids of many rows, unpadded."""

import operator
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, array_module, beside, is_on_device, to_host
from .arrays.runs import gather_runs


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

    def __iter__(self) -> Iterator[Array]:
        return (self.ids[begin:end] for begin, end in pairwise(to_host(self.offsets).tolist()))

    def __getitem__(self, rows: Any) -> Any:
        """The ids of one row; or a `Ragged`, for a slice, a sequence of rows or a mask."""
        with beside(self.offsets):
            if isinstance(rows, slice):
                chosen = range(len(self))[rows]
                if chosen.step == 1:
                    return self._run(chosen.start, chosen.start + len(chosen))
                rows = np.arange(chosen.start, chosen.stop, chosen.step)
            elif (row := _as_integer(rows)) is not None:
                row = _counted_from_0(row, len(self))
                return self._run(row, row + 1).ids
            rows = _row_numbers(rows, self.offsets)
            begins = self.offsets[rows]
            return self._with_tokens(*gather_runs(begins, self.offsets[rows + 1] - begins))

    @property
    def lengths(self) -> Array:
        """int64, the tokens of each row."""
        with beside(self.offsets):
            return self.offsets[1:] - self.offsets[:-1]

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

    def _run(self, first: int, end: int) -> "Ragged":
        offsets = self.offsets[first : end + 1]
        begin = int(offsets[0])
        return self._with_tokens(slice(begin, int(offsets[-1])), offsets - begin)

    def _with_tokens(self, tokens: Any, offsets: Array) -> "Ragged":
        """Which rows were slow is not known, so a selection counts none."""
        spans, starts = (a if a is None else a[tokens] for a in (self.spans, self.word_starts))
        return Ragged(
            self.ids[tokens], offsets, backend=self.backend, spans=spans, word_starts=starts
        )


def check_rows(ragged: Ragged) -> None:
    """Anyone can make a `Ragged`, and kernels trust its offsets."""
    offsets, tokens = to_host(ragged.offsets), len(ragged.ids)
    fenced = np.concatenate(([0], offsets, [tokens]))
    if not len(offsets) or (fenced[1:] < fenced[:-1]).any():
        raise ValueError(f"the offsets of a Ragged must ascend within its {tokens:,} ids")


def _as_integer(value: Any) -> int | None:
    if getattr(value, "ndim", 0):
        return None
    if type(value).__module__ == "cupy":
        value = value.get()  # its scalars have no `__index__`
    return operator.index(value) if hasattr(value, "__index__") else None


def _counted_from_0(row: int, count: int) -> int:
    if not -count <= row < count:
        raise IndexError(f"there is no row {row:,} among {count:,}")
    return row % count


def _row_numbers(rows: Any, offsets: Array) -> Array:
    """Where `offsets` is. They are checked, since CuPy would wrap a bad one round."""
    count, xp = len(offsets) - 1, array_module(offsets)
    if isinstance(rows, tuple):
        raise TypeError("a Ragged has one axis: write out[row][token], or out[[row, row]]")
    if not hasattr(rows, "__cuda_array_interface__"):
        rows = np.asarray(rows)
    elif not is_on_device(offsets):
        rows = np.asarray(rows.tolist())
    rows = rows if isinstance(rows, np.ndarray) else xp.asarray(rows)
    if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "biu"):
        raise TypeError(
            "rows are chosen by an integer, a slice, or a flat sequence of integers or booleans, "
            f"not by {rows.dtype} of shape {rows.shape}"
        )
    if rows.dtype.kind == "b":
        if len(rows) != count:
            raise IndexError(f"the mask has {len(rows):,} values for {count:,} rows")
        rows = rows.nonzero()[0]
    for row in (rows.min(), rows.max()) if len(rows) else ():
        _counted_from_0(int(row), count)
    return xp.asarray(rows, np.int64) % max(count, 1)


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

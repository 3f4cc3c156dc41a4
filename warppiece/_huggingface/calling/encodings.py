"""Each row's tokens, words and characters, worked out when they are first asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warppiece._rows.encoder import Encoder
from warppiece._rows.tensors import on_host
from warppiece.implementations.arrays import to_host
from warppiece.implementations.packing import layout as names

from ..lexicon import Lexicon
from .batch import Batch, read_batch
from .options import Options
from .steps import encode_and_pack

_COLUMNS = (
    names.IDS,
    names.TYPES,
    names.MASK,
    names.SPECIAL,
    names.SEQUENCES,
    names.WORDS,
    names.OFFSETS,
)


class CharSpan(NamedTuple):
    start: int
    end: int


class TokenSpan(NamedTuple):
    start: int
    end: int


class _Table(NamedTuple):
    """All the rows, on the host."""

    columns: dict[str, NDArray[np.int64]]
    bounds: NDArray[np.int64]
    spellings: dict[int, str]
    n_sequences: int


class Encoding:
    """One row, with the reading half of `tokenizers.Encoding`."""

    def __init__(self, table: _Table, row: int) -> None:
        self._table = table
        self._cells = slice(*table.bounds[row : row + 2].tolist())
        self.n_sequences = table.n_sequences

    def __len__(self) -> int:
        return int(self._cells.stop - self._cells.start)

    def __repr__(self) -> str:
        return f"Encoding({len(self)} tokens)"

    @property
    def ids(self) -> list[int]:
        return self._list(names.IDS)

    @property
    def type_ids(self) -> list[int]:
        return self._list(names.TYPES)

    @property
    def attention_mask(self) -> list[int]:
        return self._list(names.MASK)

    @property
    def special_tokens_mask(self) -> list[int]:
        return self._list(names.SPECIAL)

    @property
    def tokens(self) -> list[str]:
        return [self._table.spellings[token] for token in self.ids]

    @property
    def offsets(self) -> list[tuple[int, int]]:
        return [(start, end) for start, end in self._list(names.OFFSETS)]

    @property
    def word_ids(self) -> list[int | None]:
        return [None if word < 0 else word for word in self._list(names.WORDS)]

    @property
    def sequence_ids(self) -> list[int | None]:
        return [None if text < 0 else text for text in self._list(names.SEQUENCES)]

    def token_to_sequence(self, token_index: int) -> int | None:
        return self._number(names.SEQUENCES, token_index)

    def token_to_word(self, token_index: int) -> int | None:
        return self._number(names.WORDS, token_index)

    def token_to_chars(self, token_index: int) -> CharSpan | None:
        if self.token_to_sequence(token_index) is None:
            return None
        return CharSpan(*self._column(names.OFFSETS)[token_index].tolist())

    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> TokenSpan | None:
        found = self._find(self._column(names.WORDS) == word_index, sequence_index)
        return TokenSpan(found[0], found[-1] + 1) if found else None

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> CharSpan | None:
        tokens = self.word_to_tokens(word_index, sequence_index)
        if tokens is None:
            return None
        offsets = self._column(names.OFFSETS)
        return CharSpan(int(offsets[tokens.start, 0]), int(offsets[tokens.end - 1, 1]))

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        starts, ends = self._column(names.OFFSETS).T
        found = self._find((starts <= char_pos) & (char_pos < ends), sequence_index)
        return found[0] if found else None

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_pos, sequence_index)
        return None if token is None else self.token_to_word(token)

    def _column(self, name: str) -> NDArray[np.int64]:
        return self._table.columns[name][self._cells]

    def _list(self, name: str) -> list[Any]:
        values: list[Any] = self._column(name).tolist()
        return values

    def _number(self, name: str, token: int) -> int | None:
        value = int(self._column(name)[token]) if token < len(self) else -1
        return None if value < 0 else value

    def _find(self, matches: NDArray[np.bool_], sequence: int) -> list[int]:
        if not 0 <= sequence < self.n_sequences:
            raise ValueError(f"sequence_index={sequence}, but a row has {self.n_sequences} text(s)")
        in_sequence = self._column(names.SEQUENCES) == sequence
        found: list[int] = np.flatnonzero(matches & in_sequence).tolist()
        return found


@dataclass(eq=False, repr=False)
class LazyEncodings:
    """Makes the call again with spans, which most callers never need."""

    call: tuple[Batch | list[str], Options, Encoder, Lexicon]
    """A list of single texts is a copy of the caller's."""
    n_sequences: int

    def __getstate__(self) -> dict[str, Any]:
        """The answers are smaller than a vocabulary, and need no backend to be read."""
        return {"_table": self._table, "n_sequences": self.n_sequences}

    @cached_property
    def rows(self) -> Sequence[Encoding]:
        return [Encoding(self._table, row) for row in range(len(self._table.bounds) - 1)]

    @cached_property
    def _table(self) -> _Table:
        batch, options, encoder, lexicon = self.call
        if isinstance(batch, list):
            batch = read_batch(batch, None, in_words=False, device_allowed=False)
        layout = options.fit.layout._replace(outputs=_COLUMNS, allocate=None)
        options = options._replace(fit=options.fit._replace(layout=layout), is_plain=False)
        backend = encoder.backend_for_host(batch.text)
        packed = on_host(encode_and_pack(backend, batch, options, rectangular=False))
        rows, width, cells, *_ = packed.plan.geometry
        columns = {
            name: array.reshape((cells, 2) if name == names.OFFSETS else cells)
            for name, array in packed.arrays().items()
        }
        bounds = np.arange(rows + 1) * width if packed.bounds is None else to_host(packed.bounds)
        spellings = {id_: lexicon.names[id_] for id_ in np.unique(columns[names.IDS]).tolist()}
        return _Table(columns, bounds, spellings, self.n_sequences)

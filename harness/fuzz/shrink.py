"""Makes a failing case small, by trying simpler ones.

Hypothesis could shrink only the recipe, not the text that it expands to, and only in its own
process. This works on the case itself, and each try may crash a worker.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any, TypeVar

from warppiece.reference.added_tokens import AddedToken

from .case import AnyCase, Batch, Call, Case, FileCase

T = TypeVar("T")

_MOST_LISTED_ROWS = 4096
_COARSE_BLOCKS = 8


class StopShrinkingError(Exception):
    """Raised by the test, to settle for the best case so far."""


def shrink(case: AnyCase, fails: Callable[[AnyCase], bool]) -> AnyCase:
    """The last case for which `fails` was true, or `case`."""
    shrinker = _FileShrinker(case, fails) if isinstance(case, FileCase) else _Shrinker(case, fails)
    with suppress(StopShrinkingError):
        earlier = None
        while shrinker.best != earlier:
            earlier = shrinker.best
            shrinker.try_everything()
    return shrinker.best


def _drop_blocks(
    items: Sequence[T], accept: Callable[[list[T]], bool], most_blocks: int | None = None
) -> None:
    """Remove ever smaller blocks. Their sizes are powers of two, which keeps multiples of those."""
    kept = list(items)
    size = 1 << len(kept).bit_length()
    while size and (most_blocks is None or len(kept) <= size * most_blocks):
        for start in reversed(range(0, len(kept), size)):
            if accept(fewer := kept[:start] + kept[start + size :]):
                kept = fewer
        size //= 2


def _characters(text: bytes) -> list[bytes]:
    escape = "surrogateescape"
    return [character.encode(errors=escape) for character in text.decode(errors=escape)]


class _Shrinker:
    def __init__(self, case: Case, fails: Callable[[AnyCase], bool]) -> None:
        self.best, self._fails = case, fails
        self._tried = {case}

    def try_everything(self) -> None:
        self._accept(replace(self.best, vocabulary=type(self.best.vocabulary)()))
        self._reset(self.best.batch, Batch(), self._batch, but=("rows", "count"))
        self._reset(self.best.batch.call, Call(), self._call, but=("output",))
        self._fewer_rows()
        self._each_row(lambda row, accept: self._shorten(row, accept, _COARSE_BLOCKS))
        self._simpler_vocabulary()
        self._each_row(self._blank)
        self._each_row(self._shorten)

    def _accept(self, case: Case) -> bool:
        if case in self._tried:
            return False
        self._tried.add(case)
        if self._fails(case):
            self.best = case
        return self.best is case

    def _batch(self, **changes: Any) -> bool:
        return self._accept(replace(self.best, batch=replace(self.best.batch, **changes)))

    def _call(self, **changes: Any) -> bool:
        return self._batch(call=replace(self.best.batch.call, **changes))

    def _vocabulary(self, **changes: Any) -> bool:
        return self._accept(replace(self.best, vocabulary=replace(self.best.vocabulary, **changes)))

    def _rows(self, rows: Sequence[bytes]) -> bool:
        return self._batch(rows=tuple(rows[:1] if len(set(rows)) == 1 else rows), count=len(rows))

    @staticmethod
    def _reset(value: Any, plain: Any, change: Callable[..., bool], but: Sequence[str]) -> None:
        for field in fields(value):
            if field.name not in but:
                change(**{field.name: getattr(plain, field.name)})

    def _fewer_rows(self) -> None:
        if not self.best.batch.count or self._rows([]):
            return
        for row in (b"", b"a"):
            if set(self.best.batch.rows) != {b""}:
                self._batch(rows=(row,))
        step = 1 << self.best.batch.count.bit_length()
        while step := step // 2:
            while (count := self.best.batch.count - step) > 0:
                if not self._batch(rows=self.best.batch.rows[:count], count=count):
                    break
        batch = self.best.batch
        if 1 < batch.count <= _MOST_LISTED_ROWS:
            rows = [batch.row(index) for index in range(batch.count)]
            if not self._rows([b"".join(rows)]):
                _drop_blocks(rows, self._rows, most_blocks=4 * _COARSE_BLOCKS)

    def _each_row(self, simplify: Callable[[bytes, Callable[[list[bytes]], bool]], None]) -> None:
        """Equal rows change together."""
        for row in dict.fromkeys(self.best.batch.rows):
            rows = self.best.batch.rows

            def accept(parts: list[bytes], old: bytes = row, rows: Sequence[bytes] = rows) -> bool:
                return self._batch(rows=tuple(b"".join(parts) if r == old else r for r in rows))

            simplify(row, accept)

    @staticmethod
    def _shorten(
        row: bytes, accept: Callable[[list[bytes]], bool], most_blocks: int | None = None
    ) -> None:
        _drop_blocks(_characters(row), accept, most_blocks)

    @staticmethod
    def _blank(row: bytes, accept: Callable[[list[bytes]], bool]) -> None:
        """Where the length matters, make it up of spaces, or failing that of one letter."""
        parts = _characters(row)
        size = 1 << len(parts).bit_length()
        while size:
            for start in range(0, len(parts), size):
                block = parts[start : start + size]
                for filler in (b" ", b"a"):
                    plain = [p if p.isspace() else filler * len(p) for p in block]
                    changed = parts[:start] + plain + parts[start + size :]
                    if plain == block or accept(changed):
                        parts = changed
                        break
            size //= 2

    def _simpler_vocabulary(self) -> None:
        _drop_blocks(self.best.vocabulary.added, lambda kept: self._vocabulary(added=tuple(kept)))
        self._reset(self.best.vocabulary, type(self.best.vocabulary)(), self._vocabulary, but=())
        for name in self.best.vocabulary.lists:

            def accept(kept: list[str], name: str = name) -> bool:
                return self._vocabulary(**{name: tuple(kept)})

            _drop_blocks(getattr(self.best.vocabulary, name), accept, 2 * _COARSE_BLOCKS)
        added = self.best.vocabulary.added
        self._vocabulary(added=tuple(AddedToken(t.content, normalized=t.normalized) for t in added))


class _FileShrinker:
    def __init__(self, case: FileCase, fails: Callable[[AnyCase], bool]) -> None:
        self.best, self._fails = case, fails

    def try_everything(self) -> None:
        _drop_blocks(list(self.best.files.items()), lambda kept: self._accept(dict(kept)))
        for name, content in self.best.files.items():

            def accept(kept: list[int], name: str = name) -> bool:
                return self._accept(self.best.files | {name: bytes(kept)})

            _drop_blocks(content, accept)

    def _accept(self, files: dict[str, bytes]) -> bool:
        if not files.keys() & {"hash.txt", "vocab.txt", "tokenizer.json"}:
            return False
        if fails := self._fails(FileCase(files)):
            self.best = FileCase(files)
        return fails

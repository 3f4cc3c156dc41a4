"""A search among the fuzzer's vocabularies and texts for one on which `tokenizers` is faster."""

import gc
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from warppiece import Tokenizer

from ..fuzz.batches import BatchRecipe, RowCount, Shape, make_case
from ..fuzz.case import Call, Rerun
from ..fuzz.lexicon import Lexicon
from ..fuzz.models import part_of
from .checks import WrongOutputError

TEXTS: tuple[Shape | RowCount, ...] = (*Shape, RowCount(1), RowCount(1025))
ROUNDS = 3

_SEEDS = 2


class Race(NamedTuple):
    text: int
    """Its place in `TEXTS`."""
    rows: list[str]
    ours: list[float]
    theirs: list[float]

    @property
    def ratio(self) -> float:
        """Our median time over theirs."""
        return sorted(self.ours)[ROUNDS // 2] / sorted(self.theirs)[ROUNDS // 2]


class Contest:
    """One drawn vocabulary, in `tokenizers` and in a `Tokenizer` that loads the file it saves."""

    def __init__(self, model: str, number: int, backend: str, folder: Path) -> None:
        judge = part_of(model, "judge")
        for attempt in range(100):
            drawn: Lexicon = part_of(model, "strategies").draw_lexicon(
                f"race {number} {attempt}", 0
            )
            self._lexicon = replace(drawn, spec=judge.answerable(drawn.spec))
            self._theirs = judge.their_tokenizer(self._lexicon.spec.with_strings())
            if hasattr(self._theirs, "save"):  # tiktoken's has no such file
                break
        folder.mkdir(exist_ok=True)
        self._theirs.save(str(folder / "tokenizer.json"))
        self._ours = Tokenizer.from_pretrained(folder, backend=backend)

    def races(self, least_bytes: int) -> Iterator[Race]:
        """Each text is repeated until it has `least_bytes`, counting one for each row."""
        for place, shape in enumerate(TEXTS):
            for seed in range(_SEEDS):
                recipe = BatchRecipe(shape, False, False, 0, Call(), next(iter(Rerun)), seed)
                batch = make_case(self._lexicon, recipe).batch
                rows = [batch.rows[i % len(batch.rows)].decode() for i in range(batch.count)]
                size = sum(len(row.encode()) + 1 for row in rows)
                if size:
                    yield self._race(place, rows * max(-(-least_bytes // size), 1))

    def _race(self, text: int, rows: list[str]) -> Race:
        if self._encode(rows) != self._encode_theirs(rows):
            raise WrongOutputError(f"the ids of {TEXTS[text]} are not those of tokenizers")
        times = [
            (_time(self._encode, rows), _time(self._encode_theirs, rows)) for _ in range(ROUNDS)
        ]
        return Race(text, rows, *map(list, zip(*times, strict=True)))

    def _encode(self, rows: list[str]) -> Any:
        plain: dict[str, Any] = {"return_attention_mask": False, "return_token_type_ids": False}
        return self._ours(rows, add_special_tokens=False, verbose=False, **plain)["input_ids"]

    def _encode_theirs(self, rows: list[str]) -> Any:
        return [row.ids for row in self._theirs.encode_batch_fast(rows, add_special_tokens=False)]


def _time(call: Callable[[list[str]], Any], rows: list[str]) -> float:
    gc.disable()  # as in the other benchmarks
    try:
        began = time.perf_counter()
        call(rows)
        return time.perf_counter() - began
    finally:
        gc.enable()

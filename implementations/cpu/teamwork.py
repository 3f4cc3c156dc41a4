"""A text of many chunks on the pool's threads: the Python round common/team.py."""

from collections.abc import Iterator

import numpy as np

from ..host.threads import run_together
from ..host.utf8 import INVALID
from ..text import Text
from .common.chunk import Chunk
from .common.team import COUNT, END_ROW, FIRST_ROW, LINE_CELLS, NEXT, PLACE, START, UNKNOWN, Team
from .launcher import Launcher, Tokens, Worker, as_output, raise_for_row


class Teamwork:
    """One pass over a text, which fills `result` if that has room for all its tokens."""

    def __init__(
        self, launcher: Launcher, chunk: Chunk, chunks: int, detail: int, result: Tokens
    ) -> None:
        self._launcher, self._chunk, self._detail, self._result = launcher, chunk, detail, result
        self._ledger = np.full((chunks, LINE_CELLS), UNKNOWN, np.int64)
        self._ledger[0, PLACE] = 0
        self._claimed = np.zeros(1, np.int64)
        output = as_output(result, detail)
        self._team = Team(chunks, UNKNOWN, self._claimed, self._ledger.ravel(), output)
        self._workers: list[Worker] = []
        self._undelivered: dict[int, Tokens] = {}
        self._bad_rows: dict[int, int] = {}

    def run(self, text: Text, threads: int) -> int:
        """The count of tokens."""
        run_together(self._work, threads, self._team.chunks)
        if self._bad_rows:
            raise_for_row(text, self._bad_rows[min(self._bad_rows)])
        ends = self._ledger[:, COUNT].cumsum()
        if ends[-1] <= len(self._result[0]):
            for index, tokens in self._undelivered.items():
                self._deliver(index, tokens, ends.item(index) - len(tokens[0]))
        while self._workers:
            self._workers.pop().retire()
        return int(ends[-1])

    def _work(self) -> None:
        team = self._team
        if self._claimed[0] == team.chunks:
            return
        try:
            self._workers.append(worker := Worker(self._launcher, self._chunk, self._detail))
            while True:
                count, row, index, oldest = worker.call(team)
                if count == INVALID:
                    self._bad_rows[index] = row
                    return
                if index == team.chunks:
                    self._undelivered.update(self._held(worker, oldest, index))
                    return
                for held, tokens in self._held(worker, oldest, index):
                    self._undelivered[held] = tuple(array.copy() for array in tokens)
                worker.make_room(count)
                team = team._replace(resumed=index)
        finally:  # after an error or an interrupt, the other threads must stop too
            self._claimed[0] = team.chunks

    def _held(self, worker: Worker, index: int, end: int) -> Iterator[tuple[int, Tokens]]:
        while index < end:
            line = self._ledger[index].tolist()
            yield index, worker.tokens(line[START], line[START] + line[COUNT])
            index = line[NEXT]

    def _deliver(self, index: int, tokens: Tokens, place: int) -> None:
        line = self._ledger[index].tolist()
        for whole, part in zip(self._result, tokens, strict=True):
            whole[place : place + len(part)] = part
        offsets = np.asarray(self._chunk.token_offsets)
        offsets[line[FIRST_ROW] + 1 : line[END_ROW] + 1] += place - line[START]

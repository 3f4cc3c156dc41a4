"""Where output waits that is ready before its turn: a little in memory, and the rest on disk."""

import mmap
import pickle
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

from ..batch import Batch
from .sink import Sink, nothing_left

KEPT_IN_MEMORY = 3
"""Batches."""
_ALIGNMENT = 64


class Spool(Sink):
    """It is filled as `sink` would be, while another thread takes out what `sink` prepared."""

    def __init__(self, sink: Sink, folder: Path) -> None:
        self._sink, self._folder, self._files = sink, folder, ExitStack()
        self._waiting: deque[Callable[[], Any]] = deque()
        self._changed = threading.Condition()
        self._has_turn = self._has_ended = False

    def prepare(self, batch: Batch) -> Any:
        return self._sink.prepare(batch)

    def append(self, prepared: Any) -> Callable[[], None]:
        with self._changed:
            self._changed.wait_for(lambda: self._has_ended or self._has_room or not self._has_turn)
            if self._has_ended:
                raise InterruptedError
            has_room = self._has_room
        load = (lambda: prepared) if has_room else self._spill(prepared)
        with self._changed:
            self._waiting.append(load)
            self._changed.notify_all()
        return nothing_left

    def end(self) -> None:
        """Nothing more comes, or nothing more is wanted."""
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def take_all(self) -> Iterator[Any]:
        """From now on those who fill it wait for room, and spill no more."""
        while True:
            with self._changed:
                self._has_turn = True
                self._changed.wait_for(lambda: self._waiting or self._has_ended)
                if not self._waiting:
                    return
                load = self._waiting.popleft()
                self._changed.notify_all()
            yield load()

    def close(self) -> None:
        self._files.close()

    @property
    def _has_room(self) -> bool:
        return len(self._waiting) < KEPT_IN_MEMORY

    @cached_property
    def _file(self) -> IO[bytes]:
        """It has no name, so a job that is killed leaves nothing."""
        return self._files.enter_context(tempfile.TemporaryFile(prefix=".", dir=self._folder))

    def _spill(self, prepared: Any) -> Callable[[], Any]:
        arrays: list[pickle.PickleBuffer] = []
        parts = [memoryview(pickle.dumps(prepared, 5, buffer_callback=arrays.append))]
        parts += [array.raw() for array in arrays]
        start = _rounded_up(self._file.tell(), mmap.ALLOCATIONGRANULARITY)
        places = accumulate((_rounded_up(len(part), _ALIGNMENT) for part in parts), initial=0)
        ranges = []
        for part, place in zip(parts, places, strict=False):
            if len(part):  # or the place would lie past the file's end
                self._file.seek(start + place)
                self._file.write(part)
            ranges.append(slice(place, place + len(part)))
        self._file.flush()
        return partial(self._load, start, self._file.tell() - start, ranges)

    def _load(self, start: int, size: int, ranges: list[slice]) -> Any:
        """Its arrays are views of a map, so that whichever thread writes them also reads them."""
        pages = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=start)
        outline, *arrays = (memoryview(pages)[each] for each in ranges)
        return pickle.loads(outline, buffers=arrays)


def _rounded_up(size: int, unit: int) -> int:
    return size + -size % unit

"""A vocabulary on a backend: the part that every tokenizer interface shares."""

import os
from dataclasses import replace
from typing import Any

from warppiece._inputs import as_text
from warppiece.implementations.interface import Backend
from warppiece.implementations.ragged import Frame, Ragged
from warppiece.implementations.registry import choose_backend
from warppiece.implementations.tables import Tables
from warppiece.reference.vocabulary import Vocabulary


class Encoder:
    """Encodes any kind of input. The backend is chosen anew in each process that uses it."""

    def __init__(self, vocabulary: Vocabulary, backend: str, hash_seed: int) -> None:
        self._requested = backend
        self._tables = Tables(vocabulary, hash_seed)
        # By process id. A forked child keeps its parent's, as freeing it might call into CUDA.
        self._backends: dict[int, Backend] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Tables are built again, and `auto` stays `auto`."""
        return type(self), (self._tables.vocabulary, self._requested, self._tables.seed)

    def with_vocabulary(self, vocabulary: Vocabulary) -> "Encoder":
        """An encoder with the same choice of backend and seed."""
        return Encoder(vocabulary, self._requested, self._tables.seed)

    @property
    def backend(self) -> Backend:
        """The backend in use. Raises if it was asked for by name and cannot run."""
        process = os.getpid()
        if process not in self._backends:
            self._backends[process] = choose_backend(self._requested)(self._tables)
        return self._backends[process]

    def encode(self, texts: Any, frame: Frame | None = None) -> Ragged:
        """The ids of `texts`, each row between the ids of `frame` if there is one."""
        backend = self.backend
        text = as_text(texts, device_allowed=backend.on_device)
        out = backend.encode(text) if frame is None else backend._encode_framed(text, frame)
        return out if out.backend == backend.name else replace(out, backend=backend.name)

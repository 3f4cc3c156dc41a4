"""A vocabulary on a backend: the part that every tokenizer interface shares."""

import os
from typing import Any

from warppiece.implementations.engine import Engine
from warppiece.implementations.models import tables_for
from warppiece.implementations.plugins import as_engine
from warppiece.implementations.ragged import NO_FRAME, Frame, Ragged
from warppiece.implementations.registry import choose_backend
from warppiece.reference.model import Model

from .inputs import as_text


class Encoder:
    """Encodes any kind of input. The backend is chosen anew in each process that uses it."""

    def __init__(self, vocabulary: Model, backend: str, hash_seed: int) -> None:
        self._requested = backend
        self._tables = tables_for(vocabulary, hash_seed)
        # By process id. A forked child keeps its parent's, as freeing it might call into CUDA.
        self._backends: dict[int, Engine] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Tables are built again, and `auto` stays `auto`."""
        return type(self), (self._tables.vocabulary, self._requested, self._tables.seed)

    @property
    def backend(self) -> Engine:
        """The backend in use. Raises if it was asked for by name and cannot run."""
        process = os.getpid()
        if process not in self._backends:
            chosen = choose_backend(self._requested, self._tables.vocabulary.model)
            self._backends[process] = as_engine(chosen(self._tables))
        return self._backends[process]

    def encode(self, texts: Any, frame: Frame = NO_FRAME) -> Ragged:
        """The ids of `texts`, with those of `frame` round each row."""
        backend = self.backend
        text = as_text(texts, device_allowed=backend.on_device)
        return backend.encode_framed(text, frame) if frame.size else backend.encode(text)

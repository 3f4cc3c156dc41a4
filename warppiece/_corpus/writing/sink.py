"""What a writer is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from ..batch import Batch


class Sink(ABC):
    def prepare(self, batch: Batch) -> Any:
        """The work that needs no order. Many threads call it at once."""
        return batch

    @abstractmethod
    def append(self, prepared: Any) -> Callable[[], None]:
        """Called in order. What it returns finishes the writing, alongside later calls."""


def nothing_left() -> None:
    """For a writer that can do nothing out of order."""

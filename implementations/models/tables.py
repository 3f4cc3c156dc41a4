"""What a model supplies to the backends."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from warppiece.reference.model import Model
from warppiece.reference.tokenizer import ReferenceTokenizer

from .cuts import Cuts

Upload = Callable[[NDArray[Any]], int]
"""Gives the address of a table on the current device."""


class Tables(ABC):
    """What a backend is made from. Each table is built when it is first read.

    A backend from another package may rely on `vocabulary` and `seed`. The other attributes, and
    the layouts of their arrays, change with the built-in kernels.
    """

    has_filler = False
    """Whether the middle of a very long word changes no token, so that a kernel may skip it."""

    def __init__(self, vocabulary: Model, seed: int = 0) -> None:
        self.vocabulary = vocabulary
        self.seed = operator.index(seed)

    @cached_property
    def reference(self) -> ReferenceTokenizer:
        return ReferenceTokenizer(self.vocabulary)

    @property
    def tokens_per_byte(self) -> int:
        """No text has more. A GPU kernel stages at most one, and leaves other rows as rare."""
        return 1

    @property
    @abstractmethod
    def cuts(self) -> Cuts: ...

    @property
    @abstractmethod
    def highest_id(self) -> int:
        """Of any that a kernel may emit, but for `RARE_ID`."""

    @property
    def every_row_is_rare(self) -> bool:
        """Whether a GPU kernel cannot even tell which rows to leave to the `cpu` backend."""
        return False

    @abstractmethod
    def on_device(self, upload: Upload) -> tuple[Any, ...]:
        """The model's struct of addresses and numbers, which a kernel in any language takes."""

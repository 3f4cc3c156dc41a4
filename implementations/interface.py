"""What a backend is: a class that turns `Text` into `Ragged`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from .models.tables import Tables
from .ragged import Ragged
from .text import Text

INTERFACE_VERSION = 1


class Backend(ABC):
    """Encodes text with one vocabulary. Instances are called from many threads at once."""

    name: ClassVar[str]
    interface_version: ClassVar[int] = INTERFACE_VERSION

    models: ClassVar[tuple[str, ...]] = ("wordpiece",)
    """The algorithms that it runs. It is never given the tables of another."""

    on_device: ClassVar[bool] = False
    """Whether it takes `Text` in GPU memory as it is. Otherwise the text is copied to the host."""

    has_spans: ClassVar[bool] = True
    """Without them, a call for offsets or word ids is an error, and the fuzzer makes none."""

    edges: Mapping[str, int] = {}
    """The sizes in bytes at which it divides its work, by name. The fuzzer aims at them."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables

    @classmethod
    def unavailable_reason(cls) -> str | None:
        """Why it cannot run in this process and what would help, or None if it can."""
        return None

    @abstractmethod
    def encode(self, text: Text, *, spans: bool = False) -> Ragged:
        """The reference's ids for every row, and its spans and word starts if `spans`.

        Offsets on the host have been checked. Invalid UTF-8 is a `ValueError` that names the row.
        """

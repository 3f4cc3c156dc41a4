"""What a backend is: a class that turns `Text` into `Ragged`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from warppiece.implementations.arrays import is_on_device
from warppiece.implementations.packing.device import cupy_packer
from warppiece.implementations.packing.host import pack_on_host
from warppiece.implementations.packing.layout import Allocate, Layout, Origins, Packed, Windows
from warppiece.implementations.ragged import Frame, Ragged, add_frame
from warppiece.implementations.tables import Tables
from warppiece.implementations.text import Text

INTERFACE_VERSION = 1


class Backend(ABC):
    """Encodes text with one vocabulary. Instances are called from many threads at once."""

    name: ClassVar[str]
    interface_version: ClassVar[int] = INTERFACE_VERSION

    on_device: ClassVar[bool] = False
    """Whether it takes `Text` in GPU memory as it is. Otherwise the text is copied to the host."""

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

    def _encode_framed(self, text: Text, frame: Frame) -> Ragged:
        """`encode`, with each row between two special tokens. Overridden to save a copy."""
        return add_frame(self.encode(text), frame)

    def _encode_padded(
        self, text: Text, layout: Layout, allocate: Allocate | None = None
    ) -> Packed:
        """One padded row for each row of `text`. Overridden to save launches."""
        return self._pack(self.encode(text), layout, allocate=allocate)

    def _pack(
        self,
        ragged: Ragged,
        layout: Layout,
        windows: Windows | None = None,
        origins: Origins | None = None,
        allocate: Allocate | None = None,
    ) -> Packed:
        """Lay out what `encode` gave, where it lies. Only a device uses `allocate`."""
        if is_on_device(ragged.ids):
            return cupy_packer().pack(ragged, layout, windows, origins, allocate)
        return pack_on_host(ragged, layout, windows, origins)

    def _edges_at(self, text_bytes: int) -> Mapping[str, int]:
        """Those of `edges` that are in force for a text of this size."""
        return self.edges

    def _shrunk(self, chunk_bytes: int) -> "Backend":
        """A twin that divides a text of `chunk_bytes` as this one divides a huge one, for tests."""
        return self

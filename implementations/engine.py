"""The internal interface: all that the rest of warppiece asks of a backend.

Our compiled backends implement it, so that they can fuse steps. `plugins.py` gives it to any other.
"""

from abc import abstractmethod
from collections.abc import Mapping

from .explanation import Explanation
from .interface import Backend
from .packing.layout import Layout, Origins, Packed, Windows
from .ragged import Frame, Ragged
from .text import Text


class Engine(Backend):
    """Its results carry its name, and invalid UTF-8 is an `InvalidUtf8Error`."""

    @abstractmethod
    def encode_framed(self, text: Text, frame: Frame) -> Ragged:
        """`encode`, with special tokens round each row."""

    @abstractmethod
    def pack(
        self,
        ragged: Ragged,
        layout: Layout,
        windows: Windows | None = None,
        origins: Origins | None = None,
    ) -> Packed:
        """Pad what `encode` or `encode_for_layout` gave. The windows may be on the host."""

    @abstractmethod
    def explain(self, text: Text) -> Explanation:
        """`text` is on the host, and valid."""

    def encode_padded(self, text: Text, layout: Layout) -> Packed:
        """One padded row for each row of `text`."""
        return self.pack(self.encode(text), layout)

    def encode_for_layout(self, text: Text, spans: bool) -> Ragged:
        """`encode`, but a result that is small may come to the host, where rows are laid out."""
        return self.encode(text, spans=spans)

    def check_spans(self, are_wanted: bool) -> None:
        if are_wanted and not self.has_spans:
            raise NotImplementedError(
                f"the backend {self.name!r} gives no spans, which offsets and word ids are made "
                "from: use another backend for this call"
            )

    def edges_at(self, text_bytes: int) -> Mapping[str, int]:
        """Those of `edges` that are in force for a text of this size."""
        return self.edges

    def shrunk(self, chunk_bytes: int) -> "Engine":
        """A twin that divides a text of `chunk_bytes` as this one divides a huge one, for tests."""
        return self

"""An `Engine` made of any `Backend`'s `encode`."""

from dataclasses import replace
from functools import cache, cached_property

from .arrays import is_on_device
from .cpu.backend import CpuBackend, best_on_host
from .device.cupy_runtime import CupyRuntime
from .device.packer import DevicePacker
from .device.plugin import CudaBackend
from .engine import Engine
from .explanation import Explanation
from .interface import Backend
from .packing.host import pack_on_host
from .packing.layout import Layout, Origins, Packed, Windows
from .ragged import Frame, Ragged, add_frame
from .reference.backend import ReferenceBackend
from .text import InvalidUtf8Error, Text, check_utf8, checked_on_host


def as_engine(backend: Backend) -> Engine:
    if isinstance(backend, CudaBackend):
        return backend._engine
    return backend if isinstance(backend, Engine) else _Adapter(backend)


def unadapted(engine: Engine) -> Backend:
    return engine.backend if isinstance(engine, _Adapter) else engine


class _Adapter(Engine):
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        for name in ("name", "models", "on_device", "has_spans", "edges", "tables"):
            setattr(self, name, getattr(backend, name, None))

    def encode(self, text: Text, *, spans: bool = False) -> Ragged:
        self.check_spans(spans)
        try:
            out = self.backend.encode(text, spans=True) if spans else self.backend.encode(text)
        except InvalidUtf8Error:
            raise
        except ValueError:  # all that a plug-in knows to raise for invalid UTF-8
            check_utf8(checked_on_host(text), range(len(text)))
            raise
        return out if out.backend == self.name else replace(out, backend=self.name)

    def encode_framed(self, text: Text, frame: Frame) -> Ragged:
        return add_frame(self.encode(text), frame)

    def explain(self, text: Text) -> Explanation:
        return self._host_backend.explain(text)

    @cached_property
    def _host_backend(self) -> CpuBackend | ReferenceBackend:
        is_reference = self.name == ReferenceBackend.name
        return ReferenceBackend(self.tables) if is_reference else best_on_host(self.tables)

    def pack(
        self,
        ragged: Ragged,
        layout: Layout,
        windows: Windows | None = None,
        origins: Origins | None = None,
    ) -> Packed:
        return pack_in_place(ragged, layout, windows, origins)


def pack_in_place(
    ragged: Ragged, layout: Layout, windows: Windows | None = None, origins: Origins | None = None
) -> Packed:
    """On the host or the GPU, wherever the ids are, and with no backend."""
    if not is_on_device(ragged.ids):
        return pack_on_host(ragged, layout, windows, origins)
    with CupyRuntime().call() as gpu:
        return _packer_on(gpu).pack(ragged, layout, windows, origins)


@cache
def _packer_on(gpu: int) -> DevicePacker:
    return DevicePacker(CupyRuntime())

"""How each backend can run on this machine: on a GPU, on the host, emulated, or not at all."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from warppiece.implementations.device.backend import GpuBackend
from warppiece.implementations.device.plugin import CudaBackend
from warppiece.implementations.engine import Engine
from warppiece.implementations.interface import Backend
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.plugins import as_engine
from warppiece.implementations.registry import (
    BackendUnavailableError,
    backend_class,
    backend_names,
)

from . import subclasses
from .languages import LANGUAGES

_SLOW_TO_EMULATE = tuple(each.backend for each in LANGUAGES.values() if each.is_slow_to_emulate)
_REAL_NAMES = {each.emulated: name for name, each in LANGUAGES.items()}


class Mode(StrEnum):
    GPU = "gpu"
    HOST = "host"
    EMULATED = "emulated"
    SKIPPED = "skipped"


_PHRASES = {
    Mode.GPU: "on a GPU",
    Mode.HOST: "on the host",
    Mode.EMULATED: "emulated on the CPU",
    Mode.SKIPPED: "skipped",
}


@dataclass(frozen=True)
class Target:
    """A backend, by its name or as `module:Class`, and the way in which it runs."""

    name: str
    mode: Mode
    reason: str = ""
    """Why it is emulated or skipped."""

    @property
    def backend_class(self) -> type[Backend]:
        if self.mode is Mode.SKIPPED:
            raise BackendUnavailableError(self.name, self.reason)
        emulated = self.mode is Mode.EMULATED and subclasses.emulated_class(self.name)
        return emulated or backend_class(self.name)

    @property
    def models(self) -> tuple[str, ...]:
        """Those that it runs. One that is skipped runs none."""
        return () if self.mode is Mode.SKIPPED else self.backend_class.models

    @property
    def spec(self) -> str:
        """What to pass as `backend=` or `--backend` to run it this way."""
        if self.mode is not Mode.EMULATED:
            return self.name
        return f"{self.backend_class.__module__}:{self.backend_class.__name__}"

    @property
    def is_slow(self) -> bool:
        """Whether it is emulated so slowly that only tests made for it should run it."""
        return self.mode is Mode.EMULATED and issubclass(self.backend_class, _SLOW_TO_EMULATE)

    def unless_slow(self) -> "Target":
        """Itself for a pass over all backends, or skipped if it would hold that up."""
        if not self.is_slow:
            return self
        reason = f"{self.reason}; and its emulator is too slow for a pass over all backends"
        return Target(self.name, Mode.SKIPPED, reason)

    @property
    def takes_runtime(self) -> bool:
        """Whether it is built on our planning and gathering, and so `make` gives a `GpuBackend`."""
        return issubclass(self.backend_class, GpuBackend | CudaBackend)

    def make(self, tables: Tables, **options: Any) -> Engine:
        if self.takes_runtime and options.keys() == {"runtime"}:
            return as_engine(subclasses.with_runtime(self.backend_class, tables, **options))
        return as_engine(self.backend_class(tables, **options))

    def __str__(self) -> str:
        return f"{self.name}: {_PHRASES[self.mode]}" + (f" ({self.reason})" if self.reason else "")


def find_target(name: str, *, emulate: bool = False) -> Target:
    """The most real way to run `name` here. With `emulate`, a GPU is left unused."""
    try:
        real = backend_class(name)
    except BackendUnavailableError as error:
        return Target(name, Mode.SKIPPED, error.reason)
    if real in _REAL_NAMES or real.__module__ == subclasses.__name__:
        return find_target(_REAL_NAMES.get(real, real.__name__), emulate=True)
    reason = "emulation was asked for" if emulate and real.on_device else real.unavailable_reason()
    if reason is None:
        return Target(name, Mode.GPU if real.on_device else Mode.HOST)
    if not (emulated := subclasses.emulated_class(name)):
        if emulate and real.on_device:
            reason += ", and only a CudaBackend or a subclass of our GPU backends has an emulator"
        return Target(name, Mode.SKIPPED, reason)
    if obstacle := emulated.unavailable_reason():
        return Target(name, Mode.SKIPPED, "; and ".join(dict.fromkeys((reason, obstacle))))
    return Target(name, Mode.EMULATED, reason)


def all_targets(*, emulate: bool = False) -> list[Target]:
    """Every backend. Those that would be emulated slowly are skipped, and run only by name."""
    return [find_target(name, emulate=emulate).unless_slow() for name in backend_names()]

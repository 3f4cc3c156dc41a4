"""Backends by name: ours, and those of other packages. Each is imported when it is asked for."""

import warnings
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from .device.backend import GpuBackend
from .device.plugin import CudaBackend
from .device.probe import LostToFork, describe_visible_gpu, why_cupy_is_doubtful
from .interface import INTERFACE_VERSION, Backend

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

AUTO = "auto"
ENTRY_POINT_GROUP = "warppiece.backends"

# Fastest first, which is the order in which `auto` tries them.
_BUILT_IN = {
    "cupy": "warppiece.implementations.cupy.backend:CupyBackend",
    "numba": "warppiece.implementations.numba.backend:NumbaBackend",
    "triton": "warppiece.implementations.triton.backend:TritonBackend",
    "cpu": "warppiece.implementations.cpu.backend:CpuBackend",
    "reference": "warppiece.implementations.reference.backend:ReferenceBackend",
}


class BackendUnavailableError(RuntimeError):
    """A backend exists but cannot run in this process."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"the backend {self.name!r} cannot run here: {self.reason}"


def backend_names() -> list[str]:
    """Our backends, then those that installed packages register."""
    return [*_BUILT_IN, *sorted(_entry_points().names - {*_BUILT_IN, AUTO})]


def backend_class(name: str) -> type[Backend]:
    """The class for a name or a `module:Class`, whether or not it can run here."""
    if name in _BUILT_IN:
        built_in: type[Backend] = _import(_BUILT_IN[name])  # type: ignore[assignment]
        return built_in
    if not isinstance(name, str):
        raise TypeError(f"a backend is given by its name or as 'module:Class', not as {name!r}")
    if ":" in name:
        return _foreign_class(name, name)
    targets = sorted(
        {f"{entry.module}:{entry.attr}" for entry in _entry_points().select(name=name)}
    )
    if not targets:
        known = ", ".join([AUTO, *backend_names()])
        raise ValueError(f"there is no backend {name!r}: use one of {known}, or 'module:Class'")
    if len(targets) > 1:
        raise BackendUnavailableError(name, f"it could mean {' or '.join(targets)}; name one so")
    return _foreign_class(name, targets[0])


def unavailable_reason(name: str) -> str | None:
    """Why the backend `name` cannot run in this process, or None if it can."""
    try:
        return backend_class(name).unavailable_reason()
    except BackendUnavailableError as error:
        return error.reason


def choose_backend(name: str, model: str | None = None) -> type[Backend]:
    """The class that runs `name` in this process. Only `auto` ever passes over a backend."""
    if name == AUTO:
        return _fastest(model)
    chosen = backend_class(name)
    if model and model not in chosen.models:
        able = [each for each in _BUILT_IN if model in backend_class(each).models]
        lack = f"it has no kernel for a {model!r} model; use one of {', '.join([AUTO, *able])}"
        raise BackendUnavailableError(name, lack)
    if reason := chosen.unavailable_reason():
        raise BackendUnavailableError(name, reason)
    return chosen


def _fastest(model: str | None) -> type[Backend]:
    """The first that can run. To lose a GPU that is there, or `cpu`, is worth a warning."""
    *compiled, last_resort = _BUILT_IN
    passed_over: list[tuple[type[Backend], str]] = []
    for name in compiled:
        chosen = backend_class(name)
        if model and model not in chosen.models:
            continue
        reason = chosen.unavailable_reason()
        if reason is None and issubclass(chosen, GpuBackend):
            reason = why_cupy_is_doubtful()
        if reason is None:
            break
        passed_over.append((chosen, reason))
    else:
        chosen = backend_class(last_resort)

    for lost, why in passed_over[::-1]:
        if isinstance(why, LostToFork) or not lost.on_device:
            _warn(chosen, f"because {BackendUnavailableError(lost.name, why)}")
            return chosen
    if passed_over and not chosen.on_device:
        _warn_of_unused_gpu(chosen, passed_over[0][1])
    return chosen


@cache  # once in a process
def _warn_of_unused_gpu(chosen: type[Backend], reason: str) -> None:
    if gpu := describe_visible_gpu():
        _warn(chosen, f"though there is a GPU ({gpu}): {reason}. Name a backend to silence this")


def _warn(chosen: type[Backend], why: str) -> None:
    warnings.warn(f"backend='auto' uses {chosen.name!r}, {why}", RuntimeWarning, stacklevel=3)


def _entry_points() -> "EntryPoints":
    from importlib.metadata import entry_points  # slow to import, and seldom needed

    return entry_points(group=ENTRY_POINT_GROUP)


def _import(target: str) -> object:
    module, _, attribute = target.partition(":")
    return getattr(import_module(module), attribute)


def _foreign_class(name: str, target: str) -> type[Backend]:
    try:
        found = _import(target)
    except Exception as error:  # another package's module may fail in any way
        reason = f"importing {target} failed with {type(error).__name__}: {error}"
        raise BackendUnavailableError(name, reason) from error
    if not (isinstance(found, type) and issubclass(found, Backend)):
        problem = "is not a subclass of warppiece.Backend"
    elif found.interface_version != INTERFACE_VERSION:
        problem = (
            f"is written for version {found.interface_version} of the backend interface, but "
            f"this warppiece has version {INTERFACE_VERSION}"
        )
    elif issubclass(found, CudaBackend) and (
        found.__abstractmethods__ or not (hasattr(found, "name") and hasattr(found, "source"))
    ):
        problem = "must define `name`, `source` and `arguments`"
    elif not hasattr(found, "name") or found.__abstractmethods__:
        problem = "must define `name` and `encode`"
    else:
        return found
    raise BackendUnavailableError(name, f"{target} {problem}")

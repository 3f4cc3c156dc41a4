"""What a record says of where it was made, so that a report can tell when it is stale."""

import hashlib
import inspect
import os
import platform
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from warppiece.implementations.device.backend import GpuBackend
from warppiece.implementations.device.cuda_source import expand_source
from warppiece.implementations.device.plugin import CudaBackend
from warppiece.implementations.host.threads import core_count
from warppiece.implementations.interface import Backend
from warppiece.implementations.registry import backend_class
from warppiece.implementations.sources import IMPLEMENTATIONS, source_files

from .targets import Mode, Target

_ROOT = IMPLEMENTATIONS.parent
_OUR_BACKENDS = "warppiece.implementations."
_PACKAGES = (
    *("warppiece", "numpy", "numba", "cupy-cuda12x", "cupy-cuda13x", "numba-cuda", "triton"),
    *("hypothesis", "tokenizers", "tiktoken", "transformers", "torch"),
)


def describe_machine(targets: Iterable[Target]) -> dict[str, Any]:
    """Nothing in it names the user or the host."""
    ran = [target for target in targets if target.mode is not Mode.SKIPPED]
    return {
        "date": datetime.now(UTC).strftime("%Y-%m-%dT%H:%MZ"),
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _processor(),
        "cores": core_count(),
        "gpu": _gpu() if any(target.mode is Mode.GPU for target in ran) else None,
        "versions": {"python": platform.python_version(), **_versions()},
        "commit": _commit(),
        "sources": {
            source_key(target.name, model): source_hash(backend_class(target.name), model)
            for target in ran
            for model in target.models
        },
    }


def source_key(name: str, model: str) -> str:
    """Records that name no model are of WordPiece, so its key is the backend's name alone."""
    return name if model in ("", "wordpiece") else f"{name}/{model}"


def source_hash(backend: type[Backend], model: str = "wordpiece") -> str:
    """Of one model's code in a backend and in all that is under it; or of a plug-in's own."""
    module = Path(inspect.getfile(backend)).resolve()
    if IMPLEMENTATIONS not in module.parents:
        return hashlib.sha256(module.read_bytes() + _under(backend, model).encode()).hexdigest()[
            :16
        ]
    folders = [module.parent.name, *["device"] * issubclass(backend, GpuBackend)]
    digest = hashlib.sha256()
    for path in source_files(model, *folders):
        digest.update(f"{path.relative_to(_ROOT).as_posix()}\0".encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def _under(plugin: type[Backend], model: str) -> str:
    """Its CUDA source, and the hash of our GPU code that it is built on."""
    base = next(each for each in plugin.__mro__ if each.__module__.startswith(_OUR_BACKENDS))
    if issubclass(plugin, CudaBackend):
        source = Path(plugin.source)
        kernel = expand_source(source.resolve()) if source.is_file() else ""
        shared = source_hash(GpuBackend, model)  # type: ignore[type-abstract]
        return re.sub(r"(?m)^#line .*", "", kernel) + shared
    return source_hash(base, model) if issubclass(base, GpuBackend) else ""


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor()


def _gpu() -> dict[str, Any]:
    import cupy

    runtime = cupy.cuda.runtime
    properties = runtime.getDeviceProperties(runtime.getDevice())
    drivers = _output("nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader")
    return {
        "card": properties["name"].decode(),
        "memory_bytes": properties["totalGlobalMem"],
        "driver": drivers.split()[0] if drivers else None,
        "cuda": runtime.runtimeGetVersion(),
    }


def _versions() -> dict[str, str]:
    versions = {}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def _commit() -> str | None:
    """WARPPIECE_COMMIT serves for a copy of the checkout that has no history."""
    if given := os.environ.get("WARPPIECE_COMMIT"):
        return given
    if not (_ROOT / ".git").exists():
        return None
    return _output("git", "-C", str(_ROOT), "describe", "--always", "--dirty", "--exclude=*")


def _output(*command: str) -> str | None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()

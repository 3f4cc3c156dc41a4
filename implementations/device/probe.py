"""Whether this process can use a GPU, and what would help if it cannot."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

LEAST_CUPY = 14
LEAST_CAPABILITY = 70
"""The kernels' own limit. The compiler of CUDA 13 starts at 75."""

_INSTALL = "install warppiece's `cupy` extra for CUDA 13, or `cupy-cuda12` for CUDA 12"
_EXTRA_FROM_DRIVER = {580: "`cupy` extra", 525: "`cupy-cuda12` extra"}
_CUDA_ERROR_INITIALIZATION = 3  # the runtime and the driver number it alike


class LostToFork(str):
    """The reason why a forked child cannot use the GPU that its parent can."""


_FORKED = LostToFork("a forked process cannot use its parent's CUDA: start workers with `spawn`")

_answers: dict[int, str | None] = {}  # by process, since a forked child's may differ


def why_cupy_cannot_run(least_capability: int = LEAST_CAPABILITY) -> str | None:
    process = os.getpid()
    if process not in _answers:
        _answers[process] = _FORKED if None in _answers.values() else _probe()
    return _answers[process] or _why_gpu_is_too_old(least_capability)


def why_cupy_is_doubtful() -> str | None:
    """An old CuPy runs some calls and fails in others. Ask only once it is known to run."""
    version = sys.modules["cupy"].__version__
    if int(version.partition(".")[0]) < LEAST_CUPY:
        return f"CuPy is version {version}, and warppiece needs {LEAST_CUPY} or later"
    return None


def describe_visible_gpu() -> str | None:
    """The first GPU and what suits its driver. It asks nvidia-smi, which needs no CUDA."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES", "0").strip() in ("", "-1")
    if is_hidden or not (program := shutil.which("nvidia-smi")):
        return None
    query = [program, "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, check=True, timeout=10)
        name, driver = listed.stdout.splitlines()[0].rsplit(", ", 1)
        series = int(driver.partition(".")[0])
    except (OSError, subprocess.SubprocessError, IndexError, ValueError):
        return None
    suited = (extra for least, extra in _EXTRA_FROM_DRIVER.items() if series >= least)
    advice = f"suits the {extra}" if (extra := next(suited, None)) else "is older than CUDA 12"
    return f"{name}, whose driver {driver} {advice}"


def _avoid_unwritable_cache() -> None:
    """CuPy raises if it cannot write its cache, and is not even imported without the folder."""
    try:
        folder = Path(os.environ.get("CUPY_CACHE_DIR") or Path.home() / ".cupy" / "kernel_cache")
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):  # the second if there is no home
        os.environ.update(CUPY_CACHE_IN_MEMORY="1", CUPY_CACHE_DIR=sys.prefix)


def _probe() -> str | None:
    try:
        if "cupy" in sys.modules or find_spec("cupy"):
            _avoid_unwritable_cache()
        import cupy
    except ImportError as error:
        missing = error.name == "cupy"
        return f"CuPy {'is not installed' if missing else 'cannot be imported'}: {_INSTALL}"
    try:
        cupy.cuda.runtime.getDeviceCount()
        cupy.cuda.driver.ctxGetCurrent()  # the runtime may answer from what a parent found
    except (cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError) as error:
        if error.status == _CUDA_ERROR_INITIALIZATION:
            return _FORKED
        return f"no usable NVIDIA GPU and driver were found ({error})"
    try:
        compiler, _ = cupy.cuda.nvrtc.getVersion()
    except (ImportError, OSError, RuntimeError):
        return f"NVRTC, the CUDA compiler library, was not found: {_INSTALL}"
    if compiler > (driver := cupy.cuda.runtime.driverGetVersion() // 1000):
        return (
            f"CuPy has loaded the compiler of CUDA {compiler}, whose code a driver for CUDA "
            f"{driver} cannot run: uninstall nvidia-cuda-nvrtc, and any torch that brings it"
        )
    return None


def _why_gpu_is_too_old(least_capability: int) -> str | None:
    """Of the current GPU. None of these calls makes a context on it."""
    cuda: Any = sys.modules["cupy"].cuda
    found = int(cuda.Device().compute_capability)
    least = max(least_capability, min(cuda.nvrtc.getSupportedArchs()))
    if found >= least:
        return None
    reason = f"the GPU has compute capability {found / 10}, and {least / 10} is needed"
    if found >= least_capability:
        return f"{reason} with CUDA 13: install the `cupy-cuda12` extra in its place"
    return reason

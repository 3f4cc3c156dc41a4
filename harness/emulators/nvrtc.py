"""Compiles CUDA C++ for a real GPU with NVRTC, which needs neither a GPU nor a driver."""

import ctypes
import functools
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import CompileError

_LIBRARY = "libnvrtc.so.13"
_REPORT_FLAGS = ["--ptxas-options=-v", "--no-cache"]  # a cached result would skip ptxas


@dataclass(frozen=True)
class Resources:
    """What one kernel uses. Registers, stack and spills are for each thread."""

    registers: int
    shared_bytes: int
    stack_bytes: int
    spill_store_bytes: int
    spill_load_bytes: int


@dataclass(frozen=True)
class Compiled:
    cubin: bytes
    log: str
    """The compiler's warnings and ptxas's report, as they wrote them."""
    kernels: dict[str, Resources]
    ptx: str


def unavailable_reason() -> str | None:
    try:
        _load()
    except OSError as error:
        return f"NVRTC could not be loaded ({error}): on Linux, install the `test` extra"
    return None


def compile_cubin(source: str, arch: str = "sm_90", options: Sequence[str] = ()) -> Compiled:
    if reason := unavailable_reason():
        raise RuntimeError(reason)
    nvrtc = _load()
    flags = [f"--gpu-architecture={arch}", "--std=c++17", *_REPORT_FLAGS, *options]
    encoded = (ctypes.c_char_p * len(flags))(*(flag.encode() for flag in flags))
    program = ctypes.c_void_p()
    _check(
        nvrtc.nvrtcCreateProgram(
            ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None
        )
    )
    try:
        status = nvrtc.nvrtcCompileProgram(program, len(flags), encoded)
        log = _fetch(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
        _check(status, log)
        ptx = _fetch(program, "PTX").rstrip(b"\0").decode(errors="replace")
        return Compiled(_fetch(program, "CUBIN"), log, _parse_report(log), ptx)
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))


@functools.cache
def _load() -> ctypes.CDLL:
    """NVIDIA's wheel if it is installed, or else the system's toolkit."""
    for entry in sys.path:
        folder = Path(entry, "nvidia", "cu13", "lib")
        if (folder / _LIBRARY).exists():
            # NVRTC opens this by its bare name, which finds it only if it is loaded already.
            for builtins in folder.glob("libnvrtc-builtins.so.*"):
                ctypes.CDLL(str(builtins))
            return ctypes.CDLL(str(folder / _LIBRARY))
    return ctypes.CDLL(_LIBRARY)


def _check(status: int, log: str = "") -> None:
    if status:
        describe = _load().nvrtcGetErrorString
        describe.restype = ctypes.c_char_p
        raise CompileError(f"{describe(status).decode()}\n{log}".strip())


def _fetch(program: ctypes.c_void_p, what: str) -> bytes:
    size = ctypes.c_size_t()
    _check(_load()[f"nvrtcGet{what}Size"](program, ctypes.byref(size)))
    buffer = ctypes.create_string_buffer(size.value)
    _check(_load()[f"nvrtcGet{what}"](program, buffer))
    return buffer.raw


def _parse_report(log: str) -> dict[str, Resources]:
    _, *parts = re.split(r"Compiling entry function '(\w+)'", log)
    return {
        name: Resources(
            registers=_figure(report, "registers"),
            shared_bytes=_figure(report, "bytes smem"),
            stack_bytes=_figure(report, "bytes stack frame"),
            spill_store_bytes=_figure(report, "bytes spill stores"),
            spill_load_bytes=_figure(report, "bytes spill loads"),
        )
        for name, report in zip(parts[::2], parts[1::2], strict=True)
    }


def _figure(report: str, unit: str) -> int:
    """ptxas leaves out some of the figures that are zero."""
    found = re.search(rf"(\d+) {unit}", report)
    return int(found[1]) if found else 0

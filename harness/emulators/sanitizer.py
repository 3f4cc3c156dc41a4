"""Runs Python under AddressSanitizer, which has to be loaded before the process starts."""

import ctypes
import functools
import os
import subprocess
import sys
from pathlib import Path

from . import compiler

# Python never frees everything, and a fiber cannot keep its variables on a fake stack.
_ADDRESS_OPTIONS = "detect_leaks=0:detect_stack_use_after_return=0:allocator_may_return_null=1"


def unavailable_reason() -> str | None:
    if reason := compiler.unavailable_reason():
        return reason
    for name in ("libasan.so", "libubsan.so"):
        if not _library(name).is_absolute():
            return f"g++ has no {name}: install its sanitizer libraries"
    return None


def is_active() -> bool:
    """Whether this process runs under AddressSanitizer."""
    return sys.platform == "linux" and hasattr(ctypes.CDLL(None), "__asan_init")


def environment() -> dict[str, str]:
    """This process's environment, with what a Python needs to load sanitized kernels."""
    if reason := unavailable_reason():
        raise RuntimeError(reason)
    # The child must import this same package, even from a checkout that is not installed.
    paths = [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[3])]
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        # Without libstdc++ from the start, an extension's first C++ exception is fatal.
        "LD_PRELOAD": f"{_library('libasan.so')}:{_library('libstdc++.so')}",
        "ASAN_OPTIONS": _ADDRESS_OPTIONS,
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }


def run_python(*arguments: str, timeout: float = 600) -> subprocess.CompletedProcess[str]:
    """Runs `python *arguments` sanitized. A finding gives status 1 and a report on stderr."""
    return subprocess.run(
        [sys.executable, *arguments],
        env=environment(),
        capture_output=True,
        errors="replace",
        timeout=timeout,
    )


@functools.cache
def _library(name: str) -> Path:
    """Where g++ keeps the library, or the bare name if it has none."""
    return Path(compiler.run_compiler(f"-print-file-name={name}"))

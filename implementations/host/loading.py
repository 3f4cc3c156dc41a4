"""Whether and when Numba may be loaded. Importing this module does not import it."""

import os
import sys
import threading
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_WORTH_LOADING = 4096
"""Python does fewer items in a millisecond or two."""
_LEAST_ITEMS = 256
"""What a small job counts as, so that a program that keeps asking gets the kernel."""

LOADING = threading.RLock()
"""A fork waits for it, or the child would inherit Numba's locks while they are held."""

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=LOADING.acquire, after_in_parent=LOADING.release, after_in_child=LOADING.release
    )


def why_numba_cannot_compile() -> str | None:
    if find_spec("numba") is None:
        return "Numba is not installed: run `pip install numba`"
    if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0"):
        return "NUMBA_DISABLE_JIT forbids compiling its kernel: unset it"
    return None


def is_numba_loaded() -> bool:
    return f"{__package__}.compiler" in sys.modules


class CompiledWhenWorthIt:
    """A kernel whose caller can do without it, so that a small job need not wait for Numba."""

    def __init__(
        self, find: Callable[[], Callable[..., Any]], title: str, folder: Path, nogil: bool
    ) -> None:
        """`find` gives the function, all of whose code lies in `folder` or in this one."""
        self._find, self._title, self._folder, self._nogil = find, title, folder, nogil
        self._is_tried, self._items = False, 0
        self.code: Callable[..., Any] | None = None

    def load(self, is_worth_it: bool) -> Callable[..., Any] | None:
        """Once it is loaded, it serves every job."""
        if not self._is_tried and is_worth_it:
            with LOADING:
                if not self._is_tried:
                    self.code, self._is_tried = self._compile(), True
        return self.code

    def for_job(self, items: int) -> Callable[..., Any] | None:
        """Loads it if that costs little, or once Python has had enough `items` to do."""
        self._items += max(items, _LEAST_ITEMS)
        return self.code or self.load(is_numba_loaded() or self._items >= _WORTH_LOADING)

    def _compile(self) -> Callable[..., Any] | None:
        if why_numba_cannot_compile():
            return None
        try:
            from .compiler import machine_code
        except (ImportError, OSError):  # a broken Numba must not stop the other backends
            return None
        sources = sorted(self._folder.glob("*.py"))
        return machine_code(self._find(), self._title, sources, self._nogil)

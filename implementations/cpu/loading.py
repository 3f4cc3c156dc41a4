"""Whether and when Numba may be loaded. Importing this module does not import it."""

import os
import threading
from importlib.util import find_spec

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

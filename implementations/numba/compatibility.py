"""Gets numba-cuda 0.30 past NumPy 2.5."""

import threading
import warnings
from functools import cache

import numpy as np

_lock = threading.Lock()


@cache
def load_numba_cuda() -> None:
    """Call it before anything imports `numba.cuda`. NumPy is left as it was.

    Loading reads `np.row_stack`, which is gone, and makes a `timedelta64` in a deprecated way.
    """
    with _lock, warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"numba\.")
        is_missing = "row_stack" not in vars(np)
        if is_missing:
            vars(np)["row_stack"] = lambda arrays: np.vstack(arrays)
        try:
            from numba.cuda.descriptor import cuda_target

            # It must precede our registry too, since Numba puts its intrinsics in the first one.
            cuda_target.target_context.refresh()
        finally:
            if is_missing:
                del vars(np)["row_stack"]

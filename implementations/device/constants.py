"""Arrays that kernels only read, and that stay on one GPU once they are there."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .runtime import Runtime


class Constants:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._kept: dict[Hashable, tuple[int, object, object]] = {}

    def upload(self, table: NDArray[Any]) -> int:
        """Its address on the GPU."""
        return (self._kept.get(id(table)) or self._keep(id(table), table))[0]

    def upload_ids(self, ids: tuple[int, ...]) -> int:
        if not ids:
            return 0
        return (self._kept.get(ids) or self._keep(ids, np.array(ids, np.int32)))[0]

    def _keep(self, key: Hashable, table: NDArray[Any]) -> tuple[int, object, object]:
        placed = self._runtime.place(table)
        self._runtime.wait()  # other streams will read it too
        return self._kept.setdefault(key, (self._runtime.address(placed), placed, table))

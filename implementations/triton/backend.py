"""Compiles the Triton kernel for a vocabulary and launches it."""

from functools import cache

import numpy as np

from warppiece.implementations.gpu.backend import GpuBackend, Upload
from warppiece.implementations.gpu.kernels import EncodeKernel
from warppiece.implementations.gpu.probe import why_cupy_cannot_run
from warppiece.implementations.triton import tuning
from warppiece.implementations.triton.kernel.arguments import (
    CHUNK_TYPES,
    DeviceTables,
    Switches,
    switches_for,
    upload_tables,
)
from warppiece.implementations.triton.launcher import CupyLauncher, Kernel, Launcher

_LEAST_CAPABILITY = 80
_INSTALL = "install warppiece's `triton` extra, which serves CUDA 13 on Linux"


class TritonBackend(GpuBackend):
    name = "triton"

    _launcher: Launcher = CupyLauncher()

    @classmethod
    def unavailable_reason(cls) -> str | None:
        if reason := why_cupy_cannot_run(_LEAST_CAPABILITY):  # first: Triton is slow to import
            return reason
        return why_triton_cannot_run()

    def _load_kernel(self, upload: Upload, spans: bool) -> EncodeKernel:
        from warppiece.implementations.triton.kernel.window import SCRATCH_BYTES

        kernel = encoding_kernel(switches_for(self.tables, spans))
        run = self._launcher.load(kernel, upload_tables(self.tables, upload))
        most_programs = self._launcher.multiprocessors() * tuning.PROGRAMS_PER_SM
        runtime = self._runtime

        def launch(chunk: bytes, segments: int) -> None:
            programs = min(segments, most_programs)
            # Calls on other streams may overlap this one, so each has its own. Freeing it at once
            # is safe: CuPy lends it again only to later work on the same stream.
            scratch = runtime.empty(programs * SCRATCH_BYTES.value, np.uint8)
            run(programs, (*memoryview(chunk).cast("q"), runtime.address(scratch)))

        return launch


def encoding_kernel(switches: Switches) -> Kernel:
    from warppiece.implementations.triton.kernel.encode import encode

    signature = {
        "chunk": CHUNK_TYPES,
        "scratch": "*u8",
        "tables": DeviceTables(),
        "switches": switches,
    }
    return Kernel(encode, signature, aligned=("scratch", "tables"), registers=tuning.REGISTERS)


@cache
def why_triton_cannot_run() -> str | None:
    try:
        import triton
    except ImportError as error:
        missing = error.name == "triton"
        return f"Triton {'is not installed' if missing else 'cannot be imported'}: {_INSTALL}"
    if triton.knobs.runtime.interpret:
        return "TRITON_INTERPRET is set, and with it Triton compiles nothing: unset it"
    return None

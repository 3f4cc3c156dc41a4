"""A kernel's way from Python to machine code: Numba, NVVM, nvJitLink. It needs no GPU."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cuda.bindings import nvjitlink
from numba.cuda.compiler import kernel_fixup
from numba.cuda.core.compiler_lock import global_compiler_lock
from numba.cuda.cudadrv import nvvm

from .build import ENTRY_NAME, Bounds
from .extension import compile_function

# Line information needs no note of where a variable lies, and under Python 3.12 NVVM refuses some.
_VARIABLE_NOTE = re.compile(r'^ *call void @"llvm\.dbg\..*\n', re.MULTILINE)


@dataclass(frozen=True)
class MachineCode:
    cubin: bytes
    ptx: str
    log: str
    """The assembler's report of registers and memory."""


def lower(kernel: Callable[..., None], bounds: Bounds) -> list[str]:
    """The LLVM modules of a kernel and of the functions that it calls."""
    with global_compiler_lock:
        compiled = compile_function(kernel, inline=False)
        entry = compiled.library.get_function(compiled.fndesc.llvm_func_name)
        entry.name = ENTRY_NAME
        kernel_fixup(entry, debug=False)
        nvvm.set_launch_bounds(entry, tuple(bounds))
        # Numba lists a function once for each path of calls that reaches it.
        modules = dict.fromkeys(compiled.library.modules)
        return [_VARIABLE_NOTE.sub("", str(module)) for module in modules]


def assemble(kernel: Callable[..., None], bounds: Bounds, capability: str) -> MachineCode:
    """For a compute capability such as "90"."""
    ptx = nvvm.compile_ir(lower(kernel, bounds), arch=f"compute_{capability}", opt=3)
    ptx = ptx.rstrip(b"\0")
    options = [f"-arch=sm_{capability}", "-lineinfo", "-Xptxas=-v", "-verbose", "-no-cache"]
    linker = nvjitlink.create(len(options), options)
    try:
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, ptx, len(ptx), ENTRY_NAME)
        nvjitlink.complete(linker)
        cubin = _fetch(linker, nvjitlink.get_linked_cubin_size, nvjitlink.get_linked_cubin)
        log = _fetch(linker, nvjitlink.get_info_log_size, nvjitlink.get_info_log)
    finally:
        nvjitlink.destroy(linker)
    return MachineCode(cubin, ptx.decode(), log.rstrip(b"\0").decode(errors="replace"))


def _fetch(linker: int, get_size: Any, get: Any) -> bytes:
    buffer = bytearray(get_size(linker))
    get(linker, buffer)
    return bytes(buffer)

"""Reading machine code with NVIDIA's tools: its instructions, their lines, and its resources."""

import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from .code import Code
from .record import KernelProfile

Places = dict[int, tuple[str, ...]]
"""By an instruction's offset: its `file:line`, and then those that it was inlined at."""

_COSTLIEST_LINES = 8
_LEAST_SHARE = 0.01
_PLACE = re.compile(r'//## File "(.+?)", line (\d+)')
_INSTRUCTION = re.compile(r"\s+/\*([0-9a-f]{4,})\*/")
_OF_A_COMPILER = re.compile(r"\.h(pp)?$|/triton/language/|/numba_cuda/|^<")


class NoToolError(Exception):
    """One of NVIDIA's programs is not here."""


def find_tool(name: str) -> str | None:
    """On the path, in the CUDA toolkit, or among those that Triton brings."""
    homes = (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda")
    folders = [os.environ.get("PATH", ""), *(f"{home}/bin" for home in homes if home)]
    if (triton := find_spec("triton")) and triton.origin:
        folders.append(str(Path(triton.origin).parent / "backends" / "nvidia" / "bin"))
    return shutil.which(name, path=os.pathsep.join(folders))


def sass(code: Code) -> str:
    """With each instruction's line of source."""
    return _run("nvdisasm", code, "--print-code", "--print-line-info")


def resources(code: Code) -> KernelProfile:
    """The shared memory is what is declared, with any that the driver reserves for a block."""
    usage = _run("cuobjdump", code, "--dump-resource-usage")
    figures = dict(re.findall(r"(\w+):(\d+)", usage.partition(f"Function {code.name}:")[2])[::-1])
    registers, shared, stack = (int(figures[name]) for name in ("REG", "SHARED", "STACK"))
    return KernelProfile(code.name, registers, shared, stack)


def places(code: Code) -> Places:
    listing = _run("nvdisasm", code, "--print-code", "--print-line-info-inline")
    section = listing.partition(f"\n.text.{code.name}:")[2].partition(".section")[0]
    found: Places = {}
    current: tuple[str, ...] = ()
    coming: list[tuple[str, str]] = []
    for line in section.splitlines():
        if place := _PLACE.search(line):
            coming.append((place[1], place[2]))
        elif instruction := _INSTRUCTION.match(line):
            if coming:
                ours = (each for each in coming if not _OF_A_COMPILER.search(each[0]))
                current = tuple(f"{'/'.join(Path(file).parts[-2:])}:{at}" for file, at in ours)
            found[int(instruction[1], 16)], coming = current, []
    return found


def share_out(samples: Mapping[int, int], where: Places, kernel: KernelProfile) -> None:
    """Fills in its files and lines, from how often a warp was seen at each offset."""
    files, lines = Counter[str](), Counter[str]()
    for offset, count in samples.items():
        chain = where[offset]
        files.update(dict.fromkeys((place.rpartition(":")[0] for place in chain), count))
        lines.update(dict.fromkeys(chain[:1], count))
    total = sum(samples.values())
    kernel.files = _shares(files.most_common(), total)
    kernel.files_hold_calls = any(len(chain) > 1 for chain in where.values())
    kernel.lines = _shares(lines.most_common(_COSTLIEST_LINES), total)


def _shares(counts: list[tuple[str, int]], total: int) -> dict[str, float]:
    return {name: round(n / total, 3) for name, n in counts if n and n >= total * _LEAST_SHARE}


def _run(name: str, code: Code, *options: str) -> str:
    if not (tool := find_tool(name)):
        raise NoToolError(f"{name} was not found: it comes with the CUDA toolkit, and with Triton")
    with TemporaryDirectory() as folder:
        (cubin := Path(folder, "kernel.cubin")).write_bytes(code.cubin)
        done = subprocess.run([tool, *options, cubin], capture_output=True, text=True)
    if done.returncode:
        raise NoToolError(f"{name} cannot read this code: {done.stderr.strip()}")
    return done.stdout

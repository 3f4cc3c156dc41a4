"""The size of a GPU backend's encoding kernel, in source and in registers."""

import ast
import re
from pathlib import Path

from warppiece.implementations.sources import IMPLEMENTATIONS

_ENTRY_SECTION = b".text.encode\0"
# A cubin's EIATTR_REGCOUNT: its format, code and length, then a symbol's index and the count.
_REGISTER_COUNT = re.compile(rb"\x04\x2f\x08\x00..\x00\x00(.)\x00\x00\x00", re.DOTALL)
_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
# How many lines are lone brackets is up to each language's formatter.
_NOT_CODE = re.compile(r"[\s()\[\]{},;:]*((#( |$)|//).*)?|#include .*|#pragma once")
_DIALECTS = {"numba": ("language.py", "extension.py")}
"""The files that a language needs before it can express the kernels at all."""


def describe(caches: Path) -> dict[str, int]:
    """If it is known. `caches` holds what one backend compiled, and nothing else."""
    compiled = (path for path in caches.rglob("*") if path.suffix in (".cubin", ".bin"))
    most = max((registers(path.read_bytes()) for path in compiled), default=0)
    return {"registers": most} if most else {}


def registers(cubin: bytes) -> int:
    """For each thread of the kernel `encode`, or 0 if this is some other kernel."""
    if _ENTRY_SECTION not in cubin:
        return 0
    return max(map(ord, _REGISTER_COUNT.findall(cubin)), default=0)


def kernel_lines(backend: str, model: str) -> dict[str, int]:
    """Of all that its encoding kernel is made from. It is empty for a plug-in."""
    dialect = {IMPLEMENTATIONS / backend / name for name in _DIALECTS.get(backend, ())}
    found = {"lines": kernel_files(backend, model) | dialect, "dialect_lines": dialect}
    return {name: sum(map(count_lines, files)) for name, files in found.items() if files}


def kernel_files(backend: str, model: str) -> set[Path]:
    """What `encode` includes, or imports of the backend's own, at any remove."""
    home, found = IMPLEMENTATIONS / backend, set()
    waiting = [
        path for name in ("encode.cu", "encode.py") if (path := home / model / name).is_file()
    ]
    while waiting:
        found.add(path := waiting.pop())
        waiting += set(_imported(path, home) if path.suffix == ".py" else _included(path)) - found
    return found


def count_lines(path: Path) -> int:
    """Without blanks, comments, imports and lone brackets."""
    source = path.read_text("utf-8")
    lines = dict(enumerate(source.splitlines(), start=1))
    for node in ast.walk(ast.parse(source)) if path.suffix == ".py" else ():
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node, ast.stmt) and (
            is_docstring or isinstance(node, ast.Import | ast.ImportFrom)
        ):
            lines |= dict.fromkeys(range(node.lineno, (node.end_lineno or node.lineno) + 1), "")
    return sum(not _NOT_CODE.fullmatch(line) for line in lines.values())


def _included(path: Path) -> list[Path]:
    return [(path.parent / name).resolve() for name in _INCLUDE.findall(path.read_text("utf-8"))]


def _imported(path: Path, home: Path) -> list[Path]:
    found = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            place = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            found += [place, *(place / each.name for each in node.names)]
    files = (place.with_suffix(".py") for place in found)
    return [file for file in files if home in file.parents and file.is_file()]

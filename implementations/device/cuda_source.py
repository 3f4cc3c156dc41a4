"""CUDA C++ files as single strings."""

import re
from functools import cache
from pathlib import Path

from ..sources import IMPLEMENTATIONS
from ..structs import INT32, Integer, Pointer, declared_types

_INCLUDE = re.compile(r'\s*#include\s*"([^"]+)"\s*(//.*)?')
_PUBLIC_HEADER = IMPLEMENTATIONS / "device" / "warppiece.cuh"


@cache
def read_source(name: str, **defines: int | str) -> str:
    """`expand_source` of the file `name` of implementations/."""
    return expand_source(IMPLEMENTATIONS / name, **defines)


def expand_source(path: Path, **defines: int | str) -> str:
    """The file, after a `#define` for each keyword.

    Its includes are written out, since CuPy's cache would not notice a changed header.
    """
    values = {
        key: value if isinstance(value, str) else int(value) for key, value in defines.items()
    }
    lines = [f"#define {key} {value}" for key, value in values.items()]
    return "\n".join([*lines, *_expand(path, seen=set())]) + "\n"


def read_file(path: Path) -> str:
    """The harness puts its edits in here."""
    return path.read_text("utf-8")


def declare_fields(record: type) -> str:
    """The body of the struct that `record` describes."""
    return " ".join(f"{_c_type(kind)} {name};" for name, kind in declared_types(record).items())


def _c_type(kind: Integer | Pointer | type) -> str:
    if isinstance(kind, Pointer):
        return f"{'const ' * kind.constant}{_c_type(kind.cell)}*"
    if isinstance(kind, Integer):
        return "int" if kind == INT32 else repr(kind).lower()
    return kind.__name__


def _included(line: str, folder: Path) -> Path | None:
    """A file that is missing is left for the compiler to complain of."""
    if not (found := _INCLUDE.fullmatch(line)):
        return None
    path = _PUBLIC_HEADER if found[1] == _PUBLIC_HEADER.name else (folder / found[1]).resolve()
    return path if path.is_file() else None


def _expand(path: Path, seen: set[Path]) -> list[str]:
    if path in seen:
        return []
    seen.add(path)
    is_ours = path.is_relative_to(IMPLEMENTATIONS)
    name = (path.relative_to(IMPLEMENTATIONS) if is_ours else path).as_posix()
    name = re.sub(r'["\\]', r"\\\g<0>", name)
    lines = [f'#line 1 "{name}"']
    for number, line in enumerate(read_file(path).removesuffix("\n").split("\n"), start=1):
        if included := _included(line, path.parent):
            lines += _expand(included, seen)
            lines.append(f'#line {number + 1} "{name}"')
        else:
            lines.append("" if line == "#pragma once" else line)
    return lines

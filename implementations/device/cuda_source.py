"""CUDA C++ files as single strings."""

import re
from functools import cache
from pathlib import Path

from ..sources import IMPLEMENTATIONS
from ..structs import INT32, Integer, Pointer, declared_types

_INCLUDE = re.compile(r'#include "(.+)"')


@cache
def read_source(name: str, **defines: int | str) -> str:
    """The file `name` of implementations/, after a `#define` for each keyword.

    Its includes are written out, since CuPy's cache would not notice a changed header.
    """
    values = {
        key: value if isinstance(value, str) else int(value) for key, value in defines.items()
    }
    lines = [f"#define {key} {value}" for key, value in values.items()]
    return "\n".join([*lines, *_expand(IMPLEMENTATIONS / name, seen=set())]) + "\n"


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


def _expand(path: Path, seen: set[Path]) -> list[str]:
    if path in seen:
        return []
    seen.add(path)
    name = "/".join(path.parts[-3:]).removeprefix("implementations/")
    lines = [f'#line 1 "{name}"']
    for number, line in enumerate(read_file(path).splitlines(), start=1):
        if included := _INCLUDE.fullmatch(line):
            lines += _expand((path.parent / included[1]).resolve(), seen)
            lines.append(f'#line {number + 1} "{name}"')
        else:
            lines.append("" if line == "#pragma once" else line)
    return lines

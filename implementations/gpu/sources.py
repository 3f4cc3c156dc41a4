"""CUDA C++ files as single strings."""

import re
from pathlib import Path

IMPLEMENTATIONS = Path(__file__).resolve().parent.parent

_INCLUDE = re.compile(r'#include "(.+)"')


def read_source(name: str, **switches: int) -> str:
    """The file `name` of implementations/, after a `#define` for each switch.

    Its includes are written out, since CuPy's cache would not notice a changed header.
    """
    defines = [f"#define {switch} {int(value)}" for switch, value in switches.items()]
    return "\n".join([*defines, *_expand(IMPLEMENTATIONS / name, seen=set())]) + "\n"


def _expand(path: Path, seen: set[Path]) -> list[str]:
    if path in seen:
        return []
    seen.add(path)
    lines = [f'#line 1 "{path.name}"']
    for number, line in enumerate(path.read_text("utf-8").splitlines(), start=1):
        if included := _INCLUDE.fullmatch(line):
            lines += _expand((path.parent / included[1]).resolve(), seen)
            lines.append(f'#line {number + 1} "{path.name}"')
        else:
            lines.append("" if line == "#pragma once" else line)
    return lines

"""Documents of many lines: the source of this Python's standard library."""

import sysconfig
from pathlib import Path

_SIZE = 4 << 20
_LINES = 100


def source_code_rows() -> list[str]:
    rows: list[str] = []
    size = 0
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")):
        lines = path.read_text("utf-8", errors="replace").splitlines(keepends=True)
        rows += ("".join(lines[start : start + _LINES]) for start in range(0, len(lines), _LINES))
        if (size := size + sum(map(len, lines))) >= _SIZE:
            break
    return rows

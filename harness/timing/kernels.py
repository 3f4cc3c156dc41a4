"""The size of a GPU backend's encoding kernel, in source and in registers."""

import re
from pathlib import Path

from warppiece.implementations.sources import IMPLEMENTATIONS

_ENTRY_SECTION = b".text.encode\0"
# A cubin's EIATTR_REGCOUNT: its format, code and length, then a symbol's index and the count.
_REGISTER_COUNT = re.compile(rb"\x04\x2f\x08\x00..\x00\x00(.)\x00\x00\x00", re.DOTALL)
_DOCSTRING = re.compile(r'""".*?"""', re.DOTALL)


def describe(backend: str, caches: Path) -> dict[str, int]:
    """Whichever is known. `caches` holds what the backend compiled, and nothing else."""
    compiled = (path for path in caches.rglob("*") if path.suffix in (".cubin", ".bin"))
    facts = {
        "kernel_lines": kernel_lines(backend),
        "registers": max((registers(path.read_bytes()) for path in compiled), default=0),
    }
    return {name: value for name, value in facts.items() if value}


def registers(cubin: bytes) -> int:
    """For each thread of the kernel `encode`, or 0 if this is some other kernel."""
    if _ENTRY_SECTION not in cubin:
        return 0
    return max(map(ord, _REGISTER_COUNT.findall(cubin)), default=0)


def kernel_lines(backend: str, model: str = "wordpiece") -> int:
    """Without blank lines and comments."""
    folder = IMPLEMENTATIONS / backend
    parts = (path for part in ("common", model) for path in (folder / part).glob("*.*"))
    files = [path for path in parts if path.name != "launch.py"]
    code = _DOCSTRING.sub("", "\n".join(file.read_text("utf-8") for file in files))
    lines = (line.strip() for line in code.splitlines())
    return sum(bool(line) and not line.startswith(("# ", "//")) for line in lines)

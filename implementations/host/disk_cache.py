"""Machine code, kept on disk between runs. A damaged or unwritable cache costs only time."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

Code = TypeVar("Code")

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def file_name(stem: str, facts: object, sources: Iterable[Path]) -> str:
    """`facts` and `sources` must hold everything that the machine code depends on."""
    key = repr((facts, [source.read_bytes() for source in sources]))
    return f"{stem}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.bin"


def load_or_compile(
    name: str,
    title: str,
    compile: Callable[[], Code],
    to_bytes: Callable[[Code], bytes],
    from_bytes: Callable[[bytes], Code],
) -> Code:
    """If it has to compile, it first tells the user that it is compiling `title`."""
    with suppress(Exception):  # whatever is wrong with the cache, compiling mends it
        stored = (_folder() / name).read_bytes()
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum == _checksum(name, payload):
            return from_bytes(payload)
    _announce(title)
    code = compile()
    with suppress(Exception):
        payload = to_bytes(code)
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        (_folder() / name).write_bytes(_checksum(name, payload) + payload)
    return code


def _announce(title: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError, ValueError):
            print(f"warppiece: compiling {title} for first use", file=sys.stderr, flush=True)


def _folder() -> Path:
    base = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(base or Path.home() / ".cache") / "warppiece"


def _checksum(name: str, payload: bytes) -> bytes:
    """It makes a half-written file as harmless as a damaged one."""
    return hashlib.sha256(name.encode() + payload).digest()

"""Builds the emulator's shared libraries with g++, and keeps them on disk."""

import functools
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .diagnostics import errors_in
from .errors import CompileError

_HERE = Path(__file__).parent
_IS_X86 = platform.machine() == "x86_64"

_COMMON_FLAGS = [
    "-std=gnu++17",
    "-shared",
    "-fPIC",
    "-fno-exceptions",
    "-fno-strict-aliasing",
    "-fsigned-char",
    "-fmax-errors=5",
    *(["-mpopcnt", "-fcf-protection=none"] if _IS_X86 else []),
]
_SANITIZER_FLAGS = [
    "-O1",
    "-g1",
    "-fno-omit-frame-pointer",
    "-fsanitize=address,undefined,bounds-strict",
    "-fsanitize-sections=shared_memory",
    "-fno-sanitize-recover=all",
]


def unavailable_reason() -> str | None:
    if sys.platform != "linux":
        return "the CUDA emulator runs only on Linux"
    if shutil.which("g++") is None:
        return "the CUDA emulator needs g++, which is not on the PATH"
    return None


def run_compiler(
    *arguments: str, folder: Path | None = None, files: dict[str, str] | None = None
) -> str:
    """`files` are those that its errors may point into."""
    if reason := unavailable_reason():
        raise RuntimeError(reason)
    # A sanitizer loaded into this process would only slow the compiler down.
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    environment["LC_ALL"] = "C"  # its messages are parsed
    done = subprocess.run(
        ["g++", *arguments], capture_output=True, errors="replace", env=environment, cwd=folder
    )
    if done.returncode:
        raise CompileError(errors_in(done.stderr, files or {}))
    return done.stdout.strip()


def build_scheduler(*, sanitize: bool, ucontext: bool) -> Path:
    """It is told of the sanitizer but never instrumented: it writes over red zones on purpose."""
    return _build("scheduler.cpp", ["-O2", *_mode_flags(sanitize, ucontext), "-lrt"], {})


def build_kernel(source: str, name: str, *, sanitize: bool, ucontext: bool) -> Path:
    if not (name.isascii() and name.isidentifier()):
        raise ValueError(f"{name!r} is not the name of a kernel")
    flags = [
        *(_SANITIZER_FLAGS if sanitize else ["-O2"]),
        *_mode_flags(sanitize, ucontext),
        "-fwhole-program",  # drops the source's other kernels before they cost any time
        "-fno-weak",  # or shared memory in an inline function cannot join the rest in one section
        "-Werror=return-type",
        "-I.",
        "-fmacro-prefix-map=./=",
        f'-DEMULATOR_SOURCE="{name}.cu"',
        f"-DEMULATOR_KERNEL={name}",
    ]
    return _build("kernel.cpp", flags, {f"{name}.cu": source})


def cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    candidates = [Path(home, "warppiece"), Path(tempfile.gettempdir(), f"warppiece-{os.getuid()}")]
    for candidate in filter(Path.is_absolute, candidates):
        try:
            candidate.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            continue
        # Code is loaded from here, so another user's folder will not do.
        if candidate.lstat().st_uid == os.getuid() and os.access(candidate, os.W_OK):
            return candidate / "emulator"
    raise RuntimeError("no folder to build in: set XDG_CACHE_HOME to one that you can write to")


def _mode_flags(sanitize: bool, ucontext: bool) -> list[str]:
    modes = {"-DEMULATOR_SANITIZE": sanitize, "-DEMULATOR_UCONTEXT": ucontext or not _IS_X86}
    return [flag for flag, wanted in modes.items() if wanted]


@functools.cache
def _toolchain() -> list[str]:
    """All that a library depends on, besides its flags and the kernel's source."""
    sources = sorted([*_HERE.glob("*.h"), *_HERE.glob("*.cpp")])
    texts = [path.read_text(encoding="utf-8") for path in sources]
    return [run_compiler("--version"), platform.machine(), *_COMMON_FLAGS, *texts]


def _build(main: str, flags: list[str], files: dict[str, str]) -> Path:
    key = hashlib.sha256(repr((_toolchain(), main, flags, files)).encode()).hexdigest()
    folder = cache_folder() / key[:24]
    library = folder / "library.so"
    if library.exists():
        return library
    folder.mkdir(parents=True, exist_ok=True)
    # Files arrive whole, by renaming, because other processes may be building the same thing.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, "draft")
        for name, text in files.items():  # kept, since a sanitizer's report points into them
            draft.write_text(text, encoding="utf-8")
            draft.replace(folder / name)
        run_compiler(
            str(_HERE / main), *_COMMON_FLAGS, *flags, "-o", str(draft), folder=folder, files=files
        )
        draft.replace(library)
    return library

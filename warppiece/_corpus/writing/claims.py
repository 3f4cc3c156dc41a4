"""Keeping a second job from an output. The system's locks end with a job, even a killed one."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from warppiece._staging import short_name


@contextmanager
def claim_files(output: Path, files: Iterable[Path]) -> Iterator[None]:
    with ExitStack() as stack:
        for file in dict.fromkeys(map(Path.resolve, files)):
            stack.enter_context(_claim(output, file.with_name(f".{short_name(file)}.lock")))
        yield


def claim_folder(folder: Path) -> AbstractContextManager[None]:
    return _claim(folder, folder / ".parts.lock")


@contextmanager
def _claim(output: Path, path: Path) -> Iterator[None]:
    try:
        file = path.open("ab")
    except OSError:  # if the output cannot be written either, that will be the better message
        yield
        return
    with file:
        if not _lock(file.fileno()) or not _is_at(file.fileno(), path):
            raise FileExistsError(
                f"another job is writing {output}: wait for it to end, or name another output"
            )
        try:
            yield
        finally:
            if sys.platform == "win32":  # which removes no open file
                file.close()
            with suppress(OSError):
                path.unlink()


def _lock(descriptor: int) -> bool:
    """False if another job has the lock."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # some cluster file systems have no locks, and jobs must run there too
        pass
    return True


def _is_at(descriptor: int, path: Path) -> bool:
    """A job that was just ending may have removed the file since it was opened."""
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False

"""Making an output of one or more files appear whole or not at all."""

import glob
import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from warppiece._files import PathLike

OVERWRITE = "--overwrite (in Python, overwrite=True)"
"""How an error names the option, since the command and `encode_files` raise the same ones."""
_NAME_CHARS = 50


def check_free(paths: Sequence[Path], overwrite: bool) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise FileExistsError(f"cannot write {path}: it is there, and is not a regular file")
        if path.exists() and not overwrite:
            raise FileExistsError(f"{path} exists: pass {OVERWRITE} to replace it")


def short_name(path: Path) -> str:
    """For the hidden files of `path`. It leaves room for their endings, and is no other file's."""
    if len(path.name) <= _NAME_CHARS:
        return path.name
    return f"{path.name[:_NAME_CHARS]}-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]}"


def remove_leftovers(folder: Path, name_pattern: str) -> None:
    """A job that was killed could not remove its own."""
    for leftover in folder.glob(f".{name_pattern}.{'[0-9a-f]' * 12}.partial"):
        leftover.unlink(missing_ok=True)


def remove_leftovers_of(paths: Sequence[Path]) -> None:
    for path in map(Path.resolve, paths):
        remove_leftovers(path.parent, glob.escape(short_name(path)))


@contextmanager
def staged(
    paths: Sequence[Path], overwrite: bool, outdated: Sequence[Path] = ()
) -> Iterator[list[Path]]:
    """Empty hidden files that become `paths` if the block ends well, and vanish otherwise.

    The first of `paths` is the first to go and the last to come, so it never stands beside
    another job's companions. Those that this job lacks are `outdated`.
    """
    targets = [path.resolve() for path in paths]  # write through a symbolic link, as `open` does
    partials = [t.with_name(f".{short_name(t)}.{os.urandom(6).hex()}.partial") for t in targets]
    modes: dict[Path, int] = {}
    try:
        for path, partial in zip(paths, partials, strict=True):
            try:
                partial.touch(exist_ok=False)
            except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
                raise type(error)(f"cannot write {path}: {error.strerror}") from None
            if path.exists():
                modes[partial] = path.stat().st_mode & 0o777
                partial.chmod(modes[partial] | 0o600)
        yield partials
        check_free([*paths, *outdated], overwrite)  # another job may have written it meanwhile
        if not all(partial.exists() for partial in partials):
            raise RuntimeError(f"another job began to write {paths[0]}")
        if len(paths) > 1:
            for path in (targets[0], *outdated):
                path.unlink(missing_ok=True)
        for partial, target in zip(partials[::-1], targets[::-1], strict=True):
            if partial in modes:
                partial.chmod(modes[partial])
            partial.replace(target)
    finally:
        for partial in partials:
            if os.path.lexists(partial):
                partial.unlink(missing_ok=True)


@contextmanager
def atomic_writer(path: PathLike) -> Iterator[BinaryIO]:
    """A binary file that becomes `path` if the block ends well, and leaves no trace otherwise."""
    target = Path(path)
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder, not a file")
    if target.exists() and not target.is_file():
        # A pipe or a device must be written to: renaming onto it would destroy it.
        with target.open("wb") as stream:
            yield stream
        return
    with staged([target], overwrite=True) as (partial,), partial.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())

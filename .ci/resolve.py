"""Resolves every extra as a user would: on each platform, alone and beside each torch from 2.10 on.

Nothing is installed. The one optional argument is another pyproject.toml to check.
"""

import os
import re
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

LINUX = "x86_64-manylinux_2_28"
PLATFORMS = [LINUX, "aarch64-apple-darwin", "x86_64-pc-windows-msvc"]
OLDEST_PYTHON, NEWER_PYTHONS = "3.11", ["3.12", "3.13"]
OLDEST_TORCH = (2, 10)
# Nobody installs both of these groups. Every other extra must go with either.
CUDA_12 = ["cupy-cuda12", "numba-cuda12", "triton-cuda12"]
CUDA_13 = ["cupy", "numba", "triton", "test", "examples"]

Version = tuple[int, ...]


class User(NamedTuple):
    platform: str
    python: str
    torch: Version | None

    def __str__(self) -> str:
        beside = f", torch {dotted(self.torch)}" if self.torch else ""
        return f"{self.platform}, Python {self.python}{beside}"


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def needs_another_cuda(extra: str, user: User) -> bool:
    """Whether torch's Linux build holds a compiler at the other CUDA. docs/usage.md lists these."""
    if user.platform != LINUX or user.torch is None:
        return False
    return {
        "numba": user.torch < (2, 11),
        "test": user.torch < (2, 11),
        "examples": user.torch < (2, 11),
        "numba-cuda12": user.torch >= (2, 11),
        "triton-cuda12": user.torch >= (2, 15),
    }.get(extra, False)


def run_uv(user: User, requirement: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Any failure but a conflict, such as a lost network, ends the check."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", *arguments, "--quiet"]
    command += ["--no-config", "--no-header", "--no-python-downloads", "--only-binary", ":all:"]
    command += ["--python-platform", user.platform, "--python-version", user.python]
    command += ["--python", sys.executable]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}  # the oldest for torch 2.12
    result = subprocess.run(command, input=requirement, env=env, capture_output=True, text=True)
    if result.returncode and "No solution found" not in result.stderr:
        raise RuntimeError(result.stderr)
    return result


def torch_releases() -> list[Version]:
    """Asked of the resolver, so that a new release is checked without being listed here."""
    found: list[Version] = []
    while True:
        below = f"<{dotted(found[-1])}" if found else ""
        result = run_uv(User(LINUX, OLDEST_PYTHON, None), f"torch{below}", "--no-deps")
        version = re.search(r"torch==(\d+)\.(\d+)\.(\d+)", result.stdout)
        if (release := tuple(map(int, version.groups()))) < OLDEST_TORCH:
            return found[::-1]
        found.append(release)


def conflict(pyproject: Path, extras: list[str], user: User) -> str | None:
    torch = f"torch=={dotted(user.torch)}" if user.torch else ""
    result = run_uv(user, torch, str(pyproject), *(f"--extra={extra}" for extra in extras))
    return " ".join(result.stderr.split()) if result.returncode else None


def problems(pyproject: Path, user: User) -> list[str]:
    extras = tomllib.loads(pyproject.read_text("utf-8"))["project"]["optional-dependencies"]
    excused = [extra for extra in extras if needs_another_cuda(extra, user)]
    found = [
        f"[{extra}] on {user}: it resolves, so it needs no exception"
        for extra in excused
        if not conflict(pyproject, [extra], user)
    ]
    # Extras that resolve together also resolve alone, so they are parted only to name the culprit.
    for others in (CUDA_12, CUDA_13):
        together = [extra for extra in extras if extra not in (*others, *excused)]
        if joint := conflict(pyproject, together, user):
            alone = {extra: conflict(pyproject, [extra], user) for extra in together}
            culprits = {extra: why for extra, why in alone.items() if why}
            for name, why in (culprits or {",".join(together): joint}).items():
                found.append(f"[{name}] on {user}: {why}")
    return list(dict.fromkeys(found))


def check_that_a_conflict_is_found() -> None:
    with TemporaryDirectory() as folder:
        pyproject = Path(folder, "pyproject.toml")
        pyproject.write_text(
            '[project]\nname = "pinned"\nversion = "1"\n'
            'optional-dependencies = { good = ["triton>=3.6"], bad = ["triton==3.6.0"] }\n'
        )
        found = problems(pyproject, User(LINUX, OLDEST_PYTHON, (2, 13, 0)))
    if len(found) != 1 or not re.match(r"\[bad\].*triton==3\.7\.1", found[0]):
        sys.exit(f"Triton 3.6.0 beside torch 2.13.0 should be the one problem, not {found}")


def main(pyproject: Path) -> None:
    check_that_a_conflict_is_found()
    releases = torch_releases()
    users = [User(*user) for user in product(PLATFORMS, [OLDEST_PYTHON], [None, *releases])]
    users += [User(*user) for user in product(PLATFORMS, NEWER_PYTHONS, [None])]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda user: problems(pyproject, user), users))
    if any(found):
        sys.exit("\n".join(problem for some in found for problem in some))
    print(f"The extras resolve, alone and beside torch {', '.join(map(dotted, releases))}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "pyproject.toml")

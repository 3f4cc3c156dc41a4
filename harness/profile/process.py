"""Work in a process of its own, where source can be edited and a kernel's fault harms no other.

The work has two parts. Many processes prepare at once, since compiling takes a core each. Then
each has its turn alone, since timing takes the GPU.
"""

import os
import pickle
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from warppiece.implementations.numba.build import LINE_INFO

from ..mutants import Patch, plant

_SECONDS_TO_PREPARE = 900
_SECONDS_FOR_A_TURN = 600
_POLL_SECONDS = 0.02


class ProcessError(RuntimeError):
    """The work raised an error, hung, or ended its process."""


class Process:
    """Calls `prepare`, and later the function that it returns. `under` is a tool that runs it."""

    def __init__(
        self,
        scratch: Path,
        prepare: Callable[[], Callable[[Any], Any]],
        patches: Sequence[Patch] = (),
        under: Sequence[str] = (),
    ) -> None:
        self._folder = folder = Path(mkdtemp(dir=scratch))
        # Apart, since loading the second imports the modules that the first edits.
        (folder / "work").write_bytes(pickle.dumps(patches) + pickle.dumps(prepare))
        paths = os.pathsep.join(map(os.path.abspath, sys.path))
        with (folder / "output").open("wb") as output:
            self._process = subprocess.Popen(
                [*under, sys.executable, "-P", "-m", __name__, str(folder)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=os.environ | {"PYTHONPATH": paths, LINE_INFO: "1"},
            )

    def wait_until_prepared(self) -> None:
        """Or until it has failed, which its turn then shows."""
        deadline = time.monotonic() + _SECONDS_TO_PREPARE
        while self._process.poll() is None and not (self._folder / "prepared").exists():
            if time.monotonic() > deadline:
                return
            time.sleep(_POLL_SECONDS)

    def take_turn(self, argument: Any = None) -> Any:
        (self._folder / "argument").write_bytes(pickle.dumps(argument))
        try:
            self._process.communicate(timeout=_SECONDS_FOR_A_TURN)
        except subprocess.TimeoutExpired:
            self.stop()
            raise ProcessError(f"it had not ended after {_SECONDS_FOR_A_TURN} s") from None
        if (self._folder / "error").exists():
            raise ProcessError((self._folder / "error").read_text("utf-8"))
        if not (self._folder / "result").exists():
            last_line = self.output.strip().rpartition("\n")[2]
            raise ProcessError(f"it ended with status {self._process.returncode}: {last_line}")
        return pickle.loads((self._folder / "result").read_bytes())

    @property
    def output(self) -> str:
        return (self._folder / "output").read_text("utf-8", errors="replace")

    def stop(self) -> None:
        if self._process.returncode is None:
            self._process.kill()
            self._process.communicate()


def _work(folder: Path) -> None:
    with (folder / "work").open("rb") as file:
        plant(*pickle.load(file))
        turn = pickle.load(file)()
    (folder / "prepared").touch()
    sys.stdin.read()  # which ends when its turn comes, or when the parent has gone
    result = turn(pickle.loads((folder / "argument").read_bytes()))
    (folder / "result").write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    try:
        _work(Path(sys.argv[1]))
    except Exception as error:
        message = "".join(traceback.format_exception_only(error))
        Path(sys.argv[1], "error").write_text(message, "utf-8", errors="replace")

"""A backend that keeps a diary, and dies when a row tells it to."""

import os
import signal
from pathlib import Path

from warppiece.implementations.reference.backend import ReferenceBackend


class Mortal(ReferenceBackend):
    def __init__(self, tables):
        super().__init__(tables)
        self._folder = Path(os.environ["MORTAL_FOLDER"])
        with (self._folder / "built").open("a") as diary:
            print(os.getpid(), file=diary)

    def encode(self, text, *, spans=False):
        if b"poison" in text.data.tobytes() and not (self._folder / "died").exists():
            (self._folder / "died").touch()
            os.kill(os.getpid(), signal.Signals[os.environ["MORTAL_SIGNAL"]])
        return super().encode(text, spans=spans)

"""Plug-in backends, for each way in which a benchmark can end."""

import os

from warppiece.implementations.reference.backend import ReferenceBackend


class Good(ReferenceBackend):
    name = "good"

    def encode(self, text, *, spans=False):
        found = super().encode(text, spans=spans)
        if len(text) > 1:
            self.misbehave(found)
        return found

    def misbehave(self, found):
        pass


class Wrong(Good):
    def misbehave(self, found):
        found.ids[-1] += 1


class Raising(Good):
    def misbehave(self, found):
        raise OSError("cannot open /home/someone/secret/kernel.bin")


class Dying(Good):
    def misbehave(self, found):
        os._exit(9)


class Interrupted(Good):
    def misbehave(self, found):
        raise KeyboardInterrupt

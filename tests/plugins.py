"""Backends as another package would write them."""

import os

import numpy as np

from warppiece import Backend, Ragged
from warppiece.implementations.cupy.backend import CupyBackend
from warppiece.implementations.device.probe import LostToFork
from warppiece.implementations.numba.backend import NumbaBackend
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.triton.backend import TritonBackend


class Lengths(Backend):
    """Gives each row one id: its length in bytes."""

    name = "lengths"

    def encode(self, text, *, spans=False):
        return Ragged(np.diff(text.offsets).astype(np.int32), np.arange(len(text) + 1))


class PlainErrors(ReferenceBackend):
    """It cannot know of the built-in backends' own exception."""

    def encode(self, text, *, spans=False):
        try:
            return super().encode(text, spans=spans)
        except ValueError as error:
            raise ValueError(str(error)) from None


class FromTheFuture(Lengths):
    interface_version = 99


class Unfinished(Backend):
    name = "unfinished"


class NoGpu(Lengths):
    name = "cupy"
    on_device = True

    @classmethod
    def unavailable_reason(cls):
        return "no GPU was found"


class Gpu(NoGpu):
    """Like CUDA, it works only in the process that first used it."""

    owner = None

    @classmethod
    def unavailable_reason(cls):
        usable = cls.owner in (None, os.getpid())
        return None if usable else LostToFork("this is a child of a CUDA process: use spawn")

    def encode(self, text, *, spans=False):
        Gpu.owner = os.getpid()
        return super().encode(text)


class Cpu(Lengths):
    name = "cpu"


class NoCpu(Cpu):
    @classmethod
    def unavailable_reason(cls):
        return "Numba is missing"


class OutOfMemory(Lengths):
    def encode(self, text, *, spans=False):
        raise MemoryError("too much\ntext")


class NoSpans(ReferenceBackend):
    name = "spanless"
    has_spans = False


class OwnCupy(CupyBackend):
    """As the interface has it, it is made from the tables alone."""

    name = "own"

    def __init__(self, tables):
        super().__init__(tables)
        self.loads = 0

    def _loader(self):
        self.loads += 1
        return super()._loader()


class OwnNumba(NumbaBackend):
    name = "own"


class OwnTriton(TritonBackend):
    name = "own"

    @classmethod
    def unavailable_reason(cls):
        return "it needs a newer GPU"

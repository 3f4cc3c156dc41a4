"""Host backends that are each wrong in one way."""

import ctypes
import time
from dataclasses import replace

import numpy as np

from warppiece.harness.targets import find_target
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.text import InvalidUtf8Error


def faulty(name):
    return find_target(f"{__name__}:{name}")


class Spoiled(ReferenceBackend):
    models = ("wordpiece",)

    def encode(self, text, *, spans=False):
        return self.spoil(super().encode(text, spans=spans), text)

    def spoil(self, out, text):
        return out


class WrongLastId(Spoiled):
    def spoil(self, out, text):
        out.ids[-1:] = self.tables.vocabulary.unknown_id
        return out


class WideIds(Spoiled):
    def spoil(self, out, text):
        return replace(out, ids=out.ids.astype(np.int64))


class ListOfIds(Spoiled):
    def spoil(self, out, text):
        return replace(out, ids=out.ids.tolist())


class BareTuple(Spoiled):
    def spoil(self, out, text):
        return out.ids, out.offsets


class CannotBeMade(Spoiled):
    def __init__(self, tables):
        raise RuntimeError("the kernel does not compile")


class ExtraId(Spoiled):
    def spoil(self, out, text):
        return replace(out, ids=np.append(out.ids, np.int32(1)))


class SpansFromTheSlice(Spoiled):
    def spoil(self, out, text):
        return replace(out, spans=out.spans - text.offsets[0])


class AllStartWords(Spoiled):
    def spoil(self, out, text):
        return replace(out, word_starts=np.ones_like(out.word_starts))


class AlwaysSlow(Spoiled):
    def spoil(self, out, text):
        return replace(out, slow_rows=len(text))


class BlamesRowZero(ReferenceBackend):
    def encode(self, text, *, spans=False):
        try:
            return super().encode(text, spans=spans)
        except InvalidUtf8Error:
            raise ValueError("row 0 is not UTF-8") from None


class RefusesAll(Spoiled):
    def spoil(self, out, text):
        raise ValueError("row 0 is not UTF-8")


class UnwrittenFirstOffset(Spoiled):
    def spoil(self, out, text):
        offsets = np.empty_like(out.offsets)
        offsets[1:] = out.offsets[1:]
        return replace(out, offsets=offsets)


class WritesItsInput(Spoiled):
    def spoil(self, out, text):
        text.data[:1] = 0
        return out


class WritesPastItsInput(Spoiled):
    def spoil(self, out, text):
        ctypes.memset(text.data.ctypes.data + len(text.data), 7, 1)
        return out


class ReadsPastItsInput(Spoiled):
    def spoil(self, out, text):
        ctypes.string_at(text.data.ctypes.data + len(text.data), 1)
        return out


class RightOnce(Spoiled):
    calls = 0

    def spoil(self, out, text):
        self.calls += 1
        return replace(out, ids=out.ids + (self.calls > 1))


class RightForSeedZero(Spoiled):
    def spoil(self, out, text):
        return replace(out, ids=out.ids + self.tables.seed)


class WrongForOneRow(Spoiled):
    def spoil(self, out, text):
        return replace(out, ids=out.ids + (len(text) == 1))


class WrongAcrossTiles(Spoiled):
    """Only for a token that has the bytes on both sides of the first tile's end."""

    edges = {"tile": 3000}  # noqa: RUF012

    def encode(self, text, *, spans=False):
        out = ReferenceBackend.encode(self, text, spans=True)
        begins, ends = (out.spans - text.offsets[0]).T
        out.ids[(begins < 3000) & (ends > 3000)] += 1
        return out


class Crashes(Spoiled):
    def spoil(self, out, text):
        return ctypes.string_at(0) if len(text) > 1000 else out


class Hangs(Spoiled):
    def spoil(self, out, text):
        time.sleep(10**6)


class Poisons(Spoiled):
    """Like a CUDA context after an illegal address, it fails until the process ends."""

    is_poisoned = False

    def spoil(self, out, text):
        Poisons.is_poisoned |= len(text) > 1000
        if Poisons.is_poisoned:
            raise RuntimeError("an illegal memory access was encountered")
        return out

"""The kernel languages. A new one is a folder here with a `LANGUAGE`, and a name in this list."""

from . import cupy, numba, triton

LANGUAGES = {each.LANGUAGE.backend.name: each.LANGUAGE for each in (cupy, numba, triton)}

"""Tells a kernel that does not compile from one that fails on a case."""

import linecache
import re
import traceback
from textwrap import dedent

# By name, since importing the compilers is slow and some are not installed.
_COMPILERS_ERRORS = {
    "CompileError",  # our emulators'
    "CompileException",  # CuPy's
    "NumbaError",
    "NvvmError",
    "CompilationError",  # Triton's
}
_NVRTC_ERROR = re.compile(r"^.+\(\d+\): (?:catastrophic )?error.*(?:\n .*)*", re.MULTILINE)
_NUMBA_CALL = re.compile(r"Failed in .* pipeline.*\n")
_NUMBA_ASIDE = re.compile(r"^ *(?:During:|raised from|File \")", re.MULTILINE)
_NUMBA_PLACE = re.compile(r'File "(.+)", line (\d+):|During: .* at (.+) \((\d+)\)')
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def compile_error(error: BaseException) -> str | None:
    """What the compiler said, if `error` is a compiler's or comes from loading a kernel's file."""
    said = None
    cause: BaseException | None = error
    while cause is not None:  # Triton raises again at each call on the way to the faulty line
        if _COMPILERS_ERRORS & {kind.__name__ for kind in type(cause).__mro__}:
            message = _COLOUR.sub("", str(cause)).strip()
            said = "\n".join(_NVRTC_ERROR.findall(message)) or _innermost(message)
        cause = cause.__cause__
    if said is None and isinstance(error, SyntaxError):
        return "".join(traceback.format_exception_only(error)).strip()
    frames = traceback.extract_tb(error.__traceback__)
    # The first of a worker's frames is inside a function, so any such frame is of an import.
    if said is None and (loading := [frame for frame in frames if frame.name == "<module>"]):
        where = traceback.format_list(loading[-1:])
        return "".join([*where, *traceback.format_exception_only(error)]).strip()
    return said


def _innermost(message: str) -> str:
    """Numba wraps an error in a page for each call on the way to it."""
    *callers, last = _NUMBA_CALL.split(message)
    if not callers:
        return message
    said = dedent(_NUMBA_ASIDE.split(last)[0]).strip()
    if not (place := _NUMBA_PLACE.search(last)):
        return said
    file, number = filter(None, place.groups())
    line = linecache.getline(file, int(number)).strip()
    return f"{said}\nat {file}:{number}, or in what that calls\n    {line}"

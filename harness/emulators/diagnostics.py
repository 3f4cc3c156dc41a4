"""The errors among all that a C++ compiler says, each with the line that it means."""

import re

_LINE_DIRECTIVE = re.compile(r'#line (\d+) "(.*)"')
_DIAGNOSTIC = re.compile(r"(.+?):(\d+):\d+:\s+((?:fatal )?error|warning|note|required from here)")


def errors_in(log: str, files: dict[str, str]) -> str:
    """`log` is from g++. It cannot quote the `files` itself, since they are several joined."""
    lines = {place: line for name, text in files.items() for place, line in _places(name, text)}
    shown: list[str] = []
    callers: list[str] = []
    is_error = False
    for message in log.splitlines():
        if not (found := _DIAGNOSTIC.match(message)):
            continue
        line = lines.get((found[1].removeprefix("./"), int(found[2])))
        quoted = [message, *([f"    {line.strip()}"] if line else [])]
        if found[3] == "required from here":
            callers = quoted
        elif found[3] != "note":
            is_error = found[3] != "warning"
            shown += [*quoted, *callers] * is_error
            callers = []
        elif is_error and line:
            shown += quoted
    return "\n".join(shown) or log.strip()


def _places(name: str, text: str) -> list[tuple[tuple[str, int], str]]:
    places, number = [], 1
    for line in text.split("\n"):
        if directive := _LINE_DIRECTIVE.fullmatch(line):
            number, name = int(directive[1]), re.sub(r"\\(.)", r"\1", directive[2])
        else:
            places.append(((name, number), line))
            number += 1
    return places

"""Typed access to JSON objects and keywords, with errors that say where a bad value is."""

import json
import reprlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from warppiece._files import read_text

Value = TypeVar("Value")
Default = TypeVar("Default")

_SHOWN_CHARS = 60
_KIND_NAMES: dict[type, str] = {
    bool: "true or false",
    int: "an integer",
    str: "a string",
    list: "a list",
    dict: "an object",
}


@dataclass(frozen=True)
class Fields:
    """Named values from outside the program. A null value counts as left out."""

    values: Mapping[str, Any]
    source: str
    prefix: str = ""

    def __iter__(self) -> Iterator[str]:
        return iter(self.values)

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def wrong(self, key: str, expected: str) -> ValueError:
        found = f"not {reprlib.repr(self.values[key])}" if key in self else "but is missing"
        return ValueError(
            f"{self.source}: '{shown(self.prefix + key)}' must be {expected}, {found}"
        )

    def require(self, key: str, kind: type[Value]) -> Value:
        value = self.values.get(key)
        if kind is list and isinstance(value, tuple):
            value = list(value)
        if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
            raise self.wrong(key, _KIND_NAMES[kind])
        if isinstance(value, str) and not is_unicode(value):
            raise self.wrong(key, "a string with no lone surrogate")
        return value

    def get(self, key: str, kind: type[Value], default: Default) -> Value | Default:
        return default if self.values.get(key) is None else self.require(key, kind)

    def section(self, key: str) -> "Fields":
        """The object under `key`, which is empty if there is none."""
        values: dict[Any, Any] = self.get(key, dict, {})
        return Fields(values, self.source, f"{self.prefix}{key}.")

    def sequence(self, key: str) -> "Fields":
        """The list under `key`, as fields that are named by their index."""
        items: list[Any] = self.get(key, list, [])
        values = {str(index): item for index, item in enumerate(items)}
        return Fields(values, self.source, f"{self.prefix}{key}.")


def first_with(key: str, *layers: Fields) -> Fields:
    """The first of `layers` that has `key`, which so overrules the later ones even with a null."""
    return next((layer for layer in layers if key in layer), layers[-1])


def shown(value: object) -> str:
    """For a message: short, and on one line, whatever a file holds."""
    text = str(value)
    return repr(text[:_SHOWN_CHARS])[1:-1] + "..." * (len(text) > _SHOWN_CHARS)


def is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def read_json(path: Path | None) -> Fields:
    """The object in a JSON file, or no fields if there is no file."""
    if path is None:
        return Fields({}, "")
    text = read_text(path)
    if not text or text.isspace():
        raise ValueError(f"{path} is empty")
    try:
        values = json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"{path}, {where}: not valid JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise ValueError(f"{path}: the JSON is nested too deeply or holds a huge number") from None
    if not isinstance(values, dict):
        raise ValueError(f"{path} must hold a JSON object, not {reprlib.repr(values)}")
    return Fields(values, str(path))

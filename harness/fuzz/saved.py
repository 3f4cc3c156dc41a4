"""Cases as JSON files. Bytes are text, with those that are not UTF-8 as \\udc80 to \\udcff."""

import hashlib
import json
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from warppiece._files import read_text
from warppiece._staging import atomic_writer
from warppiece.implementations.models import MODELS

from .case import AnyCase, Batch, Case, FileCase
from .models import spec_class

FORMAT = "warppiece-fuzz-case"
VERSION = 1


def save_case(case: AnyCase, folder: Path, about: dict[str, Any]) -> Path:
    """Write a file named after the case. `about` is for its readers, and is never read back."""
    fields = asdict(case)
    if isinstance(case, Case):
        del fields["labels"]
        fields = {"model": case.vocabulary.model, **fields}
    name = hashlib.sha256(_dump(fields).encode()).hexdigest()[:12]
    path = folder / f"case-{name}.json"
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_writer(path) as file:
        file.write(_dump({"format": FORMAT, "version": VERSION, "about": about, **fields}).encode())
    return path


def load_case(path: Path) -> AnyCase:
    text = read_text(path)
    try:
        saved = json.loads(text)
        if not isinstance(saved, dict) or saved.get("format") != FORMAT:
            raise ValueError(f"its format is not {FORMAT!r}")
        if saved["version"] != VERSION:
            raise ValueError(f"it has version {saved['version']!r}, and only {VERSION} is known")
        if "files" not in saved:
            if (model := saved.get("model", "wordpiece")) not in MODELS:
                raise KeyError(model)
            return Case(_read(spec_class(model), saved["vocabulary"]), _read(Batch, saved["batch"]))
        files = _read(dict, saved["files"])
        if any(Path(name).name != name or name in ("", "..") for name in files):
            raise ValueError("a file's name must not be a path")
        return FileCase({name: _read(bytes, content) for name, content in files.items()})
    except KeyError as error:
        raise ValueError(f"{path} is not a saved case: {error} is missing or unknown") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is not a saved case: {error}") from None


def _dump(value: dict[str, Any]) -> str:
    """A line for each section."""
    lines = (
        f' "{key}": {json.dumps(section, default=lambda b: b.decode(errors="surrogateescape"))}'
        for key, section in value.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _read(kind: Any, value: Any) -> Any:
    """`value` as the annotated type `kind`. A field that is left out takes its default."""
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{key: _read(hints[key], item) for key, item in _read(dict, value).items()})
    if get_origin(kind) is tuple:
        return tuple(_read(get_args(kind)[0], item) for item in _read(list, value))
    if kind is bytes:
        return _read(str, value).encode(errors="surrogateescape")
    if kind not in (bool, int, str, list, dict):
        return kind(value)
    if type(value) is not kind:
        raise TypeError(f"expected {kind.__name__}, not {value!r:.40}")
    return value

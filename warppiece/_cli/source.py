"""Says which source a command runs, since an installed copy would pass whatever was just edited."""

import inspect
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlparse

import warppiece
from warppiece.implementations.registry import backend_class

_PACKAGE = Path(warppiece.__file__).resolve().parent


def say_source(backends: Iterable[str] = ()) -> None:
    """Of warppiece, and of those of `backends` that come from elsewhere. All must be importable."""
    _say(f"running {_PACKAGE}")
    warn_of_checkout()
    for name in backends:
        kind = backend_class(name)
        if not kind.__module__.startswith("warppiece."):
            file = Path(inspect.getfile(kind)).resolve()
            _say(f"{name} is from {file}")
            if original := _original_of(kind.__module__, file):
                _say(
                    f"warning: that is a copy, so edits in {original} are not run: "
                    "install that folder with `pip install -e`"
                )


def warn_of_checkout() -> None:
    checkout = next(filter(_is_checkout, _here_and_above()), None)
    if checkout and (checkout / "warppiece").resolve() != _PACKAGE:
        _say(
            f"warning: this is the checkout {checkout}, but the source that runs is {_PACKAGE}: "
            "use `python -m warppiece` at the checkout's top, or `pip install -e` it"
        )


def _is_checkout(folder: Path) -> bool:
    parts = ("warppiece/__init__.py", "implementations/registry.py")
    try:
        return all((folder / part).is_file() for part in parts)
    except OSError:
        return False


def _here_and_above() -> list[Path]:
    try:
        return [Path.cwd(), *Path.cwd().parents]
    except OSError:  # the folder has been removed
        return []


def _original_of(module: str, file: Path) -> Path | None:
    """The current folder if it has that module too, or else the one that it was installed from."""
    from importlib import metadata

    top = module.partition(".")[0]
    for here in _here_and_above()[:1]:
        namesakes = [path for path in (here / f"{top}.py", here / top) if path.exists()]
        if namesakes and not any(file.is_relative_to(path.resolve()) for path in namesakes):
            return here
    for each in metadata.distributions():
        origin = json.loads(each.read_text("direct_url.json") or "{}")
        if "dir_info" in origin and not origin["dir_info"].get("editable"):
            folder = Path(unquote(urlparse(origin["url"]).path))
            installed = (Path(path.locate()).resolve() for path in each.files or ())
            if file in installed and folder.is_dir():
                return folder
    return None


def _say(text: str) -> None:
    print(f"warppiece: {text}", file=sys.stderr, flush=True)

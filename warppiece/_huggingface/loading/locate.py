"""From a hub name, a folder or a file to the files of a tokenizer."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from warppiece._files import PathLike
from warppiece._formats.interface import Files

from .hub import fetch

# Nothing else is ever downloaded or opened, so no code or pickle can be.
_FILE_NAMES = {
    "tokenizer_json": "tokenizer.json",
    "vocab_txt": "vocab.txt",
    "tokenizer_config": "tokenizer_config.json",
    "special_tokens_map": "special_tokens_map.json",
    "added_tokens": "added_tokens.json",
    "model_config": "config.json",
}
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def locate(name: PathLike, subfolder: str, hub_options: dict[str, Any]) -> Files:
    if not os.fspath(name):
        raise ValueError("the model's name or path is empty")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown user)
    if path.is_dir():
        files = _in_folder(path / subfolder)
    elif path.exists():
        if subfolder:
            raise NotADirectoryError(f"{name} is a file, so it has no subfolder {subfolder!r}")
        return _with_siblings(path)
    elif isinstance(name, str) and _could_be_on_hub(name):
        files = _on_hub(name, subfolder, hub_options)
    else:
        raise FileNotFoundError(f"there is no file or folder {name}")
    if not (files.tokenizer_json or files.vocab_txt):
        raise FileNotFoundError(
            f"{Path(name, subfolder)} has neither tokenizer.json nor vocab.txt, so it holds no "
            "WordPiece tokenizer (BPE and SentencePiece models are not supported)"
        )
    return files


def _in_folder(folder: Path) -> Files:
    paths = {field: folder / name for field, name in _FILE_NAMES.items()}
    # A broken link counts as present: to overlook a settings file would change the ids.
    return Files(**{field: path for field, path in paths.items() if os.path.lexists(path)})


def _with_siblings(path: Path) -> Files:
    siblings = _in_folder(path.parent)
    if siblings.tokenizer_config is None:
        siblings = Files()  # in any old folder, a config.json may be about something else
    if path.suffix.lower() == ".json":
        return replace(siblings, tokenizer_json=path, vocab_txt=None)
    return replace(siblings, tokenizer_json=None, vocab_txt=path)


def _could_be_on_hub(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name)) and not name.lower().endswith((".txt", ".json"))


def _on_hub(name: str, subfolder: str, options: dict[str, Any]) -> Files:
    tokenizer_json, vocab_txt, *settings = (
        Path(subfolder, file).as_posix() for file in _FILE_NAMES.values()
    )
    folder = fetch(name, settings, [tokenizer_json, vocab_txt], options)
    return Files() if folder is None else _in_folder(folder / subfolder)

"""From a hub name, a folder or a file to the files of a tokenizer."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from warppiece._files import PathLike
from warppiece._formats import all_formats
from warppiece._formats.fields import read_json
from warppiece._formats.interface import Files

from .. import chat
from .hub import fetch

# But for vocabularies, nothing else is ever downloaded or opened, so no code or pickle can be.
_FILE_NAMES = {
    "tokenizer_json": "tokenizer.json",
    "tokenizer_config": "tokenizer_config.json",
    "special_tokens_map": "special_tokens_map.json",
    "added_tokens": "added_tokens.json",
    "model_config": "config.json",
    "chat_template": chat.FILE,
    "more_chat_templates": chat.FOLDER,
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
    if not (files.tokenizer_json or any(each.is_among(files.own) for each in all_formats())):
        others = " nor ".join(" with ".join(each.file_names) for each in all_formats())
        raise FileNotFoundError(
            f"{Path(name, subfolder)} has neither tokenizer.json nor {others}, so it holds no "
            "tokenizer that can be read (SentencePiece models are not supported)"
        )
    return files


def _own_names() -> list[str]:
    return [name for each in all_formats() for name in each.file_names]


def _in_folder(folder: Path) -> Files:
    # A broken link counts as present: to overlook a settings file would change the ids.
    names = [*_FILE_NAMES.values(), *_own_names()]
    found = {name: folder / name for name in names if os.path.lexists(folder / name)}
    named = {field: found.pop(name, None) for field, name in _FILE_NAMES.items()}
    return Files(own=found, **named)


def _with_siblings(path: Path) -> Files:
    siblings = _in_folder(path.parent)
    own = siblings.own
    if siblings.tokenizer_config is None:
        siblings = Files()  # in any old folder, a config.json may be about something else
    for each in all_formats():
        if path.name in each.file_names:
            if each.is_among(own):
                own = {name: own[name] for name in each.file_names}
                return replace(siblings, tokenizer_json=None, own=own)
            if not (path.suffix == ".json" and _is_a_tokenizer_json(path)):
                lacking = next(name for name in each.file_names if name not in own)
                raise FileNotFoundError(f"{path} needs a {lacking} beside it")
    if path.suffix.lower() == ".json":
        return replace(siblings, tokenizer_json=path, own={})
    if path.suffix.lower() == ".tiktoken":
        raise ValueError(
            f"{path} is a rank file, which does not say how text is split: give its encoding as "
            "'tiktoken:NAME', or a tiktoken.Encoding to Tokenizer.from_tiktoken"
        )
    # A file of any other name is taken for the vocabulary that needs only one.
    lone = next(each.file_names[0] for each in all_formats() if len(each.file_names) == 1)
    return replace(siblings, tokenizer_json=None, own={lone: path})


def _is_a_tokenizer_json(path: Path) -> bool:
    return isinstance(read_json(path).values.get("model"), dict)


def _could_be_on_hub(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name)) and not name.lower().endswith((".txt", ".json"))


def _on_hub(name: str, subfolder: str, options: dict[str, Any]) -> Files:
    def within(*files: str) -> list[str]:
        return [Path(subfolder, file).as_posix() for file in files]

    tokenizer_json, *settings = _FILE_NAMES.values()
    settings[settings.index(chat.FOLDER)] += f"/*{chat.SUFFIX}"
    folder = fetch(name, within(*settings), within(tokenizer_json, *_own_names()), options)
    return Files() if folder is None else _in_folder(folder / subfolder)

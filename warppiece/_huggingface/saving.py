"""Writing a folder that transformers, tokenizers and we all load with the same behaviour."""

import json
import warnings
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from warppiece._files import PathLike
from warppiece._formats import format_of
from warppiece._formats.description import Description
from warppiece._formats.tokenizer_json import write_template
from warppiece._staging import atomic_writer

from .attributes import UNLIMITED
from .chat import chat_template_files, chat_template_paths
from .loading.precedence import FORMAT_KEY, FORMAT_VERSION
from .loading.tokens import assign_ids
from .state import State

_CALLER = 4


def save(state: State, folder: PathLike, prefix: str | None) -> tuple[str, ...]:
    whole = _tokenizer_json(state)
    _warn_of_changes(state.description, whole["model"]["vocab"])
    files = {"tokenizer_config.json": _config(state.description), "tokenizer.json": whole}
    texts = {name: json.dumps(files[name], indent=2, ensure_ascii=False) + "\n" for name in files}
    paths = _write(texts | chat_template_files(state.description.chat_template), folder, prefix)
    for path in [] if prefix else chat_template_paths(Path(folder)):
        if str(path) not in paths:  # it would overrule the settings that were just written
            path.unlink()
    return paths


def save_vocabulary(
    description: Description, folder: PathLike, prefix: str | None
) -> tuple[str, ...]:
    vocabulary = description.vocabulary
    return _write(format_of(vocabulary).own_files(vocabulary), folder, prefix)


def _write(texts: dict[str, str], folder: PathLike, prefix: str | None) -> tuple[str, ...]:
    if Path(folder).exists() and not Path(folder).is_dir():
        raise NotADirectoryError(f"{folder} is a file, but a tokenizer is saved as a folder")
    paths = [Path(folder, f"{prefix}-{name}" if prefix else name) for name in texts]
    with ExitStack() as stack:  # no file takes its place until all are written
        for path, text in zip(paths, texts.values(), strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(atomic_writer(path))
            file.write(text.encode())
            file.flush()
    return tuple(map(str, paths))


def _warn_of_changes(description: Description, saved_pieces: dict[str, int]) -> None:
    """Loading adds every token that has a role, and numbers the added tokens afresh."""
    added = description.added_tokens
    special = {token.content for token in added if token.special}
    loose = [token for token in description.special_tokens.values() if token not in special]
    contents = {token.content for token in added}
    loose += [token for token in description.extra_special_tokens if token not in contents]
    if loose:
        warnings.warn(
            f"{loose[0]!r} is named as a special token but was not added as one, which it will be "
            "once loaded: add it with add_special_tokens",
            stacklevel=_CALLER,
        )
    if assign_ids(sorted(added, key=added.__getitem__), saved_pieces) != added:
        message = "the vocabulary's ids have gaps, so added tokens will get other ids once loaded"
        warnings.warn(message, stacklevel=_CALLER)


def _config(description: Description) -> dict[str, Any]:
    model, limit = format_of(description.vocabulary), description.model_max_length
    family = model.family_to_save(description)
    extras = description.extra_special_tokens
    return {
        FORMAT_KEY: FORMAT_VERSION,
        "tokenizer_class": family.class_name,
        **model.settings(description.vocabulary),
        "model_max_length": UNLIMITED if limit is None else limit,
        "padding_side": description.padding_side,
        "truncation_side": description.truncation_side,
        "model_input_names": description.model_input_names,
        "clean_up_tokenization_spaces": description.clean_up_tokenization_spaces,
        "split_special_tokens": description.split_special_tokens,
        **({"sanitize_control_tokens": True} if description.sanitize_control_tokens else {}),
        **dict.fromkeys(family.roles),  # a role that is left out would get the class's token
        **description.special_tokens,
        # transformers 4 fails on a list under the newer name, which 5 saves if it loaded one.
        **({"additional_special_tokens": extras} if extras else {}),
        # With this key, older files that are left in the folder are not read.
        "added_tokens_decoder": _added_tokens(description),
    }


def _added_tokens(description: Description) -> dict[int, dict[str, Any]]:
    ordered = sorted(description.added_tokens.items(), key=lambda item: item[1])
    return {id_: asdict(token) for token, id_ in ordered}


def _tokenizer_json(state: State) -> dict[str, Any]:
    description = state.description
    vocabulary = description.sought(split_special_tokens=False)
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": id_, **token} for id_, token in _added_tokens(description).items()],
        "post_processor": write_template(description.template, state.lexicon.names),
        "decoder": description.decoder,
        **format_of(vocabulary).sections(vocabulary),
    }

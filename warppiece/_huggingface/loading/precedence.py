"""Deciding between keywords, files and defaults, in the order in which Hugging Face does."""

import difflib
import gc
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from warppiece._files import PathLike
from warppiece._formats import all_formats, format_in, format_of, format_reading, tokenizer_json
from warppiece._formats.description import Description, Template
from warppiece._formats.fields import Fields, first_with, read_json, shown
from warppiece._formats.interface import GENERIC, Files, Format, Reader, Sources
from warppiece.reference.added_tokens import AddedToken

from ..chat import read_chat_template
from . import tokens
from .hub import HUB_KEYWORDS
from .locate import locate

_KEYWORDS = (
    *HUB_KEYWORDS,
    *tokens.ROLES,
    *tokens.EXTRA_KEYS,
    "chat_template",
    "clean_up_tokenization_spaces",
    "max_len",
    "model_input_names",
    "model_max_length",
    "padding_side",
    "split_special_tokens",
    "subfolder",
    "tokenizer_type",
    "truncation_side",
    "trust_remote_code",
    "use_fast",  # which has no effect in Hugging Face either
)
NO_LIMIT = 10**20  # Hugging Face writes "no limit" as a length past this
FORMAT_KEY, FORMAT_VERSION = "warppiece_format", 1  # in a tokenizer_config.json that we wrote
_NUMBERS = (int, float, np.integer, np.floating)


def load(name: PathLike, **keywords: Any) -> Description:
    """The tokenizer at a hub name, in a folder or a file, or of a library: "tiktoken:gpt2"."""
    library, colon, rest = os.fspath(name).partition(":")
    if isinstance(name, str) and colon and format_reading(library):
        return load_from(library, rest, rest, **keywords)
    _check_keywords(keywords, *all_formats())
    hub_options = {key: keywords.pop(key) for key in HUB_KEYWORDS if key in keywords}
    if isinstance(keywords.get("subfolder"), os.PathLike):
        keywords["subfolder"] = os.fspath(keywords["subfolder"])
    given = Fields(keywords, "from_pretrained()")
    files = locate(name, given.get("subfolder", str, ""), hub_options)
    with _collector_paused():
        sources = _read_sources(os.fspath(name), files, given)
        model = format_in(sources)
        _check_keywords(keywords, model)
        return _describe(sources, model.reader(sources))


def load_from(library: str, tokenizer: Any, name: str, /, **keywords: Any) -> Description:
    """Another library's `tokenizer`, which may be given by its name."""
    model = format_reading(library)
    assert model is not None
    _check_keywords(keywords, model)
    if fetching := [key for key in HUB_KEYWORDS if keywords.pop(key, None)]:
        raise ValueError(f"{fetching[0]} is for the Hugging Face hub, and not for {library}")
    sources = _read_sources(f"{library}:{name}", Files(), Fields(keywords, "from_pretrained()"))
    return _describe(sources, model.libraries[library](tokenizer, sources))


def load_live(json: Fields, settings: Fields, class_name: str, /, **stated: Any) -> Description:
    """A tokenizer in memory. Its `json` rules, and the fields that are `stated` are not read.

    Loading would add the tokens that have a role, which to give them one later does not.
    """
    config = Fields({"tokenizer_class": GENERIC.class_name}, json.source)
    files = Files(tokenizer_json=Path(json.source))  # for messages: it is never opened
    sources = Sources(json.source, files, settings, json, config, Fields({}, ""))
    model = format_in(sources)
    sources = replace(sources, json=model.simplify_live(json))
    added = {token: id_ for id_, token in tokens.read_listed(json).items()}
    with _collector_paused():
        described = _describe(sources, model.reader(sources))
        description = replace(described, added_tokens=added, **stated).with_tokens_sought()
        return replace(description, tokenizer_class=_class_like(description, class_name, sources))


def _class_like(description: Description, class_name: str, sources: Sources) -> str:
    """The class to be saved as. One imposes its own steps, which may have been changed since."""
    model = format_of(description.vocabulary)
    config = {"tokenizer_class": class_name, **model.settings(description.vocabulary)}
    config |= dict.fromkeys(tokens.ROLES) | description.special_tokens
    sources = replace(sources, config=Fields(config, sources.name))
    try:
        reader = model.reader(sources)
        if reader.family.obeys_file:
            return GENERIC.class_name
        imposed = _describe(sources, reader)
    except ValueError:  # a class that we do not know, or one that lacks a token that it needs
        return GENERIC.class_name
    steps = attrgetter("vocabulary", "added_tokens", "template", "decoder")
    return imposed.tokenizer_class if steps(imposed) == steps(description) else GENERIC.class_name


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Merges are up to a million small lists and tuples, which it would search again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _check_keywords(keywords: dict[str, Any], *formats: Format) -> None:
    known = [*_KEYWORDS, *(keyword for each in formats for keyword in each.keywords)]
    for keyword in keywords:
        if keyword not in known:
            close = difflib.get_close_matches(keyword, known, n=1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            if len(formats) == 1:
                hint = f" for {formats[0].json_type}"
            raise TypeError(f"from_pretrained() does not support the keyword {keyword!r}{hint}")


def _describe(sources: Sources, reader: Reader) -> Description:
    added, roles, extras = _read_tokens(sources, reader)
    vocabulary, ends = reader.vocabulary(roles), sources.ends()
    template = reader.template(roles, {token.content: id_ for token, id_ in added.items()})
    description = Description(
        vocabulary=vocabulary,
        added_tokens=added,
        special_tokens=roles,
        extra_special_tokens=extras,
        template=template or Template(),
        tokenizer_class=reader.family.class_name,
        model_max_length=_model_max_length(sources),
        padding_side=_side(sources, "padding_side"),
        truncation_side=_side(sources, "truncation_side"),
        model_input_names=_model_input_names(sources) or reader.family.model_input_names,
        clean_up_tokenization_spaces=sources.flag("clean_up_tokenization_spaces"),
        split_special_tokens=sources.flag("split_special_tokens"),
        decoder=reader.decoder(),
        name_or_path=sources.name,
        chat_template=read_chat_template(sources),
        sanitize_control_tokens=sources.flag("sanitize_control_tokens"),
        add_bos_token=ends.get("add_bos_token", False),
        add_eos_token=ends.get("add_eos_token", False),
    )
    if template is None:
        description = replace(description, template=description.template_of_ends())
    return description.with_tokens_sought()


def _read_sources(name: str, files: Files, keywords: Fields) -> Sources:
    json, config = read_json(files.tokenizer_json), read_json(files.tokenizer_config)
    if (version := config.get(FORMAT_KEY, int, FORMAT_VERSION)) > FORMAT_VERSION:
        raise ValueError(
            f"{config.source} was saved in format {shown(version)}, but this warppiece reads up to "
            f"format {FORMAT_VERSION}: upgrade it"
        )
    if keywords.get("trust_remote_code", bool, False) and config.values.get("auto_map"):
        raise ValueError(f"{config.source} names code of its own, which is never run")
    if (stated := json.values.get("version")) not in (None, *tokenizer_json.VERSIONS):
        warnings.warn(
            f"{json.source} has the unknown version '{shown(stated)}', and may be misread: this "
            f"warppiece knows {' and '.join(tokenizer_json.VERSIONS)}",
            stacklevel=4,
        )
    return Sources(name, files, keywords, json, config, read_json(files.model_config))


def _read_tokens(
    sources: Sources, reader: Reader
) -> tuple[dict[AddedToken, int], dict[str, str], tuple[str, ...]]:
    """Every added token with its id, the token in each role, and the other special ones."""
    files, keywords, json, config = sources.files, sources.keywords, sources.json, sources.config
    # added_tokens_decoder took over from three older places, which it then overrules.
    modern = "added_tokens_decoder" in config
    token_map = read_json(None if modern else files.special_tokens_map)
    listed = tokens.read_listed(json)
    defaults = dict(reader.default_roles(listed))
    if reader.family.obeys_file and (pad := json.section("padding").get("pad_token", str, None)):
        defaults["pad_token"] = AddedToken(pad, special=True)
    roles = tokens.read_roles(defaults, keywords, token_map, config)
    named = {token.content for token in roles.values()}
    extras = tokens.read_extras(keywords, config, token_map)
    if modern:
        saved = tokens.read_decoder(config)
    else:
        stated = tokens.read_extras(keywords, config)
        special = named | {token.content for token in stated}
        saved = tokens.read_legacy(read_json(files.added_tokens), special) | listed

    fixed = reader.fixed_ids
    found = [*(fixed or ()), *(token for _, token in sorted(saved.items()))]
    if reader.family.obeys_file:
        found = [*listed.values(), *found]
    else:
        found = [replace(t, special=True) if t.content in named else t for t in found]
    known = {token.content for token in found}
    found += [token for token in (*roles.values(), *extras) if token.content not in known]
    if reader.family.resets_special_tokens:
        found += [AddedToken(token.content, special=True) for token in (*roles.values(), *extras)]
    fixed_ids = None if fixed is None else {token.content: id_ for token, id_ in fixed.items()}
    return (
        tokens.assign_ids(found, reader.pieces, fixed_ids),
        {role: token.content for role, token in roles.items()},
        tuple(token.content for token in extras),
    )


def _side(sources: Sources, key: str) -> str:
    layer = first_with(
        key, sources.keywords, sources.config, tokenizer_json.read_defaults(sources.json)
    )
    side = layer.get(key, str, "right")
    if side not in ("left", "right"):
        raise layer.wrong(key, "'left' or 'right'")
    return side


def _model_max_length(sources: Sources) -> int | None:
    key = "model_max_length"
    if key not in sources.layer(key):
        key = "max_len"  # its old name
    layer = sources.layer(key)
    length = layer.values.get(key)
    if length is None:
        return None
    if isinstance(length, bool) or not isinstance(length, _NUMBERS) or not length >= 0:
        raise layer.wrong(key, "a number of tokens")
    return None if length > NO_LIMIT else int(length)


def _model_input_names(sources: Sources) -> tuple[str, ...]:
    names = sources.layer("model_input_names").sequence("model_input_names")
    return tuple(names.require(index, str) for index in names)

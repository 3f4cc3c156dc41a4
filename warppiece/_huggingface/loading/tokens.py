"""Added and special tokens: gathering them from the files, and giving them ids."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from warppiece._formats.fields import Fields, first_with, shown
from warppiece._formats.tokenizer_json import require_id
from warppiece.implementations.models.ids import MAX_ID
from warppiece.reference.added_tokens import AddedToken

ROLES = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))
EXTRA_KEYS = ("extra_special_tokens", "additional_special_tokens")

_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


def read_token(fields: Fields, key: str, special: bool = False) -> AddedToken:
    """A token given as a string, a JSON object, or an `AddedToken` of ours or Hugging Face's."""
    value = fields.values[key]
    if isinstance(value, str):
        return AddedToken(fields.require(key, str), special=special)
    if hasattr(value, "content"):
        attributes = {name: getattr(value, name, None) for name in ("content", *_FLAGS)}
        if special and not attributes["special"]:
            attributes["normalized"] = _normalized_if_special(value)
        fields = replace(fields, values={key: attributes})
    elif not isinstance(value, dict):
        raise fields.wrong(key, "a string or an AddedToken")
    entry = fields.section(key)
    return AddedToken(
        entry.require("content", str),
        single_word=entry.get("single_word", bool, False),
        lstrip=entry.get("lstrip", bool, False),
        rstrip=entry.get("rstrip", bool, False),
        normalized=entry.get("normalized", bool, None),
        special=entry.get("special", bool, False) or special,
    )


def _normalized_if_special(token: Any) -> bool | None:
    """`normalized` follows `special`, unless it was given when the token was made."""
    if isinstance(token, AddedToken):
        return token.normalized and vars(token)["_normalized_given"]
    token.special = True  # Hugging Face's object tells in no other way, and a copy forgets
    normalized = getattr(token, "normalized", None)
    token.special = False
    return normalized


def read_roles(defaults: Mapping[str, AddedToken], *layers: Fields) -> dict[str, AddedToken]:
    """The token in each role: the standard roles in their order, then a model's own."""
    roles = {}
    for role in ROLES:
        layer = first_with(role, *layers)
        value = layer.values.get(role)
        if role in defaults and role not in layer:
            roles[role] = defaults[role]
        elif role in defaults and isinstance(value, str) and value:
            roles[role] = replace(defaults[role], content=layer.require(role, str))
        elif value:
            roles[role] = read_token(layer, role, special=True)
    for layer in reversed(layers):
        for key, value in layer.values.items():
            if key == "extra_special_tokens" and isinstance(value, dict):
                named = layer.section(key)
                roles |= {role: read_token(named, role, special=True) for role in named}
            elif key.endswith("_token") and key not in ROLES and isinstance(value, str):
                roles[key] = read_token(layer, key, special=True)
    return roles


def read_extras(*layers: Fields) -> list[AddedToken]:
    """The special tokens that have no role."""
    for layer in layers:
        for key in EXTRA_KEYS:
            if layer.values.get(key) and not isinstance(layer.values[key], dict):
                items = layer.sequence(key)
                return [read_token(items, i, not _has_own_flags(items.values[i])) for i in items]
    return []


def _has_own_flags(token: object) -> bool:
    return "__type" in token if isinstance(token, dict) else not isinstance(token, str)


def read_decoder(config: Fields) -> dict[int, AddedToken]:
    """The `added_tokens_decoder` of tokenizer_config.json."""
    entries = config.section("added_tokens_decoder")
    if not all(key.isdecimal() and len(key) < 10 for key in entries):
        raise config.wrong("added_tokens_decoder", "an object whose keys are ids")
    return {int(key): read_token(entries, key) for key in entries}


def read_listed(tokenizer_json: Fields) -> dict[int, AddedToken]:
    """The `added_tokens` of tokenizer.json."""
    items = tokenizer_json.sequence("added_tokens")
    return {require_id(items.section(index), "id"): read_token(items, index) for index in items}


def read_legacy(file: Fields, special: Collection[str]) -> dict[int, AddedToken]:
    """An added_tokens.json, which holds only contents and ids."""
    contents = Fields({content: content for content in file}, file.source)
    return {require_id(file, key): read_token(contents, key, key in special) for key in file}


def assign_ids(
    tokens: Iterable[AddedToken], pieces: dict[str, int], fixed: Mapping[str, int] | None = None
) -> dict[AddedToken, int]:
    """Number tokens as Hugging Face does, which heeds the order of saved ids but not their values.

    A token that is a piece has the piece's id. A repeated token keeps its id and its last flags.
    New ids come after any that are `fixed`.
    """
    latest = {token.content: token for token in tokens if token.content}
    ids = {}
    next_id = len(pieces)
    if fixed is not None:
        pieces = {**pieces, **fixed}
        next_id = max(pieces.values()) + 1
    for content, token in latest.items():
        if content in pieces:
            ids[token] = pieces[content]
            continue
        if next_id > MAX_ID:
            raise ValueError(f"no id is left for '{shown(content)}': ids must not pass {MAX_ID:,}")
        ids[token] = next_id
        next_id += 1
    return ids

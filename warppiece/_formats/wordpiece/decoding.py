"""From tokens back to text."""

from collections.abc import Iterable, Mapping
from typing import Any

_CLOSERS = (".", "?", "!", ",")
_ENDINGS = ("'s", "'ve", "'re")
TIDY_TEXT = (
    *((f" {mark}", mark) for mark in _CLOSERS),
    (" ' ", "'"),
    *((f" {ending}", ending) for ending in ("n't", "'m", *_ENDINGS)),
)
# The decoder tidies each token alone, so a rule with two spaces needs an added token that has one.
_TIDY_TOKEN = (*TIDY_TEXT[: -len(_ENDINGS)], (" do not", " don't"), *TIDY_TEXT[-len(_ENDINGS) :])


def decode(tokens: list[str], decoder: Mapping[str, Any] | None, clean_up: bool) -> str:
    text = " ".join(tokens) if decoder is None else "".join(_parts(tokens, 1, decoder))
    return _tidy(text, TIDY_TEXT) if clean_up else text


def token_bytes(
    tokens: list[str], decoder: Mapping[str, Any] | None
) -> tuple[list[bytes], list[bytes]]:
    if decoder is None:
        first, later = tokens, [f" {token}" for token in tokens]
    else:
        first, later = _parts(tokens, len(tokens), decoder), _parts(tokens, 0, decoder)
    return list(map(str.encode, first)), list(map(str.encode, later))


def _parts(tokens: list[str], firsts: int, decoder: Mapping[str, Any]) -> list[str]:
    """Each token's text. The leading `firsts` of them are taken to open a row."""
    if decoder["type"] != "WordPiece":
        raise ValueError(
            f"tokenizer.json has a {decoder['type']} decoder, but only WordPiece is supported"
        )
    prefix = decoder["prefix"]
    parts = tokens[:firsts]
    parts += [t[len(prefix) :] if t.startswith(prefix) else " " + t for t in tokens[firsts:]]
    if decoder["cleanup"]:
        # Every rule has a mark or an inner space, and most tokens have neither.
        parts = [p if p.lstrip(" ").isalnum() else _tidy(p, _TIDY_TOKEN) for p in parts]
    return parts


def _tidy(text: str, rules: Iterable[tuple[str, str]]) -> str:
    for loose, tight in rules:
        text = text.replace(loose, tight)
    return text

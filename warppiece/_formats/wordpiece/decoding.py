"""From tokens back to text."""

from collections.abc import Iterable, Mapping
from typing import Any

_CLOSERS = (".", "?", "!", ",")
_ENDINGS = ("'s", "'ve", "'re")
_TIDY_TEXT = (
    *((f" {mark}", mark) for mark in _CLOSERS),
    (" ' ", "'"),
    *((f" {ending}", ending) for ending in ("n't", "'m", *_ENDINGS)),
)
# The decoder tidies each token alone, so a rule with two spaces needs an added token that has one.
_TIDY_TOKEN = (*_TIDY_TEXT[: -len(_ENDINGS)], (" do not", " don't"), *_TIDY_TEXT[-len(_ENDINGS) :])


def decode(tokens: list[str], decoder: Mapping[str, Any] | None, clean_up: bool) -> str:
    text = _join(tokens, decoder)
    return _tidy(text, _TIDY_TEXT) if clean_up else text


def _join(tokens: list[str], decoder: Mapping[str, Any] | None) -> str:
    if decoder is None:
        return " ".join(tokens)
    if decoder["type"] != "WordPiece":
        raise ValueError(
            f"tokenizer.json has a {decoder['type']} decoder, but only WordPiece is supported"
        )
    prefix = decoder["prefix"]
    parts = tokens[:1]
    parts += [t[len(prefix) :] if t.startswith(prefix) else " " + t for t in tokens[1:]]
    if decoder["cleanup"]:
        # Every rule has a mark or an inner space, and most tokens have neither.
        parts = [p if p.lstrip(" ").isalnum() else _tidy(p, _TIDY_TOKEN) for p in parts]
    return "".join(parts)


def _tidy(text: str, rules: Iterable[tuple[str, str]]) -> str:
    for loose, tight in rules:
        text = text.replace(loose, tight)
    return text

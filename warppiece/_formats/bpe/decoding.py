"""From tokens back to text."""

from collections.abc import Mapping
from typing import Any

from warppiece.reference.bpe.alphabet import unspell

BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True}
"""The decoder. Its settings have no effect, but `tokenizers` wants them."""


def decode(tokens: list[str], decoder: Mapping[str, Any] | None, clean_up: bool) -> str:
    """As in Hugging Face, spaces are never cleaned up: they are the text's own."""
    if decoder is None:
        return " ".join(tokens)
    _require_byte_level(decoder)
    data = unspell("".join(tokens))
    if data is None:
        data = b"".join(map(_bytes_of, tokens))
    return data.decode(errors="replace")


def token_bytes(
    tokens: list[str], decoder: Mapping[str, Any] | None
) -> tuple[list[bytes], list[bytes]]:
    if decoder is None:
        return [token.encode() for token in tokens], [f" {token}".encode() for token in tokens]
    _require_byte_level(decoder)
    anywhere = list(map(_bytes_of, tokens))
    return anywhere, anywhere


def _bytes_of(token: str) -> bytes:
    """An added token may not be spelled in the alphabet."""
    return unspell(token) or token.encode()


def _require_byte_level(decoder: Mapping[str, Any]) -> None:
    if decoder["type"] != "ByteLevel":
        raise ValueError(
            f"tokenizer.json has a {decoder['type']} decoder, but only ByteLevel is supported"
        )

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
    if decoder["type"] != "ByteLevel":
        raise ValueError(
            f"tokenizer.json has a {decoder['type']} decoder, but only ByteLevel is supported"
        )
    data = unspell("".join(tokens))
    if data is None:  # an added token is not spelled in the alphabet
        data = b"".join(unspell(token) or token.encode() for token in tokens)
    return data.decode(errors="replace")

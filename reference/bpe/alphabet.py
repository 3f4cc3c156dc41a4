"""The 256 characters in which a byte-level vocabulary spells bytes, so that all are printable."""

_AS_THEMSELVES = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_MOVED = [byte for byte in range(0x100) if byte not in _AS_THEMSELVES]

ALPHABET = "".join(
    chr(0x100 + _MOVED.index(byte) if byte in _MOVED else byte) for byte in range(0x100)
)
"""Each byte's character."""

_NO_BYTE = "\uffff"
_TO_LATIN_1 = dict.fromkeys(_MOVED, _NO_BYTE) | {ord(c): chr(b) for b, c in enumerate(ALPHABET)}


def spell(data: bytes) -> str:
    return data.decode("latin-1").translate(ALPHABET)


def unspell(piece: str) -> bytes | None:
    """None if it has a character that stands for no byte."""
    try:
        return piece.translate(_TO_LATIN_1).encode("latin-1")
    except UnicodeEncodeError:
        return None

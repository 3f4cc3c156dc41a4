"""The vocab.txt format: a piece a line, whose id is the line's number from 0."""

import codecs
from pathlib import Path

from warppiece._files import PathLike, read_text
from warppiece.implementations.models.ids import MAX_ID

from ..fields import shown
from .hash_file import is_hash_file

# What Hugging Face trims. `str.rstrip()` would take U+001C to U+001F as well.
_WHITESPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def read_vocab_txt(path: Path) -> dict[str, int]:
    text = read_text(path)
    if is_hash_file(text):
        raise ValueError(
            f"{path} is a cuDF hash file, which only warppiece.SubwordTokenizer and "
            "subword_tokenize take: give the vocab.txt that it was made from, or the model's name"
        )
    return parse_vocab_txt(text, path)


def has_utf8_mark(path: Path) -> bool:
    if not path.is_file():  # a pipe cannot be read again
        return False
    with path.open("rb") as file:
        return file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8


def parse_vocab_txt(text: str, path: PathLike) -> dict[str, int]:
    if not text.strip():
        raise ValueError(f"{path} is empty")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(
            f"{path}, line {line}: a NUL byte; the file is damaged, is not text, or is UTF-16 "
            "with no byte-order mark"
        )
    text = text.removesuffix("\n")
    if "\n" not in text and "\r" in text.rstrip():
        raise ValueError(f"{path}, line 1: lines end in CR alone; save the file with LF or CRLF")
    if text.count("\n") > MAX_ID:
        raise ValueError(f"{path}, line {MAX_ID + 2}: ids must not pass {MAX_ID:,}")
    return {line.rstrip(_WHITESPACE): index for index, line in enumerate(text.split("\n"))}


def format_vocab_txt(pieces: dict[str, int]) -> str:
    lines: list[str] = []
    for piece in sorted(pieces, key=pieces.__getitem__):
        if pieces[piece] < len(lines) or "\n" in piece or piece != piece.rstrip(_WHITESPACE):
            raise ValueError(
                f"a vocab.txt cannot hold the piece '{shown(piece)}', which shares its id, has a "
                "line break or ends in a space: use save_pretrained"
            )
        # A repeated line takes its last id, so repeats fill a gap in the ids.
        lines += [piece] * (pieces[piece] + 1 - len(lines))
    return "\n".join(lines) + "\n"


def is_cased(pieces: dict[str, int]) -> bool:
    """Whether capitalised words are a real share of the pieces, as in cased BERT."""
    return sum(map(str.istitle, pieces)) > max(100, len(pieces) // 20)

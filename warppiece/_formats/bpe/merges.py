"""Lists of merges, in a tokenizer.json or a merges.txt, and the checks of their pieces."""

import reprlib
from collections.abc import Callable
from itertools import chain, repeat
from pathlib import Path
from typing import Any, TypeAlias

from warppiece._files import read_text
from warppiece.reference.bpe.alphabet import ALPHABET

from ..fields import Fields, shown

Merges: TypeAlias = tuple[tuple[str, str], ...]

FILE_NAMES = VOCAB_JSON, MERGES_TXT = "vocab.json", "merges.txt"

_HEADER = "#version"
_BLANKS = " \t\r"
_IN_UTF_8 = (*range(0xC0), *range(0xC2, 0xF5))


def missing_bytes(pieces: dict[str, int]) -> list[int]:
    """Those that a text can hold, and that have no token."""
    return [byte for byte in _IN_UTF_8 if ALPHABET[byte] not in pieces]


def refuse_shared_ids(pieces: dict[str, int], source: str) -> None:
    """Merges go by id, so one piece would merge as the other."""
    if len(set(pieces.values())) == len(pieces):
        return
    owners: dict[int, str] = {}
    for piece, id_ in pieces.items():
        if (owner := owners.setdefault(id_, piece)) != piece:
            raise ValueError(
                f"{source}: the pieces '{shown(owner)}' and '{shown(piece)}' share the id {id_}"
            )


def read_listed_merges(model: Fields, pieces: dict[str, int]) -> Merges:
    entries = model.require("merges", list)
    return _parse(entries, pieces, lambda index: f"{model.source}, merge {index + 1}")


def read_merges_txt(path: Path, pieces: dict[str, int]) -> Merges:
    text = read_text(path).rstrip(f"{_BLANKS}\n")
    if not text:
        raise ValueError(f"{path} is empty")
    if "\r" in text and "\n" not in text:
        raise ValueError(f"{path}, line 1: lines end in CR alone; save the file with LF or CRLF")
    lines = [line.rstrip(_BLANKS) for line in text.split("\n")]
    return _parse(lines, pieces, lambda index: f"{path}, line {index + 1}")


def as_lines(merges: Merges) -> list[str] | None:
    """Each as "a b", or None if one could not be read back so."""
    lines = list(map(" ".join, merges))
    text = "\n".join(["", *lines])
    is_plain = text.count(" ") == text.count("\n") == len(lines) and "\r" not in text
    return lines if is_plain and f"\n{_HEADER}" not in text else None


def format_merges_txt(merges: Merges) -> str:
    if (lines := as_lines(merges)) is None:
        raise ValueError(
            f"a merges.txt cannot hold a merge that has whitespace or begins with {_HEADER}: use "
            "save_pretrained"
        )
    return "\n".join([f"{_HEADER}: 0.2", *lines]) + "\n"


def merges_from_ranks(pieces: dict[str, int]) -> Merges:
    """Every way to make each piece from two, since ranks allow any of them."""
    merges: list[tuple[str, str]] = []
    for piece in sorted(pieces, key=pieces.__getitem__):
        cuts = (i for i in range(1, len(piece)) if piece[:i] in pieces and piece[i:] in pieces)
        merges += sorted(((piece[:i], piece[i:]) for i in cuts), key=lambda pair: pieces[pair[0]])
    return tuple(merges)


def _parse(entries: list[Any], pieces: dict[str, int], place: Callable[[int], str]) -> Merges:
    """An entry is "a b" or ["a", "b"]. They are looked at one by one only to find a fault."""
    kinds, is_piece = set(map(type, entries)), pieces.__contains__
    pairs: Any = entries
    if kinds == {str}:
        pairs = map(str.split, (e for e in entries if not e.startswith(_HEADER)), repeat(" "))
    if kinds in ({str}, {list}):
        merges = tuple(map(tuple, pairs))
        try:
            if (
                set(map(len, merges)) <= {2}
                and all(map(is_piece, map("".join, merges)))
                and all(map(is_piece, set(chain.from_iterable(merges))))
            ):
                return merges
        except TypeError:  # a part is not a string
            pass
    return tuple(
        _checked(entry, pieces, place(index))
        for index, entry in enumerate(entries)
        if not (isinstance(entry, str) and entry.startswith(_HEADER))
    )


def _checked(entry: Any, pieces: dict[str, int], place: str) -> tuple[str, str]:
    match entry.split(" ") if isinstance(entry, str) else entry:
        case [str(left), str(right)]:
            for piece in (left, right, left + right):
                if piece not in pieces:
                    raise ValueError(
                        f"{place}: '{shown(left)}' cannot be merged with '{shown(right)}', since "
                        f"'{shown(piece)}' is not in the vocabulary"
                    )
            return left, right
    form = "two pieces with a space between them" if isinstance(entry, str) else "two pieces"
    raise ValueError(f"{place}: a merge must be {form}, not {reprlib.repr(entry)}")

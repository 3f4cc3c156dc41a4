"""tiktoken's encodings. It is imported only to fetch one by name."""

import base64
import re
from collections.abc import Mapping
from typing import Any

from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.bpe.alphabet import spell
from warppiece.reference.bpe.splitter import Splitter
from warppiece.reference.bpe.vocabulary import BpeVocabulary

from ..fields import Fields, shown
from ..interface import GENERIC, Sources, special_roles
from ..tokenizer_json import checked_pieces, require_id
from .decoding import BYTE_LEVEL
from .families import END_OF_TEXT
from .merges import missing_bytes, refuse_shared_ids
from .steps import known_pattern

_PARTS = ("pat_str", "mergeable_ranks", "special_tokens")


class TiktokenReader:
    family = GENERIC

    def __init__(self, encoding: Any, sources: Sources) -> None:
        """`encoding` is a `tiktoken.Encoding`, or the name of one."""
        name = sources.name
        for key in ("tokenizer_type", "add_prefix_space", "trim_offsets", "subfolder"):
            if sources.keywords.values.get(key):
                raise ValueError(f"{key} does not apply to {name}")
        pattern, ranks, special = _fetch(encoding) if isinstance(encoding, str) else _of(encoding)
        self._splitter = Splitter(known_pattern(pattern, name))
        self.pieces = checked_pieces(
            Fields(dict(zip(map(spell, ranks), ranks.values(), strict=True)), name)
        )
        refuse_shared_ids(self.pieces, name)
        if missing := missing_bytes(self.pieces):
            raise ValueError(f"{name} is damaged: the byte {missing[0]:02X} has no rank")
        ids = Fields(special, name)
        self.fixed_ids: Mapping[AddedToken, int] | None = {
            AddedToken(content, special=True): require_id(ids, content)
            for content in ids
            if content
        }

    def default_roles(self, listed: Mapping[int, AddedToken]) -> Mapping[str, AddedToken]:
        roles = special_roles(eos=END_OF_TEXT)
        return {role: token for role, token in roles.items() if token in (self.fixed_ids or ())}

    def vocabulary(self, roles: Mapping[str, str]) -> BpeVocabulary:
        return BpeVocabulary(self.pieces, None, self._splitter, ignore_merges=True)

    def template(self, roles: Mapping[str, str], ids: Mapping[str, int]) -> None:
        return None

    def decoder(self) -> dict[str, Any]:
        return BYTE_LEVEL


def _of(encoding: Any) -> list[Any]:
    """tiktoken's own guide to extending an encoding reads these attributes."""
    return [getattr(encoding, f"_{part}") for part in _PARTS]


def _fetch(name: str) -> list[Any]:
    try:
        from tiktoken import registry
    except ImportError as error:
        raise ImportError(
            f"tiktoken:{name} needs tiktoken: install the `tiktoken` extra"
        ) from error
    if name in registry.ENCODINGS:
        return _of(registry.ENCODINGS[name])
    if name not in (names := registry.list_encoding_names()):
        raise ValueError(f"tiktoken has no encoding '{shown(name)}': use one of {', '.join(names)}")
    try:
        # `get_encoding` would go on to build an encoder, which is slow and panics on a shared rank.
        parts = (registry.ENCODING_CONSTRUCTORS or {})[name]()
    except (OSError, ValueError) as error:
        if damaged := re.fullmatch(r"Error parsing line b(['\"]).*\1 in (.+)", str(error)):
            _name_the_damage(damaged[2])
        kind = OSError if isinstance(error, OSError) else ValueError
        raise kind(f"tiktoken could not load {name}: {' '.join(str(error).split())}") from error
    return [parts[part] for part in _PARTS]


def _name_the_damage(path: str) -> None:
    """tiktoken gives neither the number of the line nor what is wrong with it."""
    from tiktoken.load import read_file_cached

    for number, line in enumerate(read_file_cached(path).splitlines(), start=1):
        if line and (fault := _fault(line.split())):
            raise ValueError(f"{path}, line {number}: {fault}") from None


def _fault(fields: list[bytes]) -> str | None:
    if len(fields) != 2:
        return f"a token and its rank are expected, but the line has {len(fields)} field(s)"
    token, rank = (shown(field.decode(errors="replace")) for field in fields)
    try:
        base64.b64decode(fields[0])
    except ValueError:
        return f"the token '{token}' is not base64"
    return None if fields[1].isdigit() else f"the rank '{rank}' is not a number"

"""What a model supplies above the backends: reading, writing, decoding and a fingerprint."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from warppiece.implementations.arrays import Array
from warppiece.implementations.packing.origins import Found
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.model import Model

from .description import Description, Template
from .fields import Fields, first_with

CALLER = 5
"""The stack level, from a method of a reader, of whoever called `from_pretrained`."""
END_KEYS = ("add_bos_token", "add_eos_token")
WITHOUT_TYPES = ("input_ids", "attention_mask")


@dataclass(frozen=True)
class Files:
    """The files that were found. At least one of the first two was."""

    tokenizer_json: Path | None = None
    own: Mapping[str, Path] = field(default_factory=dict)
    """Those that hold a vocabulary without tokenizer.json, by their usual names."""
    tokenizer_config: Path | None = None
    special_tokens_map: Path | None = None
    added_tokens: Path | None = None
    model_config: Path | None = None
    chat_template: Path | None = None
    more_chat_templates: Path | None = None
    """A folder."""


@dataclass(frozen=True)
class Sources:
    """The keywords and the parsed files of one tokenizer. A file that is missing has no fields."""

    name: str
    files: Files
    keywords: Fields
    json: Fields
    config: Fields
    model_config: Fields

    def layer(self, key: str) -> Fields:
        """Where a setting is read from."""
        return first_with(key, self.keywords, self.config)

    def flag(self, key: str, default: bool = False) -> bool:
        return self.layer(key).get(key, bool, default)

    def ends(self) -> dict[str, bool]:
        """Those of `END_KEYS` that are given. Beside a tokenizer.json, only keywords count."""
        layers = [self.keywords] if self.files.tokenizer_json else [self.config, self.keywords]
        return {k: each.get(k, bool, False) for each in layers for k in END_KEYS if k in each}


@dataclass(frozen=True)
class Family:
    """What a tokenizer class supplies where the files are silent."""

    class_name: str
    roles: Mapping[str, AddedToken]
    model_input_names: tuple[str, ...]
    template: Callable[[int, int], Template] | None
    """From the ids of `cls_token` and `sep_token`. None obeys tokenizer.json."""
    obeys_file: bool = False
    """Whether all of tokenizer.json counts, and not just its pieces and added tokens."""
    resets_special_tokens: bool = False
    """Whether the tokens that are named as special lose the flags that the files give them."""


GENERIC = Family("PreTrainedTokenizerFast", {}, WITHOUT_TYPES, None, obeys_file=True)


def special_roles(**contents: str) -> dict[str, AddedToken]:
    return {f"{role}_token": AddedToken(text, special=True) for role, text in contents.items()}


def required_role(roles: Mapping[str, str], role: str, source: object) -> str:
    if not roles.get(role):
        raise ValueError(f"{source}: this tokenizer needs its {role} set")
    return roles[role]


class Reader(Protocol):
    """Making one reads the pieces, and refuses whatever the model cannot run."""

    pieces: dict[str, int]
    family: Family
    fixed_ids: Mapping[AddedToken, int] | None
    """Added tokens that keep their ids. With None, they are numbered as in Hugging Face."""

    def default_roles(self, listed: Mapping[int, AddedToken]) -> Mapping[str, AddedToken]:
        """Given the added tokens of tokenizer.json."""

    def vocabulary(self, roles: Mapping[str, str]) -> Model:
        """With no added tokens."""

    def template(self, roles: Mapping[str, str], ids: Mapping[str, int]) -> Template | None:
        """None leaves it to `add_bos_token` and `add_eos_token`."""

    def decoder(self) -> dict[str, Any] | None: ...


@dataclass(frozen=True, kw_only=True)
class Format:
    """Each function takes the model's own vocabulary or tables."""

    json_type: str
    """As tokenizer.json names the model."""
    file_names: tuple[str, ...]
    """Of the files that together hold the vocabulary without tokenizer.json."""
    keywords: tuple[str, ...]
    """Those of `from_pretrained` that not every model takes."""
    reader: Callable[[Sources], Reader]
    libraries: Mapping[str, Callable[[Any, Sources], Reader]] = field(default_factory=dict)
    """By a library's name: the reader of one of its tokenizers, given that or its name."""
    simplify_live: Callable[[Fields], Fields] = lambda file: file
    """Respells, as `reader` knows them, the steps that libraries add to a loaded tokenizer."""
    family_of_type: Callable[[Fields], Family]
    """The one that the keyword `tokenizer_type` names."""
    family_to_save: Callable[[Description], Family]
    settings: Callable[[Any], dict[str, Any]]
    """Its entries in tokenizer_config.json."""
    sections: Callable[[Any], dict[str, Any]]
    """Its `normalizer`, `pre_tokenizer` and `model` in tokenizer.json."""
    own_files: Callable[[Any], dict[str, str]]
    """The text of each file that holds the vocabulary without tokenizer.json."""
    to_plain: Callable[[Any], dict[str, Any]]
    """For a pickle, as JSON's types: all but the pieces and the added tokens."""
    from_plain: Callable[[dict[str, int], dict[str, Any]], Model]
    fingerprint: Callable[[Any], tuple[Any, ...]]
    """What decides the ids besides the pieces and the added tokens. It must never change."""
    ignores_line_ends: Callable[[Any], bool]
    """Whether a row has the same ids with its line's end as without."""
    decode: Callable[[list[str], Mapping[str, Any] | None, bool], str]
    """Given tokens, the decoder, and whether to clean up spaces."""
    token_bytes: Callable[[list[str], Mapping[str, Any] | None], tuple[list[bytes], list[bytes]]]
    """Given tokens and the decoder: what `decode` makes of each, first in a row and later in it."""
    clean_up_rules: tuple[tuple[str, str], ...] = ()
    """What `decode` replaces in a whole text to clean it up, in turn, and with what."""
    adjust_offsets: Callable[[Array, Any, Found, Template], Array | None]
    """In place, for the whitespace that added tokens take, and for trimming if that is on.

    It returns the offsets that tokens have when they are first in a window, if those are others.
    """
    adjust_words: Callable[[Array, Any, Found], None] | None = None
    """In place, for words that have an id but no token."""

    def is_among(self, file_names: Collection[str]) -> bool:
        return all(name in file_names for name in self.file_names)

"""Reading a byte-level BPE vocabulary and its rules, and refusing other kinds of BPE."""

import warnings
from collections.abc import Mapping
from typing import Any

from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.bpe import patterns
from warppiece.reference.bpe.splitter import Splitter
from warppiece.reference.bpe.vocabulary import BpeVocabulary

from ..description import Template
from ..fields import Fields, read_json, shown
from ..interface import CALLER, GENERIC, Sources, required_role
from ..tokenizer_json import checked_pieces, read_pieces, read_template
from . import merges
from .decoding import BYTE_LEVEL
from .families import NEOX, QWEN, ROBERTA, choose_family
from .steps import SENTENCEPIECE, read_nfc, read_splitter


class BpeReader:
    fixed_ids: Mapping[AddedToken, int] | None = None

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        files, json = sources.files, sources.json
        if files.tokenizer_json:
            if not sources.keywords.values.get("tokenizer_type"):
                _read_rules(json)  # a class would overrule them, but the model was made with them
            self.pieces = read_pieces(json)
            merges.refuse_shared_ids(self.pieces, json.source)
            self._merges = merges.read_listed_merges(json.section("model"), self.pieces)
        else:
            entries = read_json(files.own[merges.VOCAB_JSON])
            self.pieces = checked_pieces(entries)
            merges.refuse_shared_ids(self.pieces, entries.source)
            self._merges = merges.read_merges_txt(files.own[merges.MERGES_TXT], self.pieces)
        self.family = choose_family(sources, self.pieces)

    def default_roles(self, listed: Mapping[int, AddedToken]) -> Mapping[str, AddedToken]:
        return self.family.roles

    def vocabulary(self, roles: Mapping[str, str]) -> BpeVocabulary:
        if not self.family.obeys_file:
            pattern = patterns.QWEN if self.family is QWEN else None
            splitter = Splitter(pattern, add_prefix_space=self._sources.flag("add_prefix_space"))
            return BpeVocabulary(self.pieces, self._merges, splitter, self.family in (QWEN, NEOX))

        json = self._sources.json
        model, (splitter, nfc) = json.section("model"), _read_rules(json)
        unknown = model.get("unk_token", str, None)
        if unknown is not None and (missing := merges.missing_bytes(self.pieces)):
            raise ValueError(
                f"{json.source} has the unk_token '{shown(unknown)}' and no token for "
                f"{len(missing)} byte(s), such as {missing[0]:02X}: that is not supported"
            )
        has_prefix = splitter.add_prefix_space
        if self._sources.keywords.get("add_prefix_space", bool, has_prefix) != has_prefix:
            warnings.warn(
                f"ignoring add_prefix_space: with {GENERIC.class_name}, tokenizer.json decides",
                stacklevel=CALLER,
            )
        whole_words = model.get("ignore_merges", bool, False)
        return BpeVocabulary(self.pieces, self._merges, splitter, nfc, whole_words)

    def template(self, roles: Mapping[str, str], ids: Mapping[str, int]) -> Template | None:
        sources = self._sources
        if self.family is ROBERTA:
            first, last = (
                required_role(roles, r, sources.name) for r in ("cls_token", "sep_token")
            )
            template = Template.roberta(ids[first], ids[last], sources.flag("trim_offsets", True))
            return template.keeping_first_space(sources.flag("add_prefix_space"))
        if sources.ends() or self.family is NEOX:
            return None
        return read_template(sources.json, is_byte_level=True)

    def decoder(self) -> dict[str, Any] | None:
        """One that is not ByteLevel is kept for saving, and is refused only when it is used."""
        if not self.family.obeys_file:
            return BYTE_LEVEL
        decoder = self._sources.json.section("decoder")
        if not decoder.values:
            return None
        return BYTE_LEVEL if decoder.require("type", str) == "ByteLevel" else dict(decoder.values)


def _read_rules(file: Fields) -> tuple[Splitter, bool]:
    """The split, and whether text is put in NFC."""
    model = file.section("model")
    if model.get("byte_fallback", bool, False):
        raise ValueError(f"{file.source}: its model has byte_fallback: {SENTENCEPIECE}")
    for key in ("dropout", "continuing_subword_prefix", "end_of_word_suffix"):
        if value := model.values.get(key):
            raise ValueError(
                f"{file.source}: its model has the {key} '{shown(value)}', which is not supported"
            )
    if file.section("piece_normalizer").values:
        raise ValueError(f"{file.source} has a piece_normalizer, which is not supported")
    return read_splitter(file), read_nfc(file)

"""Reading a WordPiece vocabulary and BERT's text rules, and refusing other rules."""

import warnings
from collections.abc import Mapping
from typing import Any

from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.wordpiece.normalizer import TextRules
from warppiece.reference.wordpiece.vocabulary import Vocabulary

from ..description import Template
from ..fields import Fields, first_with, shown
from ..interface import CALLER, GENERIC, Sources, required_role
from ..tokenizer_json import read_pieces, read_template
from .families import BERT, BERT_DECODER, UNNAMED, choose_family
from .vocab_txt import has_utf8_mark, is_cased, read_vocab_txt

VOCAB_TXT = "vocab.txt"
RULE_KEYS = ("do_lower_case", "strip_accents", "tokenize_chinese_chars")

_NO_WORD_LIMIT = 2**31 - 1


class WordPieceReader:
    fixed_ids: Mapping[AddedToken, int] | None = None

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        files, keywords, json = sources.files, sources.keywords, sources.json
        self._file = files.tokenizer_json or files.own[VOCAB_TXT]
        if files.tokenizer_json:
            self.pieces = read_pieces(json)
        has_json = bool(files.tokenizer_json)
        self.family = choose_family(keywords, sources.config, sources.model_config, has_json)
        if files.tokenizer_json and not keywords.values.get("tokenizer_type"):
            _check_text_steps(json)
        if not has_json:
            self.pieces = read_vocab_txt(self._file)
            if has_utf8_mark(self._file):
                warnings.warn(
                    f"{self._file} begins with a byte-order mark, which is dropped here. Hugging "
                    "Face takes it for part of the first token, "
                    f"'{shown(next(iter(self.pieces)))}', and so may give that token and added "
                    "tokens other ids: save the file without the mark",
                    stacklevel=CALLER - 1,
                )

    def default_roles(self, listed: Mapping[int, AddedToken]) -> Mapping[str, AddedToken]:
        if self.family is not UNNAMED:
            return self.family.roles
        contents = {token.content for token in listed.values()}
        return {role: token for role, token in BERT.roles.items() if token.content in contents}

    def vocabulary(self, roles: Mapping[str, str]) -> Vocabulary:
        ruling = self._sources.json if self.family.obeys_file else Fields({}, "")
        model = ruling.section("model")
        unknown = model.get("unk_token", str, None) or self._role(roles, "unk_token")
        if unknown not in self.pieces:
            raise ValueError(
                f"{self._file} is damaged or is not a WordPiece vocabulary: it lacks the unknown "
                f"token '{shown(unknown)}', and begins with '{shown(next(iter(self.pieces)))}'"
            )
        return Vocabulary(
            self.pieces,
            self.pieces[unknown],
            self._rules(),
            continuation_prefix=model.get("continuing_subword_prefix", str, "##"),
            max_word_chars=_read_word_limit(ruling),
        )

    def template(self, roles: Mapping[str, str], ids: Mapping[str, int]) -> Template:
        if self.family.template is None:
            return read_template(self._sources.json)
        return self.family.template(
            ids[self._role(roles, "cls_token")], ids[self._role(roles, "sep_token")]
        )

    def decoder(self) -> dict[str, Any] | None:
        return _read_decoder(self._sources.json) if self.family.obeys_file else BERT_DECODER

    def _role(self, roles: Mapping[str, str], role: str) -> str:
        return required_role(roles, role, self._file)

    def _rules(self) -> TextRules:
        keywords, json, config = self._sources.keywords, self._sources.json, self._sources.config
        if self.family.obeys_file:
            normalizer = _read_normalizer(json)
            clean_text = normalizer.require("clean_text", bool)
            if self.family is UNNAMED:
                return _read_rules(clean_text, keywords, config, normalizer)
            rules = _read_rules(clean_text, normalizer)
            if rules != _read_rules(clean_text, keywords, normalizer):
                ignored = ", ".join(key for key in RULE_KEYS if key in keywords)
                message = f"ignoring {ignored}: with {GENERIC.class_name}, tokenizer.json decides"
                warnings.warn(message, stacklevel=CALLER + 1)
            return rules
        stated = self._sources.layer("do_lower_case").values.get("do_lower_case") is not None
        if not stated and is_cased(self.pieces):
            warnings.warn(
                f"{self._file} has capital letters, but text will be lower-cased, as "
                "no tokenizer_config.json says otherwise: set do_lower_case (to the command, "
                "--no-lower-case or --do-lower-case)",
                stacklevel=CALLER + 1,
            )
        return _read_rules(True, keywords, config)


def _read_rules(clean_text: bool, *layers: Fields) -> TextRules:
    lowercase, strip_accents, chinese = (
        first_with(key, *layers).get(key, bool, None) for key in RULE_KEYS
    )
    lowercase = lowercase is not False
    return TextRules(
        clean_text=clean_text,
        tokenize_chinese_chars=chinese is not False,
        strip_accents=lowercase if strip_accents is None else strip_accents,
        lowercase=lowercase,
    )


def _check_text_steps(file: Fields) -> None:
    """Refuse a file that prepares text otherwise than BERT. It may have no normaliser."""
    for step, allowed in (
        ("normalizer", ("BertNormalizer", None)),
        ("pre_tokenizer", ("BertPreTokenizer",)),
    ):
        section = file.section(step)
        kind = section.require("type", str) if section.values else None
        if kind not in allowed:
            raise ValueError(
                f"{file.source}: its {step} is {shown(kind or 'absent')}, but only {allowed[0]} is "
                "supported"
            )
    if file.section("piece_normalizer").values:
        raise ValueError(f"{file.source} has a piece_normalizer, which is not supported")


def _read_word_limit(file: Fields) -> int:
    """The most characters that a word may have. Version 2.0 spells "no limit" as null."""
    model, key = file.section("model"), "max_input_chars_per_word"
    unstated = _NO_WORD_LIMIT if file.values.get("version") == "2.0" else Vocabulary.max_word_chars
    limit = model.get(key, int, unstated)
    if limit < 0:
        raise model.wrong(key, "0 or more")
    return limit


def _read_normalizer(file: Fields) -> Fields:
    """The file's normaliser, under the names of tokenizer_config.json."""
    normalizer = file.section("normalizer")
    present = bool(normalizer.values)
    switches = {
        "clean_text": normalizer.get("clean_text", bool, present),
        "tokenize_chinese_chars": normalizer.get("handle_chinese_chars", bool, present),
        "strip_accents": normalizer.get("strip_accents", bool, None),
        "do_lower_case": normalizer.get("lowercase", bool, present),
    }
    return Fields(switches, file.source)


def _read_decoder(file: Fields) -> dict[str, Any] | None:
    """One that is not WordPiece's is kept for saving, and is refused only when it is used."""
    decoder = file.section("decoder")
    if not decoder.values:
        return None
    if decoder.require("type", str) != "WordPiece":
        return dict(decoder.values)
    prefix, cleanup = decoder.get("prefix", str, "##"), decoder.get("cleanup", bool, True)
    return {"type": "WordPiece", "prefix": prefix, "cleanup": cleanup}

"""Deciding between keywords, files and defaults, in the order in which Hugging Face does."""

import difflib
import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from warppiece._files import PathLike
from warppiece._loading import tokenizer_json, tokens
from warppiece._loading.description import Description, Template
from warppiece._loading.families import BERT, BERT_DECODER, GENERIC, UNNAMED, Family, choose_family
from warppiece._loading.fields import Fields, first_with, read_json, shown
from warppiece._loading.hub import HUB_KEYWORDS
from warppiece._loading.locate import Files, locate
from warppiece._loading.vocab_txt import has_utf8_mark, is_cased, read_vocab_txt
from warppiece.reference.vocabulary import AddedToken, TextRules, Vocabulary

_RULE_KEYS = ("do_lower_case", "strip_accents", "tokenize_chinese_chars")
_KEYWORDS = (
    *HUB_KEYWORDS,
    *_RULE_KEYS,
    *tokens.ROLES,
    *tokens.EXTRA_KEYS,
    "clean_up_tokenization_spaces",
    "max_len",
    "model_input_names",
    "model_max_length",
    "padding_side",
    "split_special_tokens",
    "subfolder",
    "tokenizer_type",
    "truncation_side",
    "trust_remote_code",
    # These three have no effect in Hugging Face's tokenizer either.
    "do_basic_tokenize",
    "never_split",
    "use_fast",
)
NO_LIMIT = 10**20  # Hugging Face writes "no limit" as a length past this
FORMAT_KEY, FORMAT_VERSION = "warppiece_format", 1  # in a tokenizer_config.json that we wrote
_NUMBERS = (int, float, np.integer, np.floating)
_CALLER = 5  # the stack level, from a method of `_Sources`, of whoever called `from_pretrained`


def load(name: PathLike, **keywords: Any) -> Description:
    """The tokenizer at a hub name, in a folder, or in a vocab.txt or tokenizer.json."""
    for keyword in keywords:
        if keyword not in _KEYWORDS:
            close = difflib.get_close_matches(keyword, _KEYWORDS, n=1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise TypeError(f"from_pretrained() does not support the keyword {keyword!r}{hint}")
    hub_options = {key: keywords.pop(key) for key in HUB_KEYWORDS if key in keywords}
    if isinstance(keywords.get("subfolder"), os.PathLike):
        keywords["subfolder"] = os.fspath(keywords["subfolder"])
    given = Fields(keywords, "from_pretrained()")
    files = locate(name, given.get("subfolder", str, ""), hub_options)
    return _Sources(files, given).describe(os.fspath(name))


class _Sources:
    """The keywords and the parsed files of one tokenizer."""

    def __init__(self, files: Files, keywords: Fields) -> None:
        self.files, self.keywords = files, keywords
        self.json = read_json(files.tokenizer_json)
        # The model comes first, so that a BPE tokenizer is refused for being one.
        if files.tokenizer_json:
            self.pieces = tokenizer_json.read_pieces(self.json)
        self.config = read_json(files.tokenizer_config)
        if (version := self.config.get(FORMAT_KEY, int, FORMAT_VERSION)) > FORMAT_VERSION:
            raise ValueError(
                f"{self.config.source} was saved in format {shown(version)}, but this warppiece "
                f"reads up to format {FORMAT_VERSION}: upgrade it"
            )
        self.family: Family = choose_family(
            keywords, self.config, read_json(files.model_config), bool(files.tokenizer_json)
        )
        if keywords.get("trust_remote_code", bool, False) and self.config.values.get("auto_map"):
            raise ValueError(f"{self.config.source} names code of its own, which is never run")
        if files.tokenizer_json and not keywords.values.get("tokenizer_type"):
            tokenizer_json.check_text_steps(self.json)
        if files.vocab_txt and not files.tokenizer_json:
            self.pieces = read_vocab_txt(files.vocab_txt)
        self.file_rules = self.family.template is None
        """Whether tokenizer.json is obeyed, and not just a source of pieces and added tokens."""

    def describe(self, name: str) -> Description:
        self._warn_of_doubts()
        added, roles, extras = self._tokens()
        ids = {token.content: id_ for token, id_ in added.items()}
        ruling = self.json if self.file_rules else Fields({}, "")
        model = ruling.section("model")
        unknown = model.get("unk_token", str, None) or self._role(roles, "unk_token")
        vocabulary = Vocabulary(
            self.pieces,
            self._unknown_id(unknown),
            self._rules(),
            continuation_prefix=model.get("continuing_subword_prefix", str, "##"),
            max_word_chars=tokenizer_json.read_word_limit(ruling),
        )
        return Description(
            vocabulary=vocabulary,
            added_tokens=added,
            special_tokens=roles,
            extra_special_tokens=extras,
            template=self._template(roles, ids),
            tokenizer_class=self.family.class_name,
            model_max_length=self._model_max_length(),
            padding_side=self._side("padding_side"),
            truncation_side=self._side("truncation_side"),
            model_input_names=self._model_input_names(),
            clean_up_tokenization_spaces=self._flag("clean_up_tokenization_spaces"),
            split_special_tokens=self._flag("split_special_tokens"),
            decoder=tokenizer_json.read_decoder(self.json) if self.file_rules else BERT_DECODER,
            name_or_path=name,
        ).with_tokens_sought()

    def _warn_of_doubts(self) -> None:
        version = self.json.values.get("version")
        if version not in (None, *tokenizer_json.VERSIONS):
            warnings.warn(
                f"{self.json.source} has the unknown version '{shown(version)}', and may be "
                f"misread: this warppiece knows {' and '.join(tokenizer_json.VERSIONS)}",
                stacklevel=_CALLER,
            )
        vocab = None if self.files.tokenizer_json else self.files.vocab_txt
        if vocab and has_utf8_mark(vocab):
            warnings.warn(
                f"{vocab} begins with a byte-order mark, which is dropped here. Hugging Face takes "
                f"it for part of the first token, '{shown(next(iter(self.pieces)))}', and so may "
                "give that token and added tokens other ids: save the file without the mark",
                stacklevel=_CALLER,
            )

    def _tokens(self) -> tuple[dict[AddedToken, int], dict[str, str], tuple[str, ...]]:
        """Every added token with its id, the token in each role, and the other special ones."""
        # added_tokens_decoder took over from three older places, which it then overrules.
        modern = "added_tokens_decoder" in self.config
        token_map = read_json(None if modern else self.files.special_tokens_map)
        listed = tokens.read_listed(self.json)
        roles = tokens.read_roles(
            self._default_roles(listed), self.keywords, token_map, self.config
        )
        named = {token.content for token in roles.values()}
        extras = tokens.read_extras(self.keywords, self.config, token_map)
        if modern:
            saved = tokens.read_decoder(self.config)
        else:
            stated = tokens.read_extras(self.keywords, self.config)
            special = named | {token.content for token in stated}
            saved = tokens.read_legacy(read_json(self.files.added_tokens), special) | listed

        found = [token for _, token in sorted(saved.items())]
        if self.file_rules:
            found = [*listed.values(), *found]
        else:
            found = [replace(t, special=True) if t.content in named else t for t in found]
        known = {token.content for token in found}
        found += [token for token in (*roles.values(), *extras) if token.content not in known]
        return (
            tokens.assign_ids(found, self.pieces),
            {role: token.content for role, token in roles.items()},
            tuple(token.content for token in extras),
        )

    def _default_roles(self, listed: dict[int, AddedToken]) -> Mapping[str, AddedToken]:
        if not self.file_rules:
            return self.family.roles
        contents = {token.content for token in listed.values()}
        usual = BERT.roles if self.family is UNNAMED else {}
        roles = {role: token for role, token in usual.items() if token.content in contents}
        if pad := self.json.section("padding").get("pad_token", str, None):
            roles["pad_token"] = AddedToken(pad, special=True)
        return roles

    def _role(self, roles: dict[str, str], role: str) -> str:
        if not roles.get(role):
            raise ValueError(f"{self._vocabulary_file()}: this tokenizer needs its {role} set")
        return roles[role]

    def _vocabulary_file(self) -> Path | None:
        return self.files.tokenizer_json or self.files.vocab_txt

    def _unknown_id(self, unknown: str) -> int:
        if unknown not in self.pieces:
            raise ValueError(
                f"{self._vocabulary_file()} is damaged or is not a WordPiece vocabulary: it lacks "
                f"the unknown token '{shown(unknown)}', and begins with "
                f"'{shown(next(iter(self.pieces)))}'"
            )
        return self.pieces[unknown]

    def _rules(self) -> TextRules:
        if self.file_rules:
            normalizer = tokenizer_json.read_normalizer(self.json)
            clean_text = normalizer.require("clean_text", bool)
            if self.family is UNNAMED:
                return _read_rules(clean_text, self.keywords, self.config, normalizer)
            rules = _read_rules(clean_text, normalizer)
            if rules != _read_rules(clean_text, self.keywords, normalizer):
                ignored = ", ".join(key for key in _RULE_KEYS if key in self.keywords)
                message = f"ignoring {ignored}: with {GENERIC.class_name}, tokenizer.json decides"
                warnings.warn(message, stacklevel=_CALLER)
            return rules
        stated = self._layer("do_lower_case").values.get("do_lower_case") is not None
        if not stated and is_cased(self.pieces):
            warnings.warn(
                f"{self._vocabulary_file()} has capital letters, but text will be lower-cased, as "
                "no tokenizer_config.json says otherwise: set do_lower_case (to the command, "
                "--no-lower-case or --do-lower-case)",
                stacklevel=_CALLER,
            )
        return _read_rules(True, self.keywords, self.config)

    def _template(self, roles: dict[str, str], ids: dict[str, int]) -> Template:
        if self.family.template is None:
            return tokenizer_json.read_template(self.json)
        return self.family.template(
            ids[self._role(roles, "cls_token")], ids[self._role(roles, "sep_token")]
        )

    def _layer(self, key: str) -> Fields:
        return first_with(key, self.keywords, self.config)

    def _flag(self, key: str) -> bool:
        return self._layer(key).get(key, bool, False)

    def _side(self, key: str) -> str:
        layer = first_with(key, self.keywords, self.config, tokenizer_json.read_defaults(self.json))
        side = layer.get(key, str, "right")
        if side not in ("left", "right"):
            raise layer.wrong(key, "'left' or 'right'")
        return side

    def _model_max_length(self) -> int | None:
        key = "model_max_length"
        if key not in self._layer(key):
            key = "max_len"  # its old name
        layer = self._layer(key)
        length = layer.values.get(key)
        if length is None:
            return None
        if isinstance(length, bool) or not isinstance(length, _NUMBERS) or not length >= 0:
            raise layer.wrong(key, "a number of tokens")
        return None if length > NO_LIMIT else int(length)

    def _model_input_names(self) -> tuple[str, ...]:
        names = self._layer("model_input_names").sequence("model_input_names")
        return tuple(names.require(index, str) for index in names) or self.family.model_input_names


def _read_rules(clean_text: bool, *layers: Fields) -> TextRules:
    lowercase, strip_accents, chinese = (
        first_with(key, *layers).get(key, bool, None) for key in _RULE_KEYS
    )
    lowercase = lowercase is not False
    return TextRules(
        clean_text=clean_text,
        tokenize_chinese_chars=chinese is not False,
        strip_accents=lowercase if strip_accents is None else strip_accents,
        lowercase=lowercase,
    )

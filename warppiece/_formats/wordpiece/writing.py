"""WordPiece's part of a saved tokenizer, of a pickle and of an output's record."""

from dataclasses import asdict
from typing import Any, cast

from warppiece.reference.wordpiece.normalizer import TextRules
from warppiece.reference.wordpiece.vocabulary import Vocabulary

from ..description import Description
from ..interface import GENERIC, Family
from .families import BERT, DISTILBERT, MPNET
from .vocab_txt import format_vocab_txt


def family_to_save(description: Description) -> Family:
    """A model's class builds its template from the roles, which may have been changed since."""
    cls_id, sep_id, unknown_id = map(
        description.id_in_role, ("cls_token", "sep_token", "unk_token")
    )
    for family in (BERT, DISTILBERT, MPNET):
        if (
            family.class_name == description.tokenizer_class
            and family.template
            and cls_id is not None
            and sep_id is not None
            and family.template(cls_id, sep_id) == description.template
            and unknown_id == description.vocabulary.unknown_id
        ):
            return family
    return GENERIC


def settings(vocabulary: Vocabulary) -> dict[str, Any]:
    return {
        "do_lower_case": vocabulary.rules.lowercase,
        "strip_accents": _strip_accents(vocabulary),
        "tokenize_chinese_chars": vocabulary.rules.tokenize_chinese_chars,
    }


def sections(vocabulary: Vocabulary) -> dict[str, Any]:
    pieces = _pieces(vocabulary)
    unknown = next(piece for piece, id_ in pieces.items() if id_ == vocabulary.unknown_id)
    return {
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": vocabulary.rules.clean_text,
            "handle_chinese_chars": vocabulary.rules.tokenize_chinese_chars,
            "strip_accents": _strip_accents(vocabulary),
            "lowercase": vocabulary.rules.lowercase,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "unk_token": unknown,
            "continuing_subword_prefix": vocabulary.continuation_prefix,
            "max_input_chars_per_word": vocabulary.max_word_chars,
            "vocab": pieces,
        },
    }


def own_files(vocabulary: Vocabulary) -> dict[str, str]:
    return {"vocab.txt": format_vocab_txt(_pieces(vocabulary))}


def to_plain(vocabulary: Vocabulary) -> dict[str, Any]:
    return {
        "rules": asdict(vocabulary.rules),
        "unknown_id": vocabulary.unknown_id,
        "continuation_prefix": vocabulary.continuation_prefix,
        "max_word_chars": vocabulary.max_word_chars,
    }


def from_plain(pieces: dict[str, int], plain: dict[str, Any]) -> Vocabulary:
    fields: dict[str, Any] = plain | {"rules": TextRules(**plain["rules"])}
    return Vocabulary(pieces, **fields)


def fingerprint(vocabulary: Vocabulary) -> tuple[Any, ...]:
    rules, prefix = asdict(vocabulary.rules), vocabulary.continuation_prefix
    return rules, vocabulary.unknown_id, prefix, vocabulary.max_word_chars


def _pieces(vocabulary: Vocabulary) -> dict[str, int]:
    return cast(dict[str, int], vocabulary.pieces)


def _strip_accents(vocabulary: Vocabulary) -> bool | None:
    """Null where it follows lower-casing, so that it goes on following `do_lower_case=`."""
    rules = vocabulary.rules
    return None if rules.strip_accents == rules.lowercase else rules.strip_accents

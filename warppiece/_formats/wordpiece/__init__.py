"""WordPiece's files: vocab.txt, its part of tokenizer.json, and cuDF's hash file."""

from warppiece.reference.wordpiece.vocabulary import Vocabulary

from ..interface import Format
from . import decoding, families, lowercase, offsets, reading, writing


def _ignores_line_ends(vocabulary: Vocabulary) -> bool:
    """They are whitespace, unless an added token could match one."""
    return not any(char.isspace() for token in vocabulary.added_tokens for char in token.content)


FORMAT = Format(
    json_type="WordPiece",
    file_names=(reading.VOCAB_TXT,),
    keywords=(*reading.RULE_KEYS, "do_basic_tokenize", "never_split"),  # the last two do nothing
    reader=reading.WordPieceReader,
    simplify_live=lowercase.fold_lowercase,
    family_of_type=families.family_of_type,
    family_to_save=writing.family_to_save,
    settings=writing.settings,
    sections=writing.sections,
    own_files=writing.own_files,
    to_plain=writing.to_plain,
    from_plain=writing.from_plain,
    fingerprint=writing.fingerprint,
    ignores_line_ends=_ignores_line_ends,
    decode=decoding.decode,
    token_bytes=decoding.token_bytes,
    clean_up_rules=decoding.TIDY_TEXT,
    adjust_offsets=offsets.adjust_for_whitespace,
)

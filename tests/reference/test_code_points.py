"""Each code point through the whole tokenizer, with each setting of the normaliser.

`test_unicode.py` checks every entry of the tables. Between the ends of a range nothing changes,
so the quick tests here take only the landmarks; the slow ones take every code point.
"""

from functools import cache

import pytest

from tests.reference.huggingface import (
    ALL_RULES,
    assert_agree,
    chunks,
    ends_of_ranges,
    make_vocabulary,
    rules_id,
    spelling_vocabulary,
)
from warppiece.harness.unicode_tables import all_characters
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.unicode import HANGUL_SYLLABLES, load_tables
from warppiece.reference.wordpiece.normalizer import TextRules


@cache
def landmarks():
    """Latin-1, what is mapped, some Hangul, and both sides of each end of each range."""
    tables = load_tables()
    codes = {*range(256), *HANGUL_SYLLABLES[::29], HANGUL_SYLLABLES[-1]}
    codes.update(tables.decompositions, tables.combining_classes, tables.lowercase)
    codes.update(ends_of_ranges(tables))
    return "".join(char for char in all_characters() if ord(char) in codes)


each_scope = pytest.mark.parametrize(
    "characters", [landmarks, pytest.param(all_characters, marks=pytest.mark.slow)]
)


@each_scope
@pytest.mark.parametrize("rules", ALL_RULES, ids=rules_id)
def test_between_letters(characters, rules):
    for chunk in chunks(characters(), 4096):
        texts = [f"a{'a'.join(few)}a" for few in chunks(chunk, 4)]
        assert_agree(spelling_vocabulary("".join(texts), rules), texts)


@each_scope
@pytest.mark.parametrize("side", ["{char}<>", "<>{char}"])
def test_beside_an_added_token(characters, side):
    token = AddedToken("<>", single_word=True, lstrip=True, rstrip=True, normalized=False)
    vocabulary = make_vocabulary([], [token], rules=TextRules(False, False, False, False))
    assert_agree(vocabulary, (side.format(char=char) for char in characters()))

"""Random vocabularies, added tokens and texts, against `tokenizers`."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.reference.huggingface import (
    ALL_RULES,
    assert_agree,
    make_vocabulary,
    spelling_vocabulary,
    their_normalizer,
)
from warppiece.reference.normalizer import normalize
from warppiece.reference.tokenizer import ReferenceTokenizer
from warppiece.reference.vocabulary import AddedToken

LETTERS = "abAB1_éΣİß€\U0001f600"
SPACES = "  \t\n\xa0\u3000\x0b\x85"  # the last two are deleted by cleaning
DELETED = "\x00\xad\u200b\u200d\ufffd"
PUNCTUATION = "#.[\u2260\u1fef"  # the last two once their accents are stripped
GROWING = "中\uf900\U0002f800한가"
STRIPPED_MARKS = "\u0301\u0334\u0345\u0323\u034f\u0344\u0f73"
SURVIVING_MARKS = "\u1b44\u302e\u08d4\U0001d165\U0001d16d\U0001e944\U0001d160\U0001d1bb"
MARKS = STRIPPED_MARKS + SURVIVING_MARKS

any_rules = st.sampled_from(ALL_RULES)
characters = st.one_of(
    *map(st.sampled_from, (LETTERS, SPACES, DELETED, PUNCTUATION, GROWING, MARKS)),
    st.characters(codec="utf-8"),
)


def strings(alphabet, min_size=0, max_size=24):
    return st.lists(alphabet, min_size=min_size, max_size=max_size).map("".join)


@st.composite
def added_tokens(draw, alphabet, rules):
    """Tokens for which `tokenizers` has an answer. `test_added_tokens.py` covers the others."""
    flag = st.booleans()
    token = st.builds(AddedToken, strings(alphabet, 1, 3), flag, flag, flag, flag, flag)
    drawn = draw(st.lists(token, min_size=1, max_size=5, unique_by=str))
    kept = {}
    for token in drawn:
        pattern = token.content
        if token.normalized:
            pattern = their_normalizer(rules).normalize_str(pattern)
        may_panic = token.lstrip and pattern.isspace() and any(other.rstrip for other in drawn)
        if pattern and not may_panic:
            kept.setdefault((token.normalized, pattern), token)
    return list(kept.values())


@st.composite
def cases(draw):
    """A vocabulary and texts over the same few characters, so that they meet often."""
    rules = draw(any_rules)
    letters = ["a", " ", *draw(st.lists(characters, min_size=1, max_size=5))]
    alphabet = st.sampled_from(letters)
    added = draw(added_tokens(alphabet, rules))
    fragments = st.sampled_from(letters + [token.content for token in added])
    texts = draw(st.lists(strings(fragments), min_size=1, max_size=4))

    prefix = draw(st.sampled_from(["##", "##", "", "a", "▁"]))
    normalized = their_normalizer(rules).normalize_str("".join(letters))
    piece = strings(st.sampled_from(sorted(set(normalized))), 1, 3)
    pieces = [start + char for char in normalized for start in ("", prefix)]
    pieces = pieces[draw(st.integers(0, 2)) :]
    pieces += draw(st.lists(piece | piece.map(prefix.__add__), max_size=8))
    longest = draw(st.sampled_from([100, 100, 0, 1, 3]))
    vocabulary = make_vocabulary(
        pieces, added, rules=rules, continuation_prefix=prefix, max_word_chars=longest
    )
    return vocabulary, texts


def examples(count, **options):
    return settings(
        max_examples=count, deadline=None, suppress_health_check=[HealthCheck.too_slow], **options
    )


each_effort = pytest.mark.parametrize(
    "effort",
    [
        pytest.param(examples(500, derandomize=True), id="quick"),
        pytest.param(examples(10_000), id="long", marks=pytest.mark.slow),
    ],
)


@each_effort
def test_added_tokens_and_pieces(effort):
    @effort
    @given(cases())
    def check(case):
        vocabulary, texts = case
        assert_agree(vocabulary, texts)

    check()


@each_effort
def test_runs_of_marks(effort):
    @effort
    @given(strings(st.sampled_from(MARKS + "aé 한中\u200b")), any_rules)
    def check(text, rules):
        assert normalize(text, rules) == their_normalizer(rules).normalize_str(text)
        assert_agree(spelling_vocabulary(text, rules), [text])

    check()


@examples(200, derandomize=True)
@given(cases())
def test_widening_changes_only_the_offsets_of_stripping_tokens(case):
    vocabulary, texts = case
    tokenizer = ReferenceTokenizer(vocabulary)
    stripping = {n for token, n in vocabulary.added_tokens.items() if token.lstrip or token.rstrip}
    for text in texts:
        pairs = zip(tokenizer.encode(text), tokenizer.encode(text, widen=False), strict=True)
        for wide, bare in pairs:
            assert (wide.id, wide.word) == (bare.id, bare.word)
            assert wide == bare or wide.id in stripping

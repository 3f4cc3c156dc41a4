"""Random vocabularies, added tokens and texts, against `tokenizers`."""

from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.reference.huggingface import ALL_RULES, assert_agree, spelling_vocabulary
from warppiece.harness.fuzz import strategies
from warppiece.harness.fuzz.lexicon import Added
from warppiece.harness.fuzz.models.wordpiece.judge import answerable, their_normalizer
from warppiece.harness.fuzz.models.wordpiece.strategies import vocabulary_recipes
from warppiece.harness.fuzz.models.wordpiece.vocabularies import Kind, make_lexicon
from warppiece.reference.tokenizer import ReferenceTokenizer
from warppiece.reference.wordpiece.normalizer import normalize

STRIPPED_MARKS = "\u0301\u0334\u0345\u0323\u034f\u0344\u0f73"
SURVIVING_MARKS = "\u1b44\u302e\u08d4\U0001d165\U0001d16d\U0001e944\U0001d160\U0001d1bb"
MARKS = STRIPPED_MARKS + SURVIVING_MARKS

any_rules = st.sampled_from(ALL_RULES)


def strings(alphabet):
    return st.lists(alphabet, max_size=24).map("".join)


def cases():
    """The fuzzer's, always with added tokens. `test_added_tokens.py` has those with no answer."""
    vocabularies = st.builds(
        replace,
        vocabulary_recipes,
        kind=st.sampled_from([Kind.TINY, Kind.MISSING_PIECES]),
        added=st.just(Added.ANY),
        has_surviving_marks=st.booleans(),
    )
    return strategies.cases(vocabularies.map(make_lexicon), most_rows=8).map(
        lambda case: (
            answerable(case.vocabulary).with_strings(),
            [row.decode(errors="replace") for row in case.batch.rows],
        )
    )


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

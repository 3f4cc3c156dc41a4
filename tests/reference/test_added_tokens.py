import pytest

from tests.reference.huggingface import assert_agree, make_vocabulary
from warppiece.harness.fuzz.models.wordpiece.judge import their_tokenizer
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.tokenizer import ReferenceTokenizer
from warppiece.reference.wordpiece.normalizer import TextRules

PIECES = ["a", "b", "##a", "##b", "ab"]  # ids 1 to 5, so added tokens start at 6


def tokenizer_with(*added, **settings):
    return ReferenceTokenizer(make_vocabulary(PIECES, added, **settings))


CASES = {
    "raw-is-case-sensitive": ([AddedToken("[M]", special=True)], "a[M]b [m] [\u200bM]"),
    "normalized-is-not": ([AddedToken("É")], "aéb E e\u0301"),
    "leftmost-longest": ([AddedToken(s) for s in ("xy", "xyz", "yzzz")], "xyzzz yzzz xy"),
    "raw-goes-first": ([AddedToken("xy"), AddedToken("y", normalized=False)], "xy xY"),
    "already-a-piece": ([AddedToken("ab")], "aabb"),
    "single-word": ([AddedToken("x", single_word=True)], "x ax x_ x1 x. €x x\u0301"),
    "no-shorter-retry": ([AddedToken("xy", single_word=True), AddedToken("x")], "xya xy"),
    "neighbour-in-another-piece": (
        [AddedToken("x", single_word=True), AddedToken("y", normalized=False)],
        "xy xY",
    ),
    "raw-strip": ([AddedToken("<m>", lstrip=True, rstrip=True, special=True)], "a \t<m>  <m> b"),
    "strip-takes-cjk-padding": ([AddedToken("x", lstrip=True, rstrip=True)], "中x\u200b 中"),
    "cjk-token": ([AddedToken("中文")], "a中文中 文"),
    "normalizes-to-a-space": ([AddedToken("\t")], "a b\n\n中"),
    "inside-stripped-space": ([AddedToken("x", rstrip=True), AddedToken(" ")], "x   a"),
    "begins-in-stripped-space": (
        [AddedToken("x", rstrip=True), AddedToken(" b", lstrip=True)],
        "x   b",
    ),
    "ends-stripped-space": ([AddedToken("x", rstrip=True), AddedToken(" ", lstrip=True)], "x a"),
    "part-of-a-syllable": ([AddedToken("하")], "한"),
}


@pytest.mark.parametrize(("added", "text"), CASES.values(), ids=CASES)
def test_matches_hugging_face(added, text):
    assert_agree(make_vocabulary(PIECES, added), [text])


def test_thousands_of_tokens():
    added = [AddedToken(f"x{number}", normalized=number % 2 == 0) for number in range(5000)]
    assert_agree(make_vocabulary(PIECES, added), [f"aX{n}x{n}b" for n in range(0, 60_000, 37)])


def test_without_widening_offsets_cover_only_the_token():
    tokenizer = tokenizer_with(AddedToken("x", lstrip=True, rstrip=True))
    assert tokenizer.encode("a  x  b")[1] == (6, 1, 6, 1)
    assert tokenizer.encode("a  x  b", widen=False)[1] == (6, 3, 4, 1)


def test_patterns_are_the_strings_sought():
    raw, normalized = AddedToken("[Mé]", special=True), AddedToken("É中")
    tokenizer = tokenizer_with(raw, normalized)
    assert tokenizer.patterns(normalized=False) == {"[Mé]": (raw, 6)}
    assert tokenizer.patterns(normalized=True) == {"e 中 ": (normalized, 7)}
    cased = tokenizer_with(normalized, rules=TextRules(True, False, False, False))
    assert cased.patterns(normalized=True) == {"É中": (normalized, 6)}


def test_the_lowest_id_wins_among_tokens_that_normalize_alike():
    tokenizer = tokenizer_with(AddedToken("AB"), AddedToken("ab"), AddedToken("Ab"))
    assert tokenizer.patterns(normalized=True) == {"ab": (AddedToken("ab"), 5)}
    assert tokenizer.encode("AB") == [(5, 0, 2, 0)]


def test_a_token_that_normalizes_to_nothing_is_never_found():
    tokenizer = tokenizer_with(AddedToken("\u200b"))
    assert tokenizer.patterns(normalized=True) == {}
    assert tokenizer.encode("a\u200bb я") == tokenizer_with().encode("a\u200bb я")


def test_an_lstrip_token_inside_stripped_space_is_dropped():
    tokenizer = tokenizer_with(AddedToken("x", rstrip=True), AddedToken(" ", lstrip=True))
    assert tokenizer.encode("x   a") == [(6, 0, 4, 0), (1, 4, 5, 1)]


@pytest.mark.parametrize(
    ("added", "text"),
    [
        ([AddedToken("\u200b")], "я"),
        ([AddedToken("x", rstrip=True), AddedToken(" ", lstrip=True)], "x   a"),
    ],
)
def test_hugging_face_panics_where_we_depart_from_it(added, text):
    with pytest.raises(BaseException, match="AddedVocabulary bad split"):
        their_tokenizer(make_vocabulary(PIECES, added)).encode(text)

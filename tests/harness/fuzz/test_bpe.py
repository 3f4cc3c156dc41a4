"""What the fuzzer draws for byte-level BPE, and that each of its checks can fail."""

from dataclasses import replace

import pytest

from tests.harness.fuzz.faulty import faulty
from warppiece._formats.bpe import decoding
from warppiece.harness.fuzz import campaign
from warppiece.harness.fuzz.batches import Edge
from warppiece.harness.fuzz.case import Batch, Case
from warppiece.harness.fuzz.checker import REFERENCE, Checker
from warppiece.harness.fuzz.drawing import take
from warppiece.harness.fuzz.models.bpe.runs import Run, active_characters, runs_across
from warppiece.harness.fuzz.models.bpe.spec import BpeSpec, Trait
from warppiece.harness.fuzz.models.bpe.strategies import vocabulary_recipes
from warppiece.harness.fuzz.models.bpe.vocabularies import make_lexicon
from warppiece.harness.fuzz.saved import load_case, save_case
from warppiece.harness.fuzz.shrink import shrink
from warppiece.harness.fuzz.strategies import draw_batches
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.bpe import vocabulary as oracle

SPEC = BpeSpec(("aa",), merges=("a a",))


def one_row(spec, row):
    return Case(spec, Batch((row.encode(),), 1))


def falls(vocabulary):
    made_at = {a + b: rank for rank, (a, b) in reversed(list(enumerate(vocabulary.merges)))}
    return any(made_at.get(a, -1) > rank for rank, (a, _) in enumerate(vocabulary.merges))


def ids_in_rank_order(vocabulary):
    ids = list(dict.fromkeys(vocabulary.pieces[a + b] for a, b in vocabulary.merges))
    return ids == sorted(ids)


HOLDS = {
    Trait.TINY: lambda v: len(v.merges) < 30,
    Trait.HUGE: lambda v: len(set(v.merges)) > 2**16,
    Trait.LONG_TOKENS: lambda v: max(map(len, v.pieces)) >= 128,
    Trait.FALLING_RANKS: falls,
    Trait.UNREACHABLE: lambda v: len(v.pieces) > 256 + len({a + b for a, b in v.merges}) + 10,
    Trait.LISTED_TWICE: lambda v: len(set(v.merges)) < len(v.merges),
    Trait.EVERY_SPLIT: lambda v: len(set(v.merges)) > 1.05 * len({a + b for a, b in v.merges}),
    Trait.MISSING_BYTES: lambda v: sum(len(piece) == 1 for piece in v.pieces) < 256,
    Trait.SHUFFLED_IDS: lambda v: not ids_in_rank_order(v),
    Trait.HIGH_IDS: lambda v: max(v.pieces.values()) > 2**16 + 1,
    Trait.RANKS: lambda v: v.merges is None,
}


@pytest.mark.parametrize("trait", Trait)
def test_a_vocabulary_has_a_trait_only_when_it_is_said_to(trait):
    (recipe,) = take(vocabulary_recipes, 1, "any")
    recipes = (replace(recipe, traits=frozenset(traits), seed=1) for traits in ([], [trait]))
    assert [HOLDS[trait](make_lexicon(r).spec.with_strings()) for r in recipes] == [False, True]


def test_most_rows_are_the_kernels_own():
    rare = []
    for number in range(13):
        for case in draw_batches(0, number, [Edge("tile", 1024, 0)], 100, "bpe"):
            spec = case.vocabulary
            rows = (row.decode(errors="replace") for row in set(case.batch.rows))
            rare += [spec.has_rare_tokens() or spec.is_rare_row(row) for row in rows]
    assert 0 < sum(rare) < 0.2 * len(rare)


@pytest.mark.parametrize(
    ("changes", "usual", "rare"),
    [
        ({}, "a" * 899, "a" * 900),
        ({}, "ab " * 400, ". " * 450),
        ({"added": (AddedToken("a a"),)}, "ab " * 299, "ab " * 300),
        ({"missing": b"\xa9"}, "è", "é"),
        ({"nfc": True}, "é", "e\u0301"),
        ({"added": (AddedToken("<m>", single_word=True),)}, "a<m>", "a<m> " * 180),
        ({"added": (AddedToken("<m>", rstrip=True), AddedToken("\t"))}, "\t", "<m>"),
    ],
)
def test_which_rows_may_be_slow(changes, usual, rare):
    assert list(map(replace(SPEC, **changes).is_rare_row, (usual, rare))) == [False, True]


def test_there_are_as_many_active_characters_as_were_probed():
    assert len(active_characters().pattern) - len("[]") == 2001


def test_a_usual_row_may_not_be_slow():
    case = one_row(SPEC, "a")
    assert "took the slow path, but 0" in Checker().check(case, faulty("AlwaysSlow")).failure.detail


@pytest.mark.parametrize(
    ("before", "after", "runs"),
    [
        ("a1", "2", [Run.DIGITS]),
        ("a", "12", []),
        (" ", "\n", [Run.WHITESPACE]),
        ("a'L", "L", [Run.CONTRACTIONS]),
        ("a", "B", [Run.CASES]),
        ("./", "\n", [Run.SIGNS]),
        ("q", "\u0301", [Run.MARKS]),
        ("\u1100", "\u1161", [Run.NOT_NFC]),
    ],
)
def test_what_lies_across_an_edge_is_measured(before, after, runs):
    assert list(runs_across((before + after).encode(), len(before.encode()))) == runs


@pytest.mark.parametrize(
    ("ranks", "said"), [(False, "expected Token(id=256"), (True, "expected 256")]
)
def test_each_judge_sees_a_wrong_merge(monkeypatch, ranks, said):
    case = one_row(replace(SPEC, ranks=ranks), "aaa")
    assert Checker().check(case, REFERENCE).failure is None
    monkeypatch.setattr(oracle.BpeVocabulary, "merge", lambda self, letters: ["a", "aa"])
    assert said in Checker().check(case, REFERENCE).failure.detail


def test_tokens_that_do_not_decode_to_the_text_are_a_failure(monkeypatch):
    case = one_row(SPEC, "aa é")
    assert Checker().check(case, REFERENCE).failure is None
    monkeypatch.setattr(decoding, "unspell", str.encode)
    assert "its tokens decode to" in Checker().check(case, REFERENCE).failure.detail


def test_without_tiktoken_only_its_model_goes_unjudged(monkeypatch, tmp_path):
    monkeypatch.setattr(campaign, "find_spec", lambda name: None if name == "tiktoken" else name)
    judged, unjudged = campaign.Campaign(campaign.Plan([REFERENCE], tmp_path)).tallies
    assert (judged.target, judged.model, unjudged.model) == (REFERENCE, "wordpiece", "bpe")
    assert "skipped (its judge, `tiktoken`" in str(unjudged)


def test_a_case_is_saved_whole_and_its_merges_are_shrunk(tmp_path):
    case = draw_batches(0, 0, [], 100, "bpe")[0]
    case = replace(case, vocabulary=replace(case.vocabulary, missing=b"\x00\xff"))
    assert load_case(save_case(case, tmp_path, {})) == case
    spec = BpeSpec(("aa", "ab", "bb"), merges=("a a", "a b", "b b"), nfc=True)
    small = shrink(one_row(spec, "ab"), lambda c: ("a", "b") in c.vocabulary.with_strings().merges)
    assert small.vocabulary == BpeSpec(("ab",), merges=("a b",))

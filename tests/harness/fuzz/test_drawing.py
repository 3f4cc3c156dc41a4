"""The strategies, the oracle's short cuts, and the classes that cases are counted in."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from numpy.testing import assert_array_equal

from tests.tiny import run_python
from warppiece.harness.fuzz.batches import Edge
from warppiece.harness.fuzz.case import Batch, Call, Case, FileCase, Output
from warppiece.harness.fuzz.coverage import classify
from warppiece.harness.fuzz.damaged_files import FileKind, sound_files
from warppiece.harness.fuzz.drawing import take
from warppiece.harness.fuzz.models.wordpiece import collisions
from warppiece.harness.fuzz.models.wordpiece.spec import VocabularySpec
from warppiece.harness.fuzz.models.wordpiece.strategies import lexicons, vocabulary_recipes
from warppiece.harness.fuzz.models.wordpiece.vocabularies import Kind, make_lexicon
from warppiece.harness.fuzz.oracle import Oracle
from warppiece.harness.fuzz.parsers import check_files
from warppiece.harness.fuzz.runner import find_edges
from warppiece.harness.fuzz.strategies import cases
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.text import InvalidUtf8Error
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.cudf.hash_file import key_of
from warppiece.reference.wordpiece.table_lookup import find_whole_word

DRAW = """
import hashlib, sys
from warppiece.harness.fuzz.batches import Edge
from warppiece.harness.fuzz.strategies import draw_batches, draw_files
if sys.argv[2] == "more":
    import tests.tiny, warppiece.harness.mutants, warppiece.harness.unicode_tables
seed = int(sys.argv[1])
for number in range(4):
    cases = draw_batches(seed, number, [Edge("tile", 64, 0)], 2000)
    cases = [(case.vocabulary, case.vocabulary.pieces, case.batch) for case in cases]
    for case in cases + draw_files(seed, number):
        print(hashlib.sha256(ascii(case).encode()).hexdigest())
"""


def test_a_seed_draws_the_same_cases_whatever_else_is_loaded():
    first, again, other = (
        run_python("-c", DRAW, seed, modules, env={"PYTHONHASHSEED": hashing}).stdout.split()
        for seed, modules, hashing in [(5, "", "1"), (5, "more", "2"), (6, "", "1")]
    )
    assert len(first) == 4 * 48
    assert first == again
    assert len(set(first) & set(other)) < len(first) // 10


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(cases(lexicons, [Edge("tile", 100, 0)], most_rows=300))
def test_the_oracle_gives_what_the_reference_does_for_the_whole_batch(case):
    spec, batch = case.vocabulary, replace(case.batch, call=Call(Output.SPANS))
    expected = Oracle(spec).expect(batch)
    reference = ReferenceBackend(spec.build_tables(spec.hash_seed + 1))
    try:
        found = reference.encode(batch.text(), spans=True)
    except InvalidUtf8Error as error:
        assert error.args == expected.args
    else:
        for field in ("ids", "offsets", "spans", "word_starts"):
            assert_array_equal(getattr(found, field), getattr(expected, field), strict=True)


@pytest.mark.parametrize(
    ("rows", "features"),
    [
        (["a  a a"], []),
        (["  a."], []),
        (["  ab"], ["word"]),
        (["  zz"], ["word"]),
        (["  é"], ["character", "word"]),
        (["a <m>"], ["added token"]),
        (["a a", "b"], ["row boundary"]),
        (["a a", "", "b"], ["empty rows"]),
        (["a a"], []),
    ],
)
def test_what_lies_across_an_edge_is_measured(rows, features):
    spec = VocabularySpec(("a", "##b"), (AddedToken("<m>"),))
    batch = Batch(tuple(row.encode() for row in rows), len(rows))

    def edge_classes(batch):
        found = classify(Case(spec, batch), Oracle(spec), {"tile": 3})
        return sorted(name for name in found if name.startswith("edge"))

    assert edge_classes(batch) == [f"edge: {feature} at tile" for feature in features]
    assert edge_classes(replace(batch, skew=1)) == []


def test_every_declared_edge_is_within_reach(target):
    edges, out_of_reach = find_edges(target, "wordpiece")
    assert "chunk" in {edge.name for edge in edges}
    assert out_of_reach == []


def test_a_gpu_chunk_is_not_counted_as_ending_inside_a_segment(use_target):
    edges, _ = find_edges(use_target("cupy"), "wordpiece")
    segment = max(edge.size for edge in edges if "segment" in edge.name)
    assert {edge.size for edge in edges if edge.name == "chunk"} == {segment}


def test_a_huge_vocabulary_has_more_tokens_than_sixteen_bits_can_count():
    (recipe,) = take(vocabulary_recipes, 1, "any")
    assert len(make_lexicon(replace(recipe, kind=Kind.HUGE)).spec.piece_ids()) > 2**16


def test_impostors_do_collide():
    for token, impostor in collisions.SAME_KEY:
        assert key_of(f"{token}é") == key_of(f"{impostor}é")

    words = ("tokenization", "warp", "pieces")
    tables = VocabularySpec(words).build_tables(0)
    slots, multipliers = tables.words.slots.tolist(), tables.words.multipliers
    impostors = collisions.in_word_table(tables, words, Random(0))
    assert len(set(impostors) - set(words)) == len(words)
    for impostor in impostors:
        key = memoryview(impostor.encode().ljust(12, b"\xff")).cast("I").tolist()
        credulous = [[*key, token] for *_, token in slots]
        assert find_whole_word(credulous, multipliers, impostor.encode()) in (1, 2, 3)


@pytest.mark.parametrize("kind", FileKind)
def test_files_are_sound_before_they_are_damaged(kind):
    for seed in range(8):
        assert check_files(FileCase(sound_files(kind, Random(seed)))) == f"{kind}: read"

"""The built tables, read by the exact-integer lookups and compared with the reference."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reference.huggingface import ALL_RULES, rules_id
from warppiece.implementations.models.ids import MAX_ID, RARE_ID
from warppiece.implementations.models.trie import Root, build_trie
from warppiece.implementations.models.wordpiece import characters as table
from warppiece.implementations.models.wordpiece.alphanumeric import (
    ALPHANUMERIC,
    build_alphanumeric_trie,
    served_letters,
)
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.models.words import build_word_table
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.cudf.hash_builder import build_hash_file
from warppiece.reference.unicode import load_tables
from warppiece.reference.wordpiece.normalizer import TextRules, normalize
from warppiece.reference.wordpiece.table_lookup import (
    find_alphanumeric_piece,
    find_in_trie,
    find_whole_word,
)
from warppiece.reference.wordpiece.vocabulary import Vocabulary

SPECIALS = {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2}

strings = st.text("ab\0é中\U0010ffff", min_size=1, max_size=14)
pieces = st.dictionaries(strings, st.integers(0, MAX_ID), max_size=40)


@settings(deadline=None)
@given(pieces, pieces, st.lists(strings), st.integers())
def test_the_trie_holds_just_its_strings(starts, continuations, others, seed):
    branches = {Root.WORD: starts, Root.CONTINUATION: continuations}
    trie = build_trie(branches, random.Random(seed))
    edges = trie.edges.tolist()
    for whole in [*starts, *continuations, *others]:
        for text in (whole, whole[:-1], whole + "a"):
            for root, branch in branches.items():
                found = find_in_trie(edges, trie.multiplier, root, map(ord, text))
                assert found == branch.get(text)


@settings(deadline=None)
@given(pieces, st.lists(strings), st.integers())
def test_the_word_table_is_never_wrong(words, others, seed):
    built = build_word_table(
        {word.encode(): id_ for word, id_ in words.items()}, random.Random(seed)
    )
    for whole in [*words, *others]:
        for text in (whole, whole[:-1], whole + "\0"):
            found = find_whole_word(built.slots.tolist(), built.multipliers, text.encode())
            assert found in (None, words.get(text))


alphanumerics = st.text("09AZaz", min_size=1, max_size=6) | st.text(
    ALPHANUMERIC, min_size=1, max_size=3
)
mixed_pieces = st.dictionaries(alphanumerics | strings, st.integers(0, MAX_ID), max_size=40)


@settings(deadline=None)
@given(mixed_pieces, mixed_pieces, st.lists(alphanumerics))
def test_the_alphanumeric_trie_gives_the_longest_piece(starts, continuations, others):
    letters = {letter: index for index, letter in enumerate(ALPHANUMERIC)}
    branches = {Root.WORD: letters | starts, Root.CONTINUATION: letters | continuations}
    nodes = build_alphanumeric_trie(branches).tolist()
    for whole in [*starts, *continuations, *others]:
        for text in {whole, whole[:-1], whole + "z"}:
            for root, branch in branches.items() if text.isascii() and text.isalnum() else ():
                longest = max(filter(text.startswith, branch), key=len)
                found = find_alphanumeric_piece(nodes, text.encode(), root is Root.WORD)
                assert found == (branch[longest], len(longest))


def test_only_letters_that_cannot_fail_are_served():
    starts, continuations = {"a": 0, "b": 1, "7": 2, "é": 3}, {"a": 4, "c": 5, "7": 6, "é": 7}
    for length, letters in ((255, "7a"), (256, "")):
        branches = {Root.WORD: starts | {"a" * length: 8}, Root.CONTINUATION: continuations}
        assert served_letters(branches) == letters


@pytest.mark.parametrize("storage", [dict, build_hash_file])
def test_a_character_alone_has_its_own_id(storage):
    ids = storage(SPECIALS | {"!": 5, "中": 6, "##?": 3, "??": 4})
    codes = [*map(ord, "!中?文"), table.RARE_CODE]
    assert WordPieceTables(Vocabulary(ids, 0)).alone_ids[codes].tolist() == [5, 6, 0, 0, RARE_ID]
    assert WordPieceTables(Vocabulary(ids, 0, max_word_chars=0)).alone_ids[codes[:2]].tolist() == [
        0,
        0,
    ]


@pytest.mark.parametrize("storage", [dict, build_hash_file])
def test_the_highest_id_may_be_any_kind_of_token(storage):
    for piece, unknown, added in ((9, 3, 4), (3, 9, 4), (3, 4, 9)):
        vocabulary = Vocabulary(
            storage(SPECIALS | {"a": piece}), unknown, added_tokens={AddedToken("b"): added}
        )
        assert WordPieceTables(vocabulary).highest_id == 9


def test_multilingual_bert_is_all_there(shared):
    path = shared / "data" / "bert-base-multilingual-cased" / "vocab.txt"
    ids = {text: i for i, text in enumerate(path.read_bytes().decode().split("\n")[:-1])}
    tables = WordPieceTables(Vocabulary(ids, 100), seed=5)
    edges, slots = tables.trie.edges.tolist(), tables.words.slots.tolist()
    for text, token in ids.items():
        root = Root.CONTINUATION if text.startswith("##") else Root.WORD
        codes = map(ord, text.removeprefix("##"))
        assert find_in_trie(edges, tables.trie.multiplier, root, codes) == token
    short = [text for text in ids if text.isascii() and text.isalpha() and len(text) <= 12]
    hits = [find_whole_word(slots, tables.words.multipliers, text.encode()) for text in short]
    assert all(hit in (None, ids[text]) for hit, text in zip(hits, short, strict=True))
    assert hits.count(None) < len(short) / 8


def test_the_seed_alone_decides_the_layout():
    vocabulary = Vocabulary({"a": 0, "ab": 1, "##b": 2}, 0)
    first, again, other = (WordPieceTables(vocabulary, seed).trie for seed in (1, 1, 2))
    assert (first.edges == again.edges).all()
    assert first.multiplier == again.multiplier != other.multiplier


def test_an_id_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="between 0 and 1,999,999"):
        _ = WordPieceTables(Vocabulary({"a": MAX_ID + 1}, 0)).trie


def check_characters(rules, codes):
    unicode, built = load_tables(), table.build_characters(rules)
    entries, expansions = built.entries.tolist(), built.expansions.tolist()
    for code in codes:
        if 0xD800 <= code <= 0xDFFF:
            continue
        normalized = normalize(chr(code), rules)
        is_padded = len(normalized) == 3 and normalized[0] == " "
        parts = [ord(char) for char in (normalized[1] if is_padded else normalized)]
        kind, value = entries[code] & table.KIND_MASK, entries[code] & table.CODE_MASK
        assert len(parts) <= len(chr(code).encode()), "it would not fit in place"
        reorders = rules.strip_accents and any(part in unicode.combining_classes for part in parts)
        assert bool(entries[code] & table.REORDERS) == reorders
        if not parts:
            assert kind == table.DROPPED
        else:
            found = filter(None, expansions[value]) if entries[code] & table.EXPANDS else [value]
            assert list(found) == parts, hex(code)
            for part in parts:
                assert is_padded == (rules.tokenize_chinese_chars and part in unicode.cjk)
                alone = is_padded or part in unicode.punctuation
                spaced = part in unicode.whitespace
                assert kind == (table.SPACE if spaced else table.ALONE if alone else table.LETTER)


@pytest.mark.parametrize("rules", ALL_RULES, ids=rules_id)
def test_the_character_table_is_the_normaliser(rules):
    unicode = load_tables()
    sets = (unicode.deleted, unicode.whitespace, unicode.cjk, unicode.punctuation)
    ends = [end for ranges in sets for pair in ranges.ranges for end in pair]
    near_ends = [code for end in ends for code in (max(end - 1, 0), end, end + 1)]
    mapped = [*unicode.decompositions, *unicode.combining_classes, *unicode.lowercase]
    check_characters(rules, {*near_ends, *mapped, *range(0, table.CODE_POINTS, 401)})


@pytest.mark.slow
def test_the_character_table_on_every_code_point():
    check_characters(TextRules(), range(table.CODE_POINTS))


@pytest.mark.parametrize("rules", ALL_RULES, ids=rules_id)
def test_normalised_text_can_be_split_by_the_same_table(rules):
    """As the CPU's kernel does, in a copy that has room for `MOST_GROWTH`."""
    characters = table.build_characters(rules)
    entries = characters.entries
    kinds, results = entries & table.KIND_MASK, entries & table.CODE_MASK
    expands = entries & table.EXPANDS != 0
    single = ~expands & (kinds != table.DROPPED)
    assert (kinds[results[single]] == kinds[single]).all()
    parts = characters.expansions[results[expands]]
    assert (kinds[parts[parts != 0]] == table.LETTER).all()

    sizes = 1 + np.searchsorted([0x80, 0x800, 0x10000], np.arange(len(entries)), side="right")
    grown = np.where(single, sizes[results] + 2 * (entries & table.PADDED != 0), 0)
    grown[expands] = (sizes[parts] * (parts != 0)).sum(axis=1)
    assert (grown <= table.MOST_GROWTH * sizes).all()

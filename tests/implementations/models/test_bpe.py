"""BPE's tables against the oracle."""

import random
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warppiece.implementations.models import tables_for
from warppiece.implementations.models.bpe.automaton import (
    ENDS,
    MAY_END,
    RETREATS,
    START,
    STATE_MASK,
)
from warppiece.implementations.models.bpe.characters import CLASS_MASK, END, EXAMPLES
from warppiece.implementations.models.bpe.lookahead import STARTS_A_WORD
from warppiece.implementations.models.bpe.pairs import build_pair_table
from warppiece.implementations.models.cuts import MOST_RULES
from warppiece.implementations.models.ids import NO_ID
from warppiece.reference.aligned import Aligned
from warppiece.reference.bpe.patterns import PATTERNS
from warppiece.reference.bpe.splitter import Splitter
from warppiece.reference.bpe.vocabulary import BpeVocabulary

_draw = random.Random(0)
_COMMON = [*EXAMPLES.values(), *" \n\t'aA0." * 3]
TEXTS = [
    *map("".join, product(EXAMPLES.values(), repeat=2)),
    *("".join(_draw.choices(_COMMON, k=9)) for _ in range(1500)),
]


def words_by_passes(tables, text):
    """Between two other texts, which must make no difference."""
    backward, forward = tables.passes
    whole, outlook, symbols = f"a {text}s\n", 0, []
    for place in reversed(range(len(whole))):
        kind = tables.characters[ord(whole[place])] & CLASS_MASK
        starts_text = int(place in (0, 2, 2 + len(text)))
        outlook, symbol = divmod(int(backward[outlook, starts_text, kind]), 256)
        symbols.insert(0, symbol)
    state, starts = 0, []
    for place, symbol in enumerate(symbols):
        is_start, state = divmod(int(forward[state, symbol]), STARTS_A_WORD)
        starts += [place] * is_start
    return [whole[start:end] for start, end in pairwise(starts) if 2 <= start < 2 + len(text)]


def words_by_automaton(tables, text):
    automaton, ends = tables.automaton.ravel(), [0]
    position, state, may_end = 0, START, None
    while ends[-1] < len(text):
        kind = tables.characters[ord(text[position])] & CLASS_MASK if text[position:] else END
        entry = int(automaton[state + kind])
        may_end = position if entry & (MAY_END | ENDS) else may_end
        if entry & (ENDS | RETREATS):
            ends.append(may_end)
        position, state = may_end if entry & RETREATS else position + 1, entry & STATE_MASK
    return [text[start:end] for start, end in pairwise(ends)]


@pytest.mark.parametrize("digits", [False, True])
@pytest.mark.parametrize("name", PATTERNS)
def test_the_automaton_splits_as_its_pattern_and_its_cuts_are_true(name, digits):
    splitter = Splitter(PATTERNS[name], digits)
    tables = tables_for(BpeVocabulary({}, (), splitter))

    def words(text):
        return [word.text for word in splitter.split(Aligned.original(text))]

    def is_cut(left, right):
        return tables.cuts[ord(left)] >> MOST_RULES & tables.cuts[ord(right)]

    assert is_cut("a", " ") and is_cut("中", "。") and not is_cut(" ", "a")
    assert not any(is_cut(char, " ") for char in " \t")
    for text in TEXTS:
        assert words_by_automaton(tables, text) == (expected := words(text))
        assert words_by_passes(tables, text) == expected
        for place in range(1, len(text)):
            if is_cut(text[place - 1], text[place]):
                assert words(text[:place]) + words(text[place:]) == expected


numbers = st.integers(0, 9) | st.integers(0, NO_ID - 2)


@given(st.lists(st.tuples(numbers, numbers, numbers)), st.integers())
def test_a_pair_table_holds_the_last_value_of_each_pair(rows, seed):
    left, right, values = np.array(rows, np.int64).reshape(-1, 3).T
    table = build_pair_table(left, right, values, random.Random(seed))
    expected = {(a, b): value for a, b, value in rows}
    for one, other in ((left, right), (right, left)):
        pairs = zip(one, other, strict=True)
        assert table.find(one, other).tolist() == [expected.get(pair, NO_ID) for pair in pairs]


@settings(deadline=None)
@given(st.lists(st.text("abc", min_size=1, max_size=5), unique=True), st.randoms(), st.booleans())
def test_which_pieces_merging_leads_to(pieces, rng, is_listed):
    ids = {piece: id_ for id_, piece in enumerate(dict.fromkeys([*pieces, "a", "b"]))}
    merges = [(left, right) for left in ids for right in ids if left + right in ids]
    rng.shuffle(merges)
    vocabulary = BpeVocabulary(ids, tuple(merges) if is_listed else None)
    made = tables_for(vocabulary).merges.make_one_token([piece.encode() for piece in ids])
    expected = [set(piece) <= set(ids) and vocabulary.merge([*piece]) == [piece] for piece in ids]
    assert made.tolist() == expected

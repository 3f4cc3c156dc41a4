"""The Hypothesis strategies for WordPiece's vocabularies."""

from dataclasses import replace

from hypothesis import strategies as st

from warppiece.reference.wordpiece.normalizer import TextRules

from ...drawing import seeds, sometimes, take, weighted
from ...lexicon import Added, Lexicon
from .spec import Kind, Storage
from .vocabularies import VocabularyRecipe, make_lexicon

_STORAGES = [
    *(Storage.STRINGS, Storage.CURRENT, Storage.STRINGS, Storage.UNUSUAL),
    *(Storage.STRINGS, Storage.LEGACY, Storage.STRINGS, Storage.STRINGS),
]

text_rules = st.builds(TextRules, *[weighted({True: 3, False: 2})] * 4)

vocabulary_recipes = st.builds(
    VocabularyRecipe,
    kind=weighted({**dict.fromkeys(Kind, 12), Kind.ORDINARY: 24, Kind.HUGE: 3}),
    added=weighted({Added.NONE: 1, Added.SPECIAL: 3, Added.PLAIN: 4, Added.ANY: 2}),
    rules=text_rules,
    storage=st.sampled_from(_STORAGES),
    prefix=weighted({"##": 9, "": 1, "a": 1, "▁": 1}),
    max_word_chars=weighted({100: 30, 0: 1, 1: 1, 3: 1, 5: 2, 1100: 1, 2000: 1}),
    has_surviving_marks=sometimes(10),
    seed=seeds,
)

lexicons = vocabulary_recipes.map(make_lexicon)


def draw_lexicon(name: str, number: int) -> Lexicon:
    """That of a campaign's round."""
    (recipe,) = take(vocabulary_recipes, 1, name)
    # Hash files have kernels of their own, so even a short campaign takes each storage in turn.
    return make_lexicon(replace(recipe, storage=_STORAGES[number % len(_STORAGES)]))

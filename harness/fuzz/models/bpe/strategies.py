"""The Hypothesis strategies for byte-level BPE's vocabularies."""

from dataclasses import replace

from hypothesis import strategies as st

from ...drawing import seeds, sometimes, take, weighted
from ...lexicon import Added, Lexicon
from .spec import SPLITS, Trait
from .vocabularies import VocabularyRecipe, make_lexicon

_PERCENTS = {**dict.fromkeys(Trait, 25), Trait.TINY: 5, Trait.HUGE: 1, Trait.MISSING_BYTES: 6}
_STRIDE = 5  # through the splits, whose neighbours are alike
_ROUNDS_PER_HUGE = 40  # it is too slow to be drawn often, and too rare to be left to chance

_traits = st.fixed_dictionaries({trait: sometimes(share) for trait, share in _PERCENTS.items()})

vocabulary_recipes = st.builds(
    VocabularyRecipe,
    traits=_traits.map(lambda has: frozenset(trait for trait in has if has[trait])),
    added=weighted({Added.NONE: 4, Added.SPECIAL: 8, Added.PLAIN: 6, Added.ANY: 2}),
    split=st.sampled_from(SPLITS),
    digits=sometimes(15),
    add_prefix_space=sometimes(10),
    nfc=sometimes(25),
    ignore_merges=sometimes(35),
    seed=seeds,
)

lexicons = vocabulary_recipes.map(make_lexicon)


def draw_lexicon(name: str, number: int) -> Lexicon:
    """That of a campaign's round. Even a short campaign takes each split in turn."""
    (recipe,) = take(vocabulary_recipes, 1, name)
    split = SPLITS[number * _STRIDE % len(SPLITS)]
    is_huge = number % _ROUNDS_PER_HUGE == _ROUNDS_PER_HUGE // 2
    traits = recipe.traits | {Trait.HUGE} if is_huge else recipe.traits
    return make_lexicon(replace(recipe, split=split, traits=traits))

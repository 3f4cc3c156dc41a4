"""The Hypothesis strategies, for pytest and for `warppiece fuzz` alike.

Hypothesis draws recipes, which plain code then expands: drawing each character would cost more
than encoding it. No draw is from more than 100 values. Into a wider one Hypothesis mixes constants
from whatever modules are loaded, and a seed would no longer give the same cases everywhere.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from warppiece.harness.fuzz.batches import (
    AcrossEdge,
    BatchRecipe,
    Edge,
    Feature,
    RowCount,
    Shape,
    make_case,
)
from warppiece.harness.fuzz.case import (
    Call,
    Case,
    FileCase,
    Output,
    Padding,
    Rerun,
    Storage,
    Truncation,
)
from warppiece.harness.fuzz.coverage import MILLION, ROW_MULTIPLES
from warppiece.harness.fuzz.damaged_files import Damage, FileKind, make_file_case
from warppiece.harness.fuzz.rarity import has_rare_tokens
from warppiece.harness.fuzz.vocabularies import Added, Kind, VocabularyRecipe, make_lexicon
from warppiece.reference.vocabulary import TextRules

T = TypeVar("T")

BATCHES_PER_ROUND = 40
FILES_PER_ROUND = 8

_RARE_STEP = 4
_STORAGES = [
    *(Storage.STRINGS, Storage.CURRENT, Storage.STRINGS, Storage.UNUSUAL),
    *(Storage.STRINGS, Storage.LEGACY, Storage.STRINGS, Storage.STRINGS),
]


def weighted(weights: Mapping[T, int]) -> SearchStrategy[T]:
    """The first is the simplest. The weights add up to 100 at most."""
    return st.sampled_from([value for value, weight in weights.items() for _ in range(weight)])


def sometimes(percent: int) -> SearchStrategy[bool]:
    return weighted({False: 100 - percent, True: percent})


seeds = st.tuples(*[st.integers(0, 99)] * 6).map(
    lambda digits: sum(digit * 100**place for place, digit in enumerate(digits))
)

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

_packed_calls = partial(
    st.builds,
    Call,
    max_length=weighted({4: 3, 0: 1, 1: 1, 2: 1, 3: 1, 5: 2, 8: 5, 12: 4, 16: 4, 33: 2, 64: 2}),
    special_tokens=sometimes(65),
    tensors=st.booleans(),
    host_text=st.booleans(),
)
_hugging_face_calls = partial(
    _packed_calls,
    output=st.just(Output.HUGGING_FACE),
    pad_to_multiple_of=weighted({1: 8, 4: 2, 8: 1}),
    pad_left=sometimes(40),
    truncate_left=sometimes(40),
    mpnet=sometimes(30),
    masks=sometimes(70),
    lengths=sometimes(40),
)
_strides = weighted({0: 5, 1: 3, 2: 1, 3: 1, 7: 1})
_CALLS = {
    "ragged": st.builds(Call, output=st.sampled_from([Output.IDS, Output.FRAMED, Output.SPANS])),
    "padded": _hugging_face_calls(
        padding=st.just(Padding.LONGEST),
        truncation=st.sampled_from([Truncation.NONE, Truncation.LONGEST_FIRST]),
    ),
    "fixed width": _hugging_face_calls(
        padding=st.just(Padding.MAX_LENGTH), truncation=st.just(Truncation.LONGEST_FIRST)
    ),
    "cudf truncated": _packed_calls(
        output=st.just(Output.CUDF), truncation=st.just(Truncation.LONGEST_FIRST)
    ),
    "any options": _hugging_face_calls(
        padding=st.sampled_from(Padding),
        truncation=weighted({**dict.fromkeys(Truncation, 1), Truncation.LONGEST_FIRST: 3}),
        stride=_strides,
        pairs=st.booleans(),
        overflow=st.booleans(),
        offsets=sometimes(40),
    ),
    "cudf windows": _packed_calls(output=st.just(Output.CUDF), stride=_strides),
}
# The last two take many small operations, for each of which processes that share a GPU queue.
calls = weighted(dict(zip(_CALLS, [80, 6, 4, 3, 5, 2], strict=True))).flatmap(_CALLS.__getitem__)


@st.composite
def row_counts(draw: st.DrawFn, most: int) -> RowCount:
    scale = draw(weighted({"few": 10, "some": 85, "many": 3, "million": 2}))
    if scale == "few":
        return RowCount(min(draw(st.integers(0, 2)), most))
    multiple = draw(st.sampled_from(ROW_MULTIPLES))
    times = {"some": draw(weighted({1: 3, 2: 1, 3: 1})), "many": draw(st.integers(4, 99))}
    count = multiple * times[scale] if scale in times else MILLION
    if count > most:
        count = max(most - 1, 0) // multiple * multiple
    return RowCount(min(max(count + draw(st.sampled_from([0, -1, 1])), 0), most))


def across_edges(edges: Sequence[Edge]) -> SearchStrategy[AcrossEdge]:
    by_name = [list(group) for _, group in groupby(sorted(edges), key=lambda edge: edge.name)]
    edge = st.sampled_from(by_name).flatmap(st.sampled_from)
    return st.builds(AcrossEdge, edge, st.sampled_from(Feature))


def batch_recipes(edges: Sequence[Edge], most_rows: int) -> SearchStrategy[BatchRecipe]:
    shapes: dict[str, SearchStrategy[Shape | RowCount | AcrossEdge]] = {
        "text": weighted({**dict.fromkeys(Shape, 2), Shape.PROSE: 5, Shape.BLANK: 1}),
        "count": row_counts(most_rows),
        "edge": across_edges(edges) if edges else st.just(Shape.PROSE),
    }
    return st.builds(
        BatchRecipe,
        shape=weighted({"text": 4, "count": 2, "edge": 4}).flatmap(shapes.__getitem__),
        is_sliced=sometimes(40),
        is_damaged=sometimes(7),
        chunk_bytes=weighted({0: 4, 100: 1, 3000: 1}),
        call=calls,
        rerun=st.sampled_from(Rerun),
        seed=seeds,
    )


def cases(
    edges: Sequence[Edge] = (),
    most_rows: int = 1025,
    vocabularies: SearchStrategy[VocabularyRecipe] = vocabulary_recipes,
) -> SearchStrategy[Case]:
    """A vocabulary and a batch."""
    return st.builds(make_case, vocabularies.map(make_lexicon), batch_recipes(edges, most_rows))


file_cases: SearchStrategy[FileCase] = st.builds(
    make_file_case,
    st.sampled_from(FileKind),
    st.lists(st.sampled_from(Damage), min_size=1, max_size=2),
    seeds,
)


def draw_batches(
    campaign_seed: int, number: int, edges: Sequence[Edge], most_rows: int
) -> list[Case]:
    """A round's vocabulary and batches, which depend on nothing but the arguments."""
    name = f"{campaign_seed} {number}"
    (recipe,) = take(vocabulary_recipes, 1, f"vocabulary {name}")
    # Hash files have kernels of their own, so even a short campaign takes each storage in turn.
    lexicon = make_lexicon(replace(recipe, storage=_STORAGES[number % len(_STORAGES)]))
    batches = take(batch_recipes(edges, most_rows), BATCHES_PER_ROUND, f"batches {name}")
    if has_rare_tokens(lexicon.spec):  # the slow path would redo most of what the kernels did
        batches = batches[::_RARE_STEP]
    # Hypothesis often varies an earlier example and keeps its seed, which would repeat the text.
    return [make_case(lexicon, replace(b, seed=b.seed * 100 + i)) for i, b in enumerate(batches)]


def draw_files(campaign_seed: int, number: int) -> list[FileCase]:
    return take(file_cases, FILES_PER_ROUND, f"files {campaign_seed} {number}")


def take(strategy: SearchStrategy[T], count: int, name: str) -> list[T]:
    """Examples to run outside Hypothesis, which could not outlive a crash in one of them."""
    drawn: list[T] = []
    skipped = 1  # the first is always the simplest

    @seed(name)
    @settings(
        settings.get_profile("default"),
        max_examples=skipped + count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def collect(example: T) -> None:
        drawn.append(example)

    collect()
    return drawn[skipped:]

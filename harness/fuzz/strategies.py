"""The Hypothesis strategies, for pytest and for `warppiece fuzz` alike.

Hypothesis draws recipes, which plain code then expands: drawing each character would cost more
than encoding it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from .batches import AcrossEdge, BatchRecipe, Edge, Feature, RowCount, Shape, make_case
from .case import Call, Case, FileCase, Output, Padding, Rerun, Truncation
from .coverage import MILLION, ROW_MULTIPLES
from .damaged_files import Damage, FileKind, make_file_case
from .drawing import seeds, sometimes, take, weighted
from .lexicon import Lexicon
from .models import part_of

BATCHES_PER_ROUND = 40
FILES_PER_ROUND = 8

_RARE_STEP = 4


_frame_sizes = weighted({1: 7, 0: 2, 2: 1, 5: 1})
_calls = partial(st.builds, Call, frame_before=_frame_sizes, frame_after=_frame_sizes)
_packed_calls = partial(
    _calls,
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
    "ragged": _calls(output=st.sampled_from([Output.IDS, Output.FRAMED, Output.SPANS])),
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
    lexicons: SearchStrategy[Lexicon], edges: Sequence[Edge] = (), most_rows: int = 1025
) -> SearchStrategy[Case]:
    """A vocabulary and a batch."""
    return st.builds(make_case, lexicons, batch_recipes(edges, most_rows))


file_cases: SearchStrategy[FileCase] = st.builds(
    make_file_case,
    st.sampled_from(FileKind),
    st.lists(st.sampled_from(Damage), min_size=1, max_size=2),
    seeds,
)


def draw_batches(
    campaign_seed: int, number: int, edges: Sequence[Edge], most_rows: int, model: str = "wordpiece"
) -> list[Case]:
    """A round's vocabulary and batches, which depend on nothing but the arguments."""
    name = f"{campaign_seed} {number}"
    lexicon = part_of(model, "strategies").draw_lexicon(f"vocabulary {name}", number)
    batches = take(batch_recipes(edges, most_rows), BATCHES_PER_ROUND, f"batches {name}")
    if lexicon.spec.has_rare_tokens():  # the slow path would redo most of what the kernels did
        batches = batches[::_RARE_STEP]
    # Hypothesis often varies an earlier example and keeps its seed, which would repeat the text.
    return [make_case(lexicon, replace(b, seed=b.seed * 100 + i)) for i, b in enumerate(batches)]


def draw_files(campaign_seed: int, number: int) -> list[FileCase]:
    return take(file_cases, FILES_PER_ROUND, f"files {campaign_seed} {number}")

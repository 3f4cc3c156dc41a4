"""The classes of case that a campaign should reach, and which of them a case is in.

They are read from the case as it was run, not from what its recipe aimed at.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import accumulate, product

import numpy as np

from warppiece.implementations.packing.layout import METADATA, SAMPLES

from .batches import ALIGNMENT, Feature
from .case import BLANK, Batch, Call, Case, Output, Padding, Rerun, Spec, Truncation
from .characters import character_classes, classes_of
from .lexicon import Added
from .oracle import Oracle
from .packing import BOUNDS

ROW_MULTIPLES = (32, 64, 128, 256, 1024)
MILLION = 1_000_000

_SIDES = {-1: "one under", 0: "at", 1: "one over"}
_FRAME_SIZES = ("no", "one", "several")
_INVALID = "text: invalid UTF-8"
_SLICED, _UNALIGNED = "buffer: sliced", "buffer: unaligned"
_SWITCHES = [name for name, default in asdict(Call()).items() if default is False]
_REFUSED, _UNEVEN = "call: refused", "call: rows of unequal width"
_ROWS_OF_64 = "call: a multiple of 64 rows"
_WINDOWS = {Output.HUGGING_FACE: "call: overflowing windows", Output.CUDF: "call: cuDF's windows"}
_OVERLAP = "call: windows that overlap"


def wanted_text_classes(spec: type[Spec], most_rows: int) -> set[str]:
    """Those that do not depend on how a backend is called."""
    counts = [0, 1, MILLION, *(m + side for m in ROW_MULTIPLES for side in _SIDES)]
    return {
        *(name for count in counts if count <= most_rows for name in _row_classes(count)),
        *(f"character: {name}" for name in character_classes()),
        *spec.wanted_classes(of_backend=False),
        *(f"added tokens: {added}" for added in Added),
    }


def wanted_classes(spec: type[Spec], edge_names: Iterable[str], most_rows: int) -> set[str]:
    return wanted_text_classes(spec, most_rows) | {
        *(
            _edge_class(name, feature)
            for name in edge_names
            for feature in (*Feature, *spec.features)
        ),
        *spec.wanted_classes(of_backend=True),
        *(f"frame: {size} {side}" for size in _FRAME_SIZES for side in ("before", "after")),
        *(f"output: {output}" for output in Output),
        *(f"rerun: {rerun}" for rerun in Rerun),
        *(f"call: {switch}" for switch in _SWITCHES),
        *(f"truncation: {truncation}" for truncation in Truncation),
        *(f"padding: {padding}" for padding in Padding),
        *(_REFUSED, _UNEVEN, _OVERLAP, *_WINDOWS.values()),
        *([_ROWS_OF_64] if most_rows >= 64 else []),
        *(_INVALID, _SLICED, _UNALIGNED),
    }


def classify(case: Case, oracle: Oracle, edges: Mapping[str, int]) -> set[str]:
    spec, batch = case.vocabulary, case.batch
    try:
        rows = [row.decode() for row in set(batch.rows)]
    except UnicodeDecodeError:
        return {_INVALID}  # no token was compared
    found = {*case.labels, *_row_classes(batch.count), *spec.classes(rows)}
    found |= {f"output: {batch.call.output}", f"rerun: {batch.rerun}"}
    if batch.call.output is Output.FRAMED:
        sides = zip(map(len, batch.call.frame), ("before", "after"), strict=True)
        found |= {f"frame: {_FRAME_SIZES[min(size, 2)]} {side}" for size, side in sides}
    if batch.call.is_packed:
        found.update(_call_classes(batch, oracle))
    characters = set("".join(rows))
    found |= {f"character: {name}" for name in frozenset().union(*map(classes_of, characters))}
    if characters and not any(len(oracle.encode_row(row).ids) for row in batch.rows):
        found.add(BLANK)
    if batch.before:
        found.add(_SLICED)
    if (batch.skew + len(batch.before)) % ALIGNMENT:
        found.add(_UNALIGNED)
    elif not batch.call.is_packed:  # which may divide its work elsewhere, and drops tokens
        # Only the first edge of an aligned text is sure to be where the backend says.
        for name, size in edges.items():
            found |= {_edge_class(name, feature) for feature in _features_at(batch, oracle, size)}
    return found


def _call_classes(batch: Batch, oracle: Oracle) -> Iterator[str]:
    """Of Hugging Face's call or cuDF's. An option counts only if the call gave outputs."""
    call, outputs = batch.call, oracle.expect(batch)
    if not isinstance(outputs, dict):
        yield _REFUSED
        return
    yield from (f"call: {switch}" for switch in _SWITCHES if getattr(call, switch))
    if call.output is Output.HUGGING_FACE:
        yield from (f"truncation: {call.truncation}", f"padding: {call.padding}")
    if BOUNDS in outputs and len(set(np.diff(outputs[BOUNDS]))) > 1:
        yield _UNEVEN
    if batch.count and batch.count % 64 == 0:
        yield _ROWS_OF_64
    sources = outputs[METADATA][:, 0] if METADATA in outputs else outputs.get(SAMPLES, ())
    if len(set(sources)) < len(sources):
        yield from [_WINDOWS[call.output], *[_OVERLAP] * bool(call.stride)]


def _features_at(batch: Batch, oracle: Oracle, edge: int) -> Iterator[str]:
    offsets = list(accumulate(map(len, batch.rows), initial=0))
    if edge >= offsets[-1]:
        return
    if boundaries := offsets.count(edge):
        yield Feature.ROW_BOUNDARY if boundaries == 1 else Feature.EMPTY_ROWS
        return
    index = int(np.searchsorted(offsets, edge)) - 1
    row, place = batch.rows[index], edge - offsets[index]
    yield from oracle.spec.features_at(row, place)
    if row[place] & 0xC0 == 0x80:
        yield Feature.CHARACTER
    tokens = oracle.encode_row(row)
    begins, ends = np.asarray(tokens.spans).T
    for token in np.flatnonzero(begins < place)[-1:]:
        is_cut = ends[token] > place
        if is_cut and tokens.ids[token] in oracle.added_ids:
            yield Feature.ADDED_TOKEN
        elif is_cut or not np.asarray(tokens.word_starts)[token + 1 : token + 2].all():
            yield Feature.WORD


def _row_classes(count: int) -> Iterator[str]:
    if count < 2:
        yield f"rows: {count}"
        return
    if count >= MILLION - 1:
        yield "rows: a million"
    for multiple, (side, words) in product(ROW_MULTIPLES, _SIDES.items()):
        if (count - side) % multiple == 0:
            yield f"rows: {words} a multiple of {multiple}"


def _edge_class(name: str, feature: str) -> str:
    return f"edge: {feature} at {name}"

"""The commonest call, for unpadded lists of single texts, without laying its rows out in arrays."""

from itertools import pairwise
from typing import Any

from warppiece._rows.tensors import LIST_BYTES
from warppiece._rows.windows import DO_NOT_PAD
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.engine import Engine
from warppiece.implementations.packing.layout import IDS, MASK, TYPES, Layout
from warppiece.implementations.packing.room import require_room

from .batch import Batch
from .options import Options

_CONSTANTS = {MASK: [1], TYPES: [0]}
_OUTPUTS = frozenset((IDS, *_CONSTANTS))


def plain_lists(backend: Engine, batch: Batch, options: Options) -> dict[str, Any] | None:
    """None for any other call, and for any backend but `cpu`."""
    layout = options.fit.layout
    is_plain = options.is_plain and options.fit.padding == DO_NOT_PAD and batch.word_bounds is None
    if not (is_plain and _OUTPUTS.issuperset(layout.outputs) and isinstance(backend, CpuBackend)):
        return None
    ragged = backend.encode_framed(batch.text, layout.frame)
    ids, longest = ragged.ids, layout.keep + layout.frame.size
    kept = len(ids) if len(ids) <= longest else int(ragged.lengths.clip(max=longest).sum())
    require_room(kept * len(layout.outputs) * LIST_BYTES, f"lists for {kept:,} tokens")
    if kept == len(ids):
        rows = ragged.to_lists()
    else:
        rows = [_truncated(ids[a:b], layout) for a, b in pairwise(ragged.offsets.tolist())]
    lists = {IDS: rows}
    for name in layout.outputs[1:]:
        lists[name] = [_CONSTANTS[name] * len(row) for row in rows]
    return lists


def _truncated(row: Any, layout: Layout) -> Any:
    excess = len(row) - layout.frame.size - layout.keep
    if excess <= 0:
        return row.tolist()
    cut = len(layout.frame.before) + (0 if layout.keep_end else layout.keep)
    return row[:cut].tolist() + row[cut + excess :].tolist()

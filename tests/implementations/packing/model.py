"""Random packing jobs, and what they should give, worked out a row at a time with lists."""

import random
from itertools import accumulate

import numpy as np

from warppiece.implementations.packing import layout as names
from warppiece.implementations.packing.layout import NO_LIMIT, Layout, Origins, Windows
from warppiece.implementations.ragged import Frame, Ragged


def random_job(seed):
    """The arguments of `Engine.pack`, and each output as a flat list."""
    pick = random.Random(seed)
    counts = [pick.choice([0, 1, 2, 7, 33, 300]) for _ in range(pick.choice([0, 1, 2, 9]))]
    offsets = list(accumulate(counts, initial=0))
    total = offsets[-1]
    ragged = Ragged(np.arange(1000, 1000 + total, dtype=np.int32), np.array(offsets))
    origins = Origins(np.arange(2 * total).reshape(-1, 2) + 5, np.arange(total) + 7)
    dtype = pick.choice([np.int64, np.int32, np.uint32])
    possible = set(names.OUTPUTS) - (
        {names.WORDS, names.SEQUENCES} if dtype is np.uint32 else set()
    )
    if pick.random() < 0.3:
        possible = {names.IDS, names.MASK, names.TYPES}
    layout = Layout(
        tuple(pick.sample(sorted(possible), pick.randint(1, len(possible)))),
        width=None,
        keep=pick.choice([0, 1, 7, NO_LIMIT]),
        keep_end=pick.random() < 0.5,
        frame=Frame(*(pick.choice([(), (), (n,), (n,), (n, n + 10, n + 20)]) for n in (101, 102))),
        between=pick.choice([(), (103,), (103, 104), (103, 104, 105)]),
        second_type_id=pick.randint(0, 1),
        pad_id=pick.randint(0, 1),
        pad_left=pick.random() < 0.5,
        multiple=pick.choice([1, 8]),
        dtype=dtype,
    )
    layout = layout._replace(opening=pick.randint(0, len(layout.between)))
    windows, texts = _random_windows(pick, offsets, layout)
    rows = [_row(parts, layout) for parts in texts]
    longest = max(map(len, rows), default=0)
    if windows and pick.random() < 0.4:
        widths = [len(row) + pick.randint(0, 1) for row in rows]
        windows = windows._replace(bounds=np.array(list(accumulate(widths, initial=0))))
    elif pick.random() < 0.5:
        layout = layout._replace(width=longest + pick.randint(0, 3))
        widths = [layout.width] * len(rows)
    else:
        widths = [longest + -longest % layout.multiple] * len(rows)
    if windows:
        windows = windows._replace(samples=np.arange(len(rows)) // 2)
    else:
        layout = _without(layout, names.SAMPLES)
    if len(layout.frame.after) in widths:  # no column for the metadata to name
        layout = _without(layout, names.METADATA)
    return (ragged, layout, windows, origins), _expected(rows, widths, texts, layout)


def _without(layout, output):
    return layout._replace(outputs=tuple(name for name in layout.outputs if name != output))


def _random_windows(pick, offsets, layout):
    """The table or None, and the ranges of tokens in each output row."""
    if pick.random() < 0.4:
        whole = map(range, offsets, offsets[1:])
        cut = (
            (lambda r: r[max(len(r) - layout.keep, 0) :])
            if layout.keep_end
            else (lambda r: r[: layout.keep])
        )
        return None, [[cut(row)] for row in whole]
    sides = pick.randint(1, 2)
    texts = [
        [range(*sorted(pick.choices(range(offsets[-1] + 1), k=2))) for _ in range(sides)]
        for _ in range(pick.choice([0, 1, 6]))
    ]
    table = np.array([[(r.start, len(r)) for r in parts] for parts in texts], np.int64)
    return Windows(*table.reshape(-1, 2 * sides).T), texts


def _row(texts, layout):
    """Each cell as (id, mask, type, special, sequence, word, offsets)."""

    def template(ids, type_id=0):
        return [(id_, 1, type_id, 1, -1, -1, (0, 0)) for id_ in ids]

    def text(index, type_id=0):
        return [
            (1000 + t, 1, type_id, 0, index, t + 7, (2 * t + 5, 2 * t + 6)) for t in texts[index]
        ]

    before, after = layout.frame
    row = template(before) + text(0)
    if len(texts) == 1:
        return row + template(after)
    second, closing = layout.second_type_id, len(layout.between) - layout.opening
    row += template(layout.between[:closing]) + template(layout.between[closing:], second)
    return row + text(1, second) + template(after, second)


def _expected(rows, widths, texts, layout):
    cells, metadata = [], []
    for index, (row, width) in enumerate(zip(rows, widths, strict=True)):
        padding = [(layout.pad_id, 0, 0, 1, -1, -1, (0, 0))] * (width - len(row))
        cells += padding + row if layout.pad_left else row + padding
        first = len(padding) * layout.pad_left + len(layout.frame.before)
        last = min(first + max(len(texts[index][0]) - 1, 0), width - 1 - len(layout.frame.after))
        metadata += [index, first, last]
    outputs = {name: [cell[i] for cell in cells] for i, name in enumerate(names.OUTPUTS[:7])}
    outputs[names.OFFSETS] = [end for pair in outputs[names.OFFSETS] for end in pair]
    outputs |= {names.LENGTHS: widths, names.METADATA: metadata}
    outputs[names.SAMPLES] = [row // 2 for row in range(len(rows))]
    return {name: outputs[name] for name in layout.outputs}

"""Where an Arrow stream ends, and how much of a table is decoded at once."""

import io
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.support import read
from warppiece._corpus.reading import read_blocks
from warppiece._corpus.reading.model import Piece, Reading, Request
from warppiece._corpus.reading.sources import find_sources

BLOCK_BYTES = 1 << 18
LONG = "word " * 10_000
COPIES = 1000


def stream_and_cuts(batch, **options):
    out, cuts = io.BytesIO(), []
    with pa.ipc.new_stream(out, batch.schema, options=pa.ipc.IpcWriteOptions(**options)) as file:
        for _ in range(3):
            file.write_batch(batch)
            cuts.append(out.tell())
    return out.getvalue(), cuts


@pytest.mark.parametrize(
    "columns",
    [
        *({"text": ["x" * size]} for size in range(1, 9)),
        {"text": ["a", "b"], "label": pa.array([-1, 0], pa.int32())},  # the bytes of the mark
    ],
)
@pytest.mark.parametrize("legacy", [False, True])
def test_a_stream_that_is_cut_between_batches(columns, legacy):
    data, cuts = stream_and_cuts(pa.record_batch(columns), use_legacy_format=legacy)
    for whole in (data, data + bytes(64)):
        Path("in.arrows").write_bytes(whole)
        assert read("in.arrows") == columns["text"] * 3
    for cut in cuts:
        Path("in.arrows").write_bytes(data[:cut])
        with pytest.raises(ValueError, match=r"cut short.*no end-of-stream mark"):
            read("in.arrows")


def test_streams_that_were_joined():
    data, _ = stream_and_cuts(pa.record_batch({"text": ["a"]}))
    Path("in.arrows").write_bytes(data * 2)
    with pytest.raises(ValueError, match="more follows its end-of-stream mark"):
        read("in.arrows")


def assert_bounded(name, rows, **options):
    pieces = list(map(Piece, find_sources([name], None, [])))
    before, count = pa.total_allocated_bytes(), 0
    for block in read_blocks(pieces, Request(Reading(**options), BLOCK_BYTES)):
        found = block.parse(block.read())
        count += len(found.text)
        assert len(found.text.data) + (found.kept.nbytes if found.kept else 0) < 2.1 * BLOCK_BYTES
        assert pa.total_allocated_bytes() - before < len(LONG) * COPIES // 4
    assert count == rows


@pytest.mark.parametrize("first", [[], [None], list(map(str, range(3000)))], ids=len)
@pytest.mark.parametrize(
    "shape", ["text", "struct", "kept list", "kept fixed", "delta", "categories"]
)
def test_parquet_with_one_long_text_repeated(shape, first):
    rows = first + [LONG] * COPIES
    table, options, style = pa.table({"text": rows}), {}, {}
    if shape == "struct":
        table, options = pa.table({"a": [{"b": row} for row in rows]}), {"column": "a.b"}
    elif shape == "kept list":
        table = pa.table({"text": ["a"] * len(rows), "k": [row and [row] for row in rows]})
        options = {"keep": ("k",)}
    elif shape == "kept fixed":
        fixed = pa.repeat(pa.scalar(LONG.encode(), pa.binary(len(LONG.encode()))), len(rows))
        table, options = pa.table({"text": ["a"] * len(rows), "k": fixed}), {"keep": ("k",)}
    elif shape == "delta":
        style = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    elif shape == "categories":
        table = pa.table({"text": table["text"].dictionary_encode()})
    pq.write_table(table, "in.parquet", **style)
    assert Path("in.parquet").stat().st_size < 100_000
    assert_bounded("in.parquet", len(rows), **options)


def test_parquet_whose_long_rows_are_all_at_the_end():
    rows = ["a"] * 1_000_000 + [LONG[:5000]] * 8000
    pq.write_table(pa.table({"text": rows}), "in.parquet", len(rows), use_dictionary=False)
    before = pa.total_allocated_bytes()
    pieces = list(map(Piece, find_sources(["in.parquet"], None, [])))
    # By their average, one batch would take every long row.
    blocks = read_blocks(pieces, Request(Reading(), 2 * BLOCK_BYTES))
    assert max(pa.total_allocated_bytes() - before for _ in blocks) < 5000 * 8000 * 3 // 4


def test_small_row_groups_are_decoded_whole_and_fill_the_blocks():
    rows = [f"{n:50}" for n in range(12_000)]
    pq.write_table(pa.table({"text": rows}), "in.parquet", 3000)
    pieces = list(map(Piece, find_sources(["in.parquet"], None, [])))
    texts = [block.read()[0] for block in read_blocks(pieces, Request(Reading(), BLOCK_BYTES))]
    assert [list(map(len, text.chunks)) for text in texts] == [[3000, 3000]] * 2


@pytest.mark.parametrize("shape", ["dictionary", "views"])
def test_arrow_with_one_long_text_repeated(shape):
    if shape == "views":
        column = pa.repeat(pa.scalar(LONG, pa.string_view()), COPIES)
    else:
        column = pa.DictionaryArray.from_arrays([0] * COPIES, [LONG, *map(str, range(3000))])
    table = pa.table({"text": column})
    with pa.ipc.new_file("in.arrow", table.schema) as file:
        file.write_table(table)
    assert_bounded("in.arrow", COPIES)

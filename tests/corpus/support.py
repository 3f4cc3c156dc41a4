import json
import string
import struct
import warnings
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from warppiece._corpus.reading import content, extents, read_blocks, split
from warppiece._corpus.reading.model import Piece, Reading, Request
from warppiece._corpus.reading.sources import find_sources
from warppiece.implementations.text import decode_row

# A piece for each character, so that any change in a text changes its ids.
_LETTERS = string.ascii_lowercase + string.digits
PIECES = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
    *(_LETTERS + string.punctuation),
    *(f"##{letter}" for letter in _LETTERS),
]
ROWS = ["Hello, world", "", "Café; 中", "NA", "007", 'She said "yes"', "null", "a\ttab"]


def numbered(count):
    return [f"row {n} {'x' * (n % 17)}" if n % 11 else "" for n in range(count)]


def write_lines(path, rows):
    Path(path).write_bytes("".join(f"{row}\n" for row in rows).encode())
    return path


def read(path, block_bytes=1 << 20, piece_bytes=None, **options):
    """The text of each row, as a backend would get it."""
    reading, rows = Reading(**options), []
    (source,) = find_sources([path], None, [])
    pieces = split(source, reading, piece_bytes) if piece_bytes else [Piece(source)]
    for block in read_blocks(pieces, Request(reading, block_bytes)):
        found = block.parse(block.read())
        for note in block.notes + found.notes:
            warnings.warn(note, stacklevel=2)
        rows += [decode_row(found.text, row) for row in range(len(found.text))]
    return rows


@contextmanager
def small_samples():
    """So that looking at the start of a tiny file does not read all of it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(extents, "SAMPLE_BYTES", 6)
        patch.setattr(content, "_SNIFFED_BYTES", 4)
        yield


def load(path):
    """Any output, as a list for each column."""
    path = Path(path)
    if path.suffix == ".jsonl":
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        return {name: [row[name] for row in rows] for name in (rows or [["input_ids"]])[0]}
    if path.suffix == ".arrow":
        return pa.ipc.open_file(path.read_bytes()).read_all().to_pydict()
    if path.suffix == ".bin":
        return {"input_ids": load_megatron(path)}
    if path.suffix != ".npy":
        return pq.read_table(path).to_pydict()
    bounds = list(pairwise(np.load(path.with_suffix(".offsets.npy"))))
    flat = {name: path.with_suffix(f".{name}.npy") for name in ("token_type_ids", "attention_mask")}
    flat["input_ids"] = path
    arrays = {name: np.load(file) for name, file in flat.items() if file.exists()}
    found = {name: [array[a:b].tolist() for a, b in bounds] for name, array in arrays.items()}
    if (windows := path.with_suffix(".window.npy")).exists():
        found["window"] = np.load(windows).tolist()
    return found


def load_megatron(path):
    index, data = path.with_suffix(".idx").read_bytes(), path.read_bytes()
    magic, version, code, rows, documents = struct.unpack_from("<9sQBQQ", index)
    assert (magic, version, documents, len(index)) == (b"MMIDIDX\0\0", 1, rows + 1, 42 + 20 * rows)
    tables = struct.unpack_from(f"<{rows}i{rows}q{documents}q", index, 34)
    lengths, places, starts = tables[:rows], tables[rows : 2 * rows], tables[2 * rows :]
    kind = np.dtype({8: "<u2", 4: "<i4"}[code])
    assert (starts, len(data)) == (tuple(range(documents)), kind.itemsize * sum(lengths))
    return [np.frombuffer(data, kind, *row).tolist() for row in zip(lengths, places, strict=True)]


def listing(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())

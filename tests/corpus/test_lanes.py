"""Several files, or row groups, read at once."""

import gzip
import threading
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.support import listing, load, numbered, write_lines
from warppiece import encode_files
from warppiece._corpus import pipeline
from warppiece._corpus.progress import Progress
from warppiece._corpus.writing.spool import Spool

ROWS = numbered(900)
PATIENCE = 60


@pytest.fixture(autouse=True)
def many_threads(small_blocks, monkeypatch):
    monkeypatch.setenv("WARPPIECE_THREADS", "3")


def write_archives(rows=ROWS):
    for number in range(6):
        lines = "".join(f"{row}\n" for row in rows[150 * number : 150 * (number + 1)])
        Path(f"{number}.txt.gz").write_bytes(gzip.compress(lines.encode(errors="surrogateescape")))
    return "*.gz"


def write_groups():
    pq.write_table(pa.table({"text": ROWS, "n": range(900)}), "in.parquet", row_group_size=150)
    return "in.parquet"


@pytest.fixture
def first_waits(monkeypatch):
    """The first stretch is not read until a later one has had to put output on disk."""
    spilled, spill, read_blocks = threading.Event(), Spool._spill, pipeline.read_blocks

    def held_back(pieces, request):
        if pieces[0].source.name in ("0.txt.gz", "in.parquet") and not pieces[0].start:
            assert spilled.wait(PATIENCE)
        return read_blocks(pieces, request)

    monkeypatch.setattr(Spool, "_spill", lambda *given: spilled.set() or spill(*given))
    monkeypatch.setattr(pipeline, "read_blocks", held_back)


@pytest.mark.parametrize("write", [write_archives, write_groups])
@pytest.mark.parametrize("output", ["out.npy", "out.bin", "out.jsonl", "out.parquet"])
def test_later_rows_wait_for_their_turn(write, output, tok, ids, first_waits):
    assert encode_files(write(), output, tok).rows == len(ROWS)
    assert load(output) == {"input_ids": ids(ROWS)}
    assert not [name for name in listing() if name.startswith(".")]


@pytest.mark.parametrize("options", [{"pack": 33}, {"max_length": 6, "windows": True, "keep": "n"}])
def test_the_number_of_threads_changes_no_byte(options, tok, monkeypatch):
    for threads in "17":
        monkeypatch.setattr(pipeline, "_MOST_THREADS", int(threads))
        encode_files(write_groups(), f"{threads}.parquet", tok, **options)
    assert Path("1.parquet").read_bytes() == Path("7.parquet").read_bytes()


def test_the_first_fault_in_the_input_is_the_one_raised(tok, first_waits):
    rows = [f"{row}\udcff" if n in (140, 160) else row for n, row in enumerate(ROWS)]
    inputs, before = [write_archives(rows), write_lines("z.parquet", ["PAR1"])], listing()
    with pytest.raises(ValueError, match=r"0\.txt\.gz, line 141: not valid UTF-8"):
        encode_files(inputs, "out.npy", tok)
    assert listing() == before
    assert not [each for each in threading.enumerate() if each.name.startswith("warppiece-")]


def test_a_parquet_file_that_is_replaced_is_read_as_it_was(tok, ids, monkeypatch):
    monkeypatch.setattr(pipeline, "_MOST_THREADS", 1)
    for name, word in (("in.parquet", "old"), ("new.parquet", "new")):
        pq.write_table(pa.table({"text": [word] * 900}), name, row_group_size=9, compression="none")
    new = [Path("new.parquet")]
    monkeypatch.setattr(Progress, "add", lambda *_: new and new.pop().replace("in.parquet"))
    encode_files("in.parquet", "out.npy", tok)
    assert (new, load("out.npy")) == ([], {"input_ids": ids(["old"] * 900)})


def test_standard_output_needs_no_disk(tok, monkeypatch, capsys):
    monkeypatch.delattr(Spool, "append")
    encode_files(write_archives(), None, tok)
    assert capsys.readouterr().out.count("\n") == len(ROWS)


def test_a_row_of_a_later_group_is_counted_from_the_start_of_the_file(tok):
    text = pa.array([b"\xff" if n == 700 else b"abc" for n in range(900)]).view(pa.string())
    pq.write_table(pa.table({"text": text}), "in.parquet", row_group_size=150, use_dictionary=False)
    with pytest.raises(ValueError, match=r"in\.parquet, row 700: not valid UTF-8"):
        encode_files("in.parquet", "out.npy", tok)


def test_a_bad_row_comes_before_damage_to_the_next_group(tok):
    text = pa.array([b"abc", b"\xff", b"spoilt"]).view(pa.string())
    style = {"compression": "none", "write_statistics": False, "write_page_checksum": True}
    pq.write_table(pa.table({"text": text}), "in.parquet", 2, **style)
    Path("in.parquet").write_bytes(Path("in.parquet").read_bytes().replace(b"spoilt", b"broken"))
    with pytest.raises(ValueError, match=r"in\.parquet, row 1: not valid UTF-8"):
        encode_files("in.parquet", "out.npy", tok)

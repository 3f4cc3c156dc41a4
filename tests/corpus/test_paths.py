"""Folders that Spark wrote, names that look like URIs, and two jobs with one output."""

import errno
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.support import listing, load, write_lines
from warppiece import encode_files
from warppiece._corpus.progress import Progress


def saved(name, text, **others):
    path, record = Path(name), {"text": text, **others}
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        with path.open("wb") as file:
            pq.write_table(pa.Table.from_pylist([record]), file)
    else:
        lines = {".txt": [text], ".csv": [",".join(record), ",".join(record.values())]}
        lines |= {".jsonl": [json.dumps(record)], ".json": [json.dumps([record])]}
        write_lines(path, lines[path.suffix])
    return name


@pytest.mark.parametrize("given", ["t", "t/**/*.parquet", "t/*"])
def test_sparks_own_folders_are_passed_over(given, tok, ids):
    saved("t/_day=1/part-0.parquet", "a")
    saved("t/part-1.parquet", "b")
    saved("t/_temporary/0/part-1.parquet", "b")
    saved("t/_delta_log/00.checkpoint.parquet", "log")
    write_lines("t/_delta_log/00.json", ['{"commitInfo": {}}'])
    write_lines("t/_delta_log/_last_checkpoint", ["{}"])
    with pytest.warns(UserWarning, match="t/_delta_log, t/_temporary; without its log") as seen:
        encode_files(given, "out.npy", tok)
    assert len(seen) == 1
    assert load("out.npy")["input_ids"] == ids(["a", "b"])


def test_sparks_own_files_are_passed_over(tok):
    saved("t/part-0.parquet", "a")
    for name in ("_metadata", "_common_metadata", "_committed_12", "_started_12"):
        write_lines(f"t/{name}", ["{}"])
    with pytest.warns(UserWarning, match="passed over.*_committed_12"):
        assert encode_files("t", "out.npy", tok, format="parquet").rows == 1


@pytest.mark.parametrize("given", ["t/_raw", "t/_raw/a.txt", "*/_raw/*.txt", "t/_*/a.txt"])
def test_such_a_folder_is_read_if_it_is_named(given, tok):
    saved("t/_raw/a.txt", "a")
    assert encode_files(given, "out.npy", tok).rows == 1


def test_such_a_folder_is_read_if_there_is_nothing_else(tok):
    saved("t/_raw/a.txt", "a")
    with pytest.warns(UserWarning, match="data only under names that start with '_'"):
        assert encode_files("t", "out.npy", tok).rows == 1


def test_parts_that_were_begun_with_such_a_folder_are_finished_with_it(tok, ids):
    encode_files([saved("t/_more/a.txt", "a"), saved("t/b.txt", "b")], "parts", tok)
    Path("parts/part-00001-of-00002.parquet").unlink()
    with pytest.warns(UserWarning, match="parts was begun with t/_more as data"):
        assert encode_files("t", "parts", tok).parts_kept == 1
    assert load("parts")["input_ids"] == ids(["a", "b"])
    for overwrite in (True, False):
        with pytest.warns(UserWarning, match="passed over"):
            encode_files("t", "parts", tok, overwrite=overwrite)
        assert load("parts")["input_ids"] == ids(["b"])


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "json", "csv", "txt"])
@pytest.mark.parametrize("output", ["out.jsonl", "parts"])
def test_a_partition_column_can_be_kept(suffix, output, tok, ids):
    saved(f"t/month=01/city=New%20York/a.{suffix}", "a")
    saved(f"t/month=02/city=__HIVE_DEFAULT_PARTITION__/a.{suffix}", "b")
    saved("t/month=03/city=Rome/a.csv", "c", city="Roma")
    encode_files("t", output, tok, keep=["city", "month"])
    kept = {"city": ["New York", None, "Roma"], "month": ["01", "02", "03"]}
    assert load(output) == {"input_ids": ids(["a", "b", "c"]), **kept}


@pytest.mark.parametrize("name", ["tokens-02:56", "run:1", "~", "a%20b#c?"])
def test_a_local_name_is_not_taken_for_a_uri(name, tok, ids):
    source = saved(f"{name}.parquet", "a")
    assert [encode_files(source, f"{name}/", tok).parts_kept for _ in range(2)] == [0, 1]
    encode_files(source, f"{name}.out.parquet", tok)
    assert load(Path(name).absolute()) == {"input_ids": ids(["a"])}
    assert load(Path(f"{name}.out.parquet").absolute()) == {"input_ids": ids(["a"])}


@pytest.mark.parametrize(
    "uri", ["s3://bucket/a/", "hf://a/*.parquet", "file:///a.npy", "new://a.npy", Path("gs://a/b")]
)
def test_a_uri_is_refused(uri, tok):
    with pytest.raises(ValueError, match=r"is a URI, but only local paths .*download it"):
        encode_files(uri, "out.npy", tok)
    with pytest.raises(ValueError, match=r"is a URI, but only local paths .*copy the result"):
        encode_files(saved("in.txt", "a"), uri, tok)
    assert listing() == ["in.txt"]


def meanwhile(monkeypatch, action):
    """Do something once, while the next job is writing."""

    def add(*_):
        monkeypatch.setattr(Progress, "add", original)
        action()

    original = Progress.add
    monkeypatch.setattr(Progress, "add", add)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *((name, name) for name in ("out.npy", "out.jsonl", "out.parquet", "out.arrow", "parts")),
        ("out.npy", "out.offsets.npy"),
        ("out.jsonl", "link.jsonl"),
    ],
)
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_second_job_with_the_same_output_is_refused(
    first, second, overwrite, tok, ids, monkeypatch
):
    def second_job():
        with pytest.raises(FileExistsError, match=f"another job is writing {second}"):
            encode_files(saved("b.txt", "b"), second, tok, overwrite=overwrite)

    Path("link.jsonl").symlink_to("out.jsonl")
    meanwhile(monkeypatch, second_job)
    encode_files(saved("a.txt", "a"), first, tok)
    assert "b.txt" in listing()
    assert load(first) == {"input_ids": ids(["a"])}
    assert not list(Path().rglob(".*"))


def test_outputs_whose_long_names_start_alike_leave_each_other_alone(tok, ids, monkeypatch):
    first, second = (f"{'x' * 60}-{n}.jsonl" for n in range(2))
    meanwhile(monkeypatch, lambda: encode_files(saved("b.txt", "b"), second, tok))
    encode_files(saved("a.txt", "a"), first, tok)
    assert load(first)["input_ids"] + load(second)["input_ids"] == ids(["a", "b"])


def test_a_file_system_without_locks(tok, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    assert encode_files(saved("a.txt", "a"), "out.jsonl", tok).rows == 1
    assert listing() == ["a.txt", "out.jsonl", "out.jsonl.meta"]

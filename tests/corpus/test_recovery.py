"""Jobs that are stopped, and run again."""

import json
import os
import signal
import threading
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.corpus.support import PIECES, listing, load, numbered, write_lines
from tests.tiny import run_python
from warppiece import Tokenizer, encode_files
from warppiece._corpus import parts

MANY = [*numbered(300), "poison", *numbered(100)]

PROGRAM = """if True:
    import os, resource, sys
    from warppiece._cli import main
    from warppiece._corpus import parts, pipeline
    pipeline.BLOCK_BYTES, parts.PART_BYTES = 300, 1000
    os.chdir(os.environ["MORTAL_FOLDER"])
    if most := int(os.environ["MOST_BYTES"]):
        sys.dont_write_bytecode = True
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
    sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def text_file(in_a_scratch_folder, small_blocks):
    write_lines("in.txt", MANY)


def stopped_job(vocab, output, stop, *options):
    """A command that gets a signal midway, or may write files of only so many bytes."""
    backend = "tests.corpus.plugins:Mortal" if isinstance(stop, str) else "reference"
    environment = {"MORTAL_FOLDER": str(Path.cwd()), "MORTAL_SIGNAL": str(stop)}
    environment |= {"MOST_BYTES": "0" if isinstance(stop, str) else str(stop)}
    environment |= {"WARPPIECE_THREADS": "1", "PYTHONPATH": str(Path(__file__).parents[2])}
    arguments = ["encode", "in.txt", "--model", vocab, "--backend", backend, "-o", output]
    # A shell's background job ignores Ctrl-C, and its children would too.
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n" + PROGRAM
    return run_python("-c", program, *arguments, *options, env=environment)


def identities(folder):
    return {path.name: path.stat().st_ino for path in Path(folder).glob("part-*")}


@pytest.mark.parametrize(("stop", "status"), [("SIGKILL", -signal.SIGKILL), ("SIGINT", 130)])
def test_a_stopped_folder_job_does_just_the_missing_parts(stop, status, vocab, tok, ids):
    assert stopped_job(vocab, "parts", stop).returncode == status
    before = identities("parts")
    assert before
    assert "_SUCCESS" not in listing("parts")
    summary = encode_files("in.txt", "parts", tok)
    assert load("parts") == {"input_ids": ids(MANY)}
    assert before.items() <= identities("parts").items()
    assert summary.parts_kept == len(before) == len(identities("parts")) - summary.parts_written
    assert listing("parts") == ["_SUCCESS", *sorted(identities("parts"))]


def test_a_job_that_is_killed_while_packing_resumes_to_the_same_bytes(model, tok_of):
    stopped = stopped_job(model("gpt2"), "parts", "SIGKILL", "--eos", "--pack", "37")
    assert stopped.returncode == -signal.SIGKILL
    summary = encode_files("in.txt", "parts", tok_of("gpt2"), eos=True, pack=37)
    assert min(summary.parts_kept, summary.parts_written) > 0
    encode_files("in.txt", "whole", tok_of("gpt2"), eos=True, pack=37)
    resumed, whole = (
        {p.name: p.read_bytes() for p in Path(f).iterdir()} for f in ("parts", "whole")
    )
    assert resumed == whole
    with pytest.raises(FileExistsError, match=r"other options \(pack=37\)"):
        encode_files("in.txt", "parts", tok_of("gpt2"), eos=True, pack=38)


def test_a_killed_job_leaves_no_output_and_the_next_one_clears_up(vocab, tok):
    assert stopped_job(vocab, "out.npy", "SIGKILL").returncode == -signal.SIGKILL
    assert not [name for name in listing() if name.startswith("out")]
    assert [name for name in listing() if name.endswith(".partial")]
    encode_files("in.txt", "out.npy", tok)
    assert not [name for name in listing() if name.endswith(".partial")]


@pytest.mark.parametrize(
    "output", ["out.npy", "out.jsonl", "out.parquet", "out.arrow", "out.bin", "parts"]
)
def test_running_out_of_room_leaves_nothing(output, vocab):
    result = stopped_job(vocab, output, 1500)
    assert result.returncode == 1
    assert result.stderr.startswith("warppiece: error: [Errno 27]")
    assert len(result.stderr.splitlines()) == 1
    assert [path.name for path in Path().rglob("*") if path.is_file()] == ["in.txt"]


@pytest.mark.parametrize("output", ["out.npy", "out.jsonl", "out.parquet", "out.arrow"])
def test_a_failed_job_keeps_the_old_output(output, tok, ids):
    encode_files("in.txt", output, tok)
    Path("bad.txt").write_bytes(b"a\n" * 400 + b"\xff\n" + b"b\n" * 400 + b"\xfe")
    before = listing()
    with pytest.raises(FileExistsError, match="--overwrite"):
        encode_files("in.txt", output, tok)
    with pytest.raises(ValueError, match=r"bad\.txt, line 401: "):
        encode_files(["in.txt", "bad.txt"], output, tok, overwrite=True)
    assert (listing(), load(output)) == (before, {"input_ids": ids(MANY)})


def test_parts_of_good_files_outlast_the_mending_of_a_bad_one(tok, ids, monkeypatch):
    write_part, failed = parts.write_part, threading.Event()

    def bad_one_first(pipeline, part, *more):
        if part.piece.source.name == "in.txt":
            assert failed.wait(60)
            return write_part(pipeline, part, *more)
        try:
            return write_part(pipeline, part, *more)
        finally:
            failed.set()

    monkeypatch.setattr(parts, "write_part", bad_one_first)
    monkeypatch.setattr(parts, "PART_BYTES", 1 << 20)
    Path("last.txt").write_bytes(b"\xff\n")
    with pytest.raises(ValueError, match="not valid UTF-8"):
        encode_files(["in.txt", "last.txt"], "parts", tok)
    write_lines("last.txt", ["good"])
    assert encode_files(["in.txt", "last.txt"], "parts", tok).parts_written == 1
    assert encode_files(["in.txt", "last.txt"], "parts", tok).parts_written == 0
    assert load("parts") == {"input_ids": ids([*MANY, "good"])}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("options", r"other options \(max_length=None"),
        ("vocabulary", "another vocabulary"),
        ("content", "a file that has changed"),
        ("inputs", "other input"),
        ("damage", "is damaged"),
        ("version", "format version 2"),
    ],
)
def test_parts_are_never_mixed(change, message, tok):
    encode_files("in.txt", "parts", tok)
    first, second, *_ = sorted(Path("parts").glob("part-*"))
    second.unlink()
    inputs, options = ["in.txt"] * (1 + (change == "inputs")), {}
    if change == "options":
        options = {"max_length": 100}
    elif change == "vocabulary":
        other = write_lines("vocab.txt", [*PIECES, "row"])
        tok = Tokenizer.from_pretrained(other, backend="reference")
    elif change == "content":
        write_lines("in.txt", [row.replace("x", "y") for row in MANY])
        os.utime("in.txt", (1, 1))
    elif change == "damage":
        first.write_bytes(first.read_bytes()[:-1])
    elif change == "version":
        metadata = {"warppiece": json.dumps({"format_version": 2})}
        pq.write_table(pq.read_table(first).replace_schema_metadata(metadata), first)
    with pytest.raises(FileExistsError, match=f"{message}.*--overwrite"):
        encode_files(inputs, "parts", tok, **options)
    assert not second.exists()
    encode_files(inputs, "parts", tok, overwrite=True, **options)
    encode_files(inputs, "one.arrow", tok, **options)
    assert load("parts") == load("one.arrow")


def test_a_folder_of_other_files_is_left_alone(tok):
    Path("mine").mkdir()
    write_lines("mine/notes.parquet", ["precious"])
    with pytest.raises(FileExistsError, match="not a part"):
        encode_files("in.txt", "mine", tok, overwrite=True)
    assert listing("mine") == ["notes.parquet"]


def test_an_input_that_changes_midway_gives_no_part(tok, monkeypatch):
    monkeypatch.setattr("warppiece._corpus.progress.Progress.add", lambda *_: os.utime("in.txt"))
    os.utime("in.txt", (1, 1))
    with pytest.raises(ValueError, match="changed while it was being read"):
        encode_files("in.txt", "parts", tok)
    assert listing("parts") == []


def test_a_mistyped_column_does_not_cost_the_old_parts(tok):
    encode_files(write_lines("in.csv", ["id,text", "1,a"]), "parts", tok)
    before = listing("parts")
    with pytest.raises(ValueError, match="no column 'txet'"):
        encode_files("in.csv", "parts", tok, "txet", overwrite=True)
    assert listing("parts") == before


def test_the_parts_of_a_killed_cluster_are_cleared_up(tok):
    Path(".out.npy.parts").mkdir()
    Path(".out.npy.parts/part-00000-of-00002.parquet").touch()
    encode_files("in.txt", "out.npy", tok)
    assert not [name for name in listing() if name.startswith(".")]

"""Real Dask clusters, which the tests start on the loopback address."""

import os
import signal
from pathlib import Path

import pyarrow as pa
import pytest

from tests.corpus.support import listing, load, numbered, write_lines
from tests.formats.bpe.support import FOLDERS, write
from tests.tiny import ROOT, run_python
from warppiece import Tokenizer, encode_files
from warppiece._cli import main
from warppiece._corpus.gpus import visible_gpus

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")  # which Dask brings

from warppiece._corpus import cluster  # noqa: E402

MANY = numbered(600)


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    return tmp_path_factory.mktemp("diary")


@pytest.fixture(scope="module")
def gpus():
    """Where there is a driver, Dask looks each worker's GPU up, so it cannot be made up."""
    return (visible_gpus() * 2)[:2] or ["5", "7"]


@pytest.fixture(scope="module")
def older_sockets():
    """Such as a connection to the model hub that an earlier test left open."""
    return {(each.fd, each.laddr) for each in psutil.Process().net_connections()}


@pytest.fixture(scope="module")
def running(diary, gpus, older_sockets):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORTAL_FOLDER", str(diary))
        patch.setenv("MORTAL_SIGNAL", "SIGKILL")
        patch.syspath_prepend(ROOT)
        patch.setattr(cluster, "visible_gpus", lambda: gpus)
        before = os.environ.copy()
        with cluster.local_cluster(2) as started:
            yield started
        for name in ("OMP_NUM_THREADS", "CUDA_VISIBLE_DEVICES", "WARPPIECE_THREADS"):
            assert os.environ.get(name) == before.get(name)


def test_the_cluster_is_private_and_each_worker_has_a_gpu_of_its_own(running, gpus, older_sockets):
    with distributed.Client(running, set_as_default=False) as client:
        assert sorted(client.run(os.getenv, "CUDA_VISIBLE_DEVICES").values()) == sorted(gpus)
        processes = [os.getpid(), *client.run(os.getpid).values()]
    sockets = [each for pid in processes for each in psutil.Process(pid).net_connections()]
    sockets = [each for each in sockets if (each.fd, each.laddr) not in older_sockets]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_workers_leave_ctrl_c_to_their_parent(running):
    with distributed.Client(running, set_as_default=False) as client:
        assert set(client.run(signal.getsignal, signal.SIGINT).values()) == {signal.SIG_IGN}


@pytest.mark.parametrize("output", ["parts", "out.npy", "out.jsonl", "out.parquet"])
def test_the_rows_are_those_of_one_process(output, running, tok, small_blocks):
    write_lines("in.csv", ["n,text", *(f"{n},{row}" for n, row in enumerate(MANY))])
    options = {"max_length": 9, "windows": True, "padding": True}
    options["keep"] = [] if output == "out.npy" else ["n"]
    alone = encode_files("in.csv", "alone.arrow", tok, **options)
    summary = encode_files("in.csv", output, tok, scheduler=running.scheduler_address, **options)
    assert load(output) == load("alone.arrow")
    assert (summary.rows, summary.tokens) == (alone.rows, alone.tokens)
    assert summary.parts_written > 5
    assert not [name for name in listing() if name.startswith(".")]


def test_workers_get_a_bpe_tokenizer(running, small_blocks):
    tok = Tokenizer.from_pretrained(write(Path("model"), FOLDERS["llama 3"]), backend="reference")
    encode_files(write_lines("in.txt", MANY), "parts", tok, scheduler=running.scheduler_address)
    assert load("parts") == {"input_ids": tok(MANY)["input_ids"]}


@pytest.mark.parametrize(
    ("output", "options"),
    [
        ("out.bin", {"eos": True, "pack": 50}),
        ("out.arrow", {"max_length": 9, "windows": True, "window_text": True, "whole_words": True}),
        ("out.jsonl", {"pair_column": "n", "keep": "n"}),
    ],
)
def test_packs_chunks_and_pairs_are_those_of_one_process(
    output, options, running, tok_of, small_blocks
):
    write_lines("in.csv", ["n,text", *(f"{n},{row}" for n, row in enumerate(MANY))])
    tok, address = tok_of("roberta"), running.scheduler_address
    alone = encode_files("in.csv", f"alone-{output}", tok, **options)
    summary = encode_files("in.csv", output, tok, scheduler=address, **options)
    assert load(output) == load(f"alone-{output}")
    assert (summary.output_rows, summary.tokens) == (alone.output_rows, alone.tokens)
    assert summary.parts_written > 5


def test_workers_pack_parts_and_count(running, model, tok_of, small_blocks, capsys):
    tok, address = tok_of("gpt2"), running.scheduler_address
    encode_files(write_lines("in.txt", MANY), "alone", tok, pack=64)
    encode_files("in.txt", "parts", tok, pack=64, scheduler=address)
    assert load("parts") == load("alone")
    command = ["count", "in.txt", "--model", str(model("gpt2")), "--backend", "reference", "--json"]
    assert (main(command), main([*command, "--scheduler", address])) == (0, 0)
    alone, together = capsys.readouterr().out.splitlines()
    assert alone == together


def test_kept_types_are_those_of_one_process(running, tok):
    table = pa.table({"text": ["a"], "at": pa.array([1], pa.timestamp("s"))})
    with pa.ipc.new_file("in.arrow", table.schema) as file:
        file.write_table(table)
    encode_files("in.arrow", "out.arrow", tok, keep="at", scheduler=running.scheduler_address)
    assert pa.ipc.open_file(Path("out.arrow").read_bytes()).read_all()["at"] == table["at"]


def test_a_cluster_with_no_workers_gets_a_warning(running, tok, monkeypatch):
    monkeypatch.setattr(distributed.Client, "nthreads", lambda _: {})
    address = running.scheduler_address
    with pytest.warns(UserWarning, match="has no workers yet"):
        encode_files(write_lines("in.txt", ["a"]), "parts", tok, scheduler=address)


def test_bad_input_comes_back_as_it_was_raised(running, tok, small_blocks):
    Path("in.txt").write_bytes(b"hello\n" * 1000 + b"\xff")
    with pytest.raises(ValueError, match=r"in\.txt, line 1001: not valid UTF-8"):
        encode_files("in.txt", "parts", tok, scheduler=running.scheduler_address)
    assert "_SUCCESS" not in listing("parts")


def test_a_worker_is_killed_midway(running, diary, vocab, ids, small_blocks):
    rows = [*MANY, "poison", *MANY]
    tok = Tokenizer.from_pretrained(vocab, backend="tests.corpus.plugins:Mortal")
    address = running.scheduler_address
    summary = encode_files(write_lines("in.txt", rows), "parts", tok, scheduler=address)
    assert (diary / "died").exists()
    assert (load("parts"), summary.rows) == ({"input_ids": ids(rows)}, len(rows))
    assert len(listing("parts")) == summary.parts_written + 1
    builders = (diary / "built").read_text().split()
    assert len(builders) == len(set(builders)) <= 3  # tables are built once in each worker
    assert str(os.getpid()) not in builders


def test_the_command_starts_a_cluster_quietly(vocab, ids, tmp_path):
    arguments = [write_lines(tmp_path / "in.txt", MANY), "--model", vocab, "--backend=reference"]
    result = run_python(
        "-m", "warppiece", "encode", *arguments, "-o", tmp_path / "o", "--workers=1"
    )
    assert result.returncode == 0, result.stderr
    assert [line[:9] for line in result.stderr.splitlines()] == ["600 rows,"]
    assert load("o") == {"input_ids": ids(MANY)}


TOUCHES_CUDA_ON_IMPORT = """
import os, sys
from warppiece._corpus import cluster

SEEN = os.environ.get("CUDA_VISIBLE_DEVICES")  # what CUDA would keep, were it probed here

def seen():
    return sys.modules["__main__"].SEEN

if __name__ == "__main__":
    cluster.visible_gpus = lambda: sys.argv[1:]
    with cluster.local_cluster(3) as own, cluster.distributed.Client(own) as client:
        print(*sorted(map(str, client.run(seen).values())))
    print(os.environ.get("CUDA_VISIBLE_DEVICES") == SEEN)
"""


def test_a_worker_has_its_gpu_before_it_imports_the_script(gpus, tmp_path):
    (tmp_path / "script.py").write_text(TOUCHES_CUDA_ON_IMPORT)
    path = os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])
    result = run_python(tmp_path / "script.py", *gpus, env={"PYTHONPATH": path})
    assert result.stdout.split() == [*sorted([*gpus, gpus[0]]), "True"], result.stderr

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.implementations.cpu.support import assert_same, make_tables, random_text, run_python
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.host.threads import OrderedTasks, run_together, thread_count
from warppiece.implementations.reference.backend import ReferenceBackend

PREAMBLE = """
    import atexit, os, signal, sys, threading
    from tests.implementations.cpu.support import assert_exact, make_tables, random_text
    from warppiece.implementations.cpu.backend import CpuBackend

    def check():
        assert_exact(CpuBackend(make_tables(), threads=3, chunk_bytes=16), random_text(0))
"""


def test_many_callers_share_a_backend():
    tables = make_tables()
    backend = CpuBackend(tables, threads=3, chunk_bytes=256)
    texts = [random_text(seed, rows=seed) for seed in range(30)]
    expected = [ReferenceBackend(tables).encode(text) for text in texts]
    with ThreadPoolExecutor(8) as callers:
        for found, wanted in zip(callers.map(backend.encode, texts * 4), expected * 4, strict=True):
            assert_same(found, wanted)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_the_parent_loads_or_encodes_has_threads_of_its_own():
    script = """
    def keep_busy():
        while True:
            check()
            has_encoded.set()

    def fork():
        if os.fork() == 0:
            signal.alarm(200)
            check()
            os._exit(0 if threading.active_count() > 1 else 1)
        print(os.wait()[1])

    has_encoded = threading.Event()
    threading.Thread(target=keep_busy, daemon=True).start()
    while "numba" not in sys.modules:
        pass
    fork()
    has_encoded.wait()
    fork()
    """
    assert run_python(PREAMBLE + script).stdout.split() == ["0", "0"]


def test_encoding_while_python_exits():
    script = """
    check()
    atexit.register(lambda: (check(), print("done")))
    """
    assert run_python(PREAMBLE + script).stdout == "done\n"


@pytest.mark.parametrize("spans", [False, True])
def test_the_first_chunk_is_finished_after_all_the_others(monkeypatch, spans):
    """So the other thread can deliver nothing, and outgrows its output many times."""
    tables, text = make_tables(), random_text(0, rows=80)
    backend = CpuBackend(tables, threads=2, chunk_bytes=32)
    kernel, choosing, overtaken = backend._launcher.kernel, threading.Lock(), threading.Event()

    def hold_back_the_first(lookup, scratch, chunk, output, team):
        with choosing:
            if is_first := team.claimed[0] == 0:
                team.claimed[0], team = 1, team._replace(resumed=0)
        assert not is_first or overtaken.wait(60)
        stop = kernel(lookup, scratch, chunk, output, team)
        if stop[2] == team.chunks:
            overtaken.set()
        return stop

    monkeypatch.setattr(backend._launcher, "kernel", hold_back_the_first)
    expected = ReferenceBackend(tables).encode(text, spans=spans)
    assert len(expected.ids) > 2 * len(backend._launcher.new_workspace()[1].ids)
    fields = ("ids", "offsets", "spans", "word_starts")
    assert_same(backend.encode(text, spans=spans), expected, fields)


def test_a_failure_on_another_thread_is_raised():
    caller, begun = threading.current_thread(), threading.Event()

    def work():
        if threading.current_thread() is not caller:
            begun.set()
            raise ValueError("elsewhere")
        assert begun.wait(60)

    with pytest.raises(ValueError, match="elsewhere"):
        run_together(work, 2, 2)


def test_results_are_stored_in_order_and_few_wait():
    overtaken, made, places = threading.Event(), [], {}

    def make(task):
        if task == 0:
            assert overtaken.wait(60)
        made.append(task)
        if task == 8:
            overtaken.set()
        return task

    assert OrderedTasks(50, make, lambda task: task, places.__setitem__).run(2) == sum(range(50))
    assert places == {task: sum(range(task)) for task in range(50)}
    assert made.index(0) == 8


def test_the_first_task_that_fails_is_raised_though_another_fails_sooner():
    second_failed = threading.Event()

    def make(task):
        if task == 0:
            assert second_failed.wait(60)
        second_failed.set()
        raise ValueError(f"task {task}")

    with pytest.raises(ValueError, match="task 0"):
        OrderedTasks(9, make, len, print).run(2)


def test_thread_count_from_the_environment(monkeypatch):
    monkeypatch.setenv("WARPPIECE_THREADS", "5")
    assert CpuBackend(make_tables()).threads == 5


@pytest.mark.parametrize("setting", ["0", "-1", "many", "1.5"])
def test_a_bad_thread_count(monkeypatch, setting):
    monkeypatch.setenv("WARPPIECE_THREADS", setting)
    with pytest.raises(ValueError, match="WARPPIECE_THREADS"):
        thread_count()


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs CPU affinity")
def test_thread_count_from_affinity(monkeypatch):
    monkeypatch.delenv("WARPPIECE_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _process: {3, 4, 9})
    assert thread_count() == 3

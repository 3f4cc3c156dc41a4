"""Tasks on a Dask cluster. Dask schedules them, and redoes those of a worker that dies."""

import asyncio
import logging
import os
import pickle
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Generic, TypeVar

import distributed

from warppiece._huggingface.tokenizer import Tokenizer
from warppiece.implementations.host.threads import thread_count

from .gpus import visible_gpus
from .pipeline import Job, Pipeline
from .summary import Report, Summary

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[Pipeline, Item, Report, int], Result]
"""Its last argument is the threads that it may use. It must be safe to repeat."""

_LOOPBACK = "127.0.0.1"
_THREADS_PER_TASK = 2
_MOST_TASKS_PER_WORKER = 4
_GPUS = "CUDA_VISIBLE_DEVICES"
_POLL_SECONDS = 0.005

_loading = threading.Lock()


def run(
    work: Work[Item, Result],
    items: list[Item],
    tokenizer: Tokenizer,
    job: Job,
    report: Report,
    workers: int | None,
    scheduler: str | None,
) -> list[Result]:
    """The results are in no order."""
    results = []
    with _client(workers, scheduler) as client:
        # A task's result, and not scattered data, which would be lost with its worker.
        packed = client.submit(bytes, pickle.dumps(tokenizer), pure=False)
        orders = (_Sealed(work, job, item) for item in items)
        tasks = [client.submit(_task, packed, order, pure=False) for order in orders]
        try:
            for task in distributed.as_completed(tasks, loop=client.loop):
                outcome = task.result()
                task.release()  # or Dask would redo it if its worker died
                if isinstance(outcome, Exception):
                    raise outcome
                report(outcome[0])
                results.append(outcome[1])
        finally:
            client.cancel([task for task in tasks if not task.done()])
    return results


class _Sealed(Generic[Item, Result]):
    """Dask would look inside tuples for tasks and keys."""

    def __init__(self, work: Work[Item, Result], job: Job, item: Item) -> None:
        self.work, self.job, self.item = work, job, item


def _task(packed: bytes, order: _Sealed[Item, Result]) -> tuple[Summary, Result] | Exception:
    """A fault in the input is returned, since Dask would log a traceback for it."""
    total, adding = Summary(), threading.Lock()

    def add(summary: Summary) -> None:
        nonlocal total
        with adding:
            total += summary

    try:
        with _loading:
            pipeline = Pipeline(_tokenizer(packed), order.job)
        threads = pipeline.threads // distributed.get_worker().state.nthreads
        result = order.work(pipeline, order.item, add, max(threads, _THREADS_PER_TASK))
    except ValueError as error:
        return error
    return total, result


@lru_cache(maxsize=4)
def _tokenizer(packed: bytes) -> Tokenizer:
    """So that each worker builds its tables once."""
    tokenizer: Tokenizer = pickle.loads(packed)
    return tokenizer


@contextmanager
def _client(workers: int | None, scheduler: str | None) -> Iterator[Any]:
    if workers is None:
        with distributed.Client(scheduler, set_as_default=False) as client:
            if not client.nthreads():
                warnings.warn(f"{scheduler} has no workers yet: waiting for one", stacklevel=2)
            yield client
    else:
        with local_cluster(workers) as own, distributed.Client(own, set_as_default=False) as client:
            yield client


class _Worker(distributed.Worker):  # type: ignore[misc]
    """Ctrl-C reaches every process of a terminal. It is left to the one that closes the cluster."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        super().__init__(*arguments, **options)


class _Nanny(distributed.Nanny):  # type: ignore[misc]
    """Its worker has its GPU from the start. Dask sets `env` only once the new process has
    imported the user's script, which by then may have touched CUDA."""

    def __init__(self, *arguments: Any, spawning: asyncio.Lock, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._spawning = spawning

    async def instantiate(self) -> Any:
        async with self._spawning:  # a process inherits `os.environ`, which the nannies share
            if _GPUS in self.env:
                os.environ[_GPUS] = self.env[_GPUS]
            starting = asyncio.ensure_future(super().instantiate())
            while not (self.pid or starting.done()):
                await asyncio.sleep(_POLL_SECONDS)
        return await starting


@contextmanager
def local_cluster(workers: int) -> Iterator[Any]:
    """Processes that listen on loopback alone, share the cores, and take the GPUs in turn."""
    gpus, cores = visible_gpus(), max(thread_count() // workers, 1)
    # Dask serves health checks over HTTP even with no dashboard, so that too gets an address.
    private = {"host": _LOOPBACK, "dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"}

    def worker(index: int) -> dict[str, Any]:
        environment = {"WARPPIECE_THREADS": str(cores)}
        if gpus:
            environment[_GPUS] = gpus[index % len(gpus)]
        tasks = min(max(cores // _THREADS_PER_TASK, 1), _MOST_TASKS_PER_WORKER)
        options = {
            "env": environment,
            "nthreads": tasks,
            "memory_limit": 0,
            "worker_class": _Worker,
            "spawning": spawning,
        }
        return {"cls": _Nanny, "options": private | options | quiet}

    quiet = {"silence_logs": logging.ERROR}
    before, spawning = os.environ.copy(), asyncio.Lock()
    try:
        with distributed.SpecCluster(
            scheduler={"cls": distributed.Scheduler, "options": private | {"port": 0}},
            workers={index: worker(index) for index in range(workers)},
            **quiet,
        ) as cluster:
            yield cluster
    finally:  # Dask sets its workers' variables in this process too
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)

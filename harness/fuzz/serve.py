"""The program of a worker process: it answers `Worker`'s requests until the pipe closes."""

import faulthandler
import sys
import traceback
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

from ..emulators import sanitizer
from ..mutants import MUTANTS, plant
from ..targets import Target
from .case import AnyCase, Case, Spec
from .checker import Checker, Outcome
from .runner import find_edges


class _Server:
    edges = staticmethod(find_edges)

    def __init__(self) -> None:
        self._checker = Checker()
        self._vocabulary: Spec | None = None

    def draw(self, what: str, *arguments: Any) -> list[AnyCase]:
        from . import strategies  # a replay needs no Hypothesis

        cases: list[AnyCase] = getattr(strategies, f"draw_{what}")(*arguments)
        return cases

    def check(self, case: AnyCase, target: Target, fresh: bool, same_vocabulary: bool) -> Outcome:
        if isinstance(case, Case):
            if same_vocabulary and self._vocabulary:
                case = replace(case, vocabulary=self._vocabulary)
            self._vocabulary = case.vocabulary
        return self._checker.check(case, target, fresh=fresh)


def serve(connection: Connection, mutant: str) -> None:
    if not sanitizer.is_active():  # which has a better report of its own
        faulthandler.enable(all_threads=False)
    if mutant:
        plant(MUTANTS[mutant].patch)
    server = _Server()
    while True:
        request, arguments, seconds = connection.recv()
        # This needs no Python to run, so it also ends a process that is stuck in a kernel.
        faulthandler.dump_traceback_later(seconds, exit=True)
        reply: tuple[Any, str | None]
        try:
            reply = getattr(server, request)(*arguments), None
        except Exception:
            reply = None, traceback.format_exc()
        faulthandler.cancel_dump_traceback_later()
        connection.send(reply)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])), sys.argv[2])

"""Checks one case on one target, in this process."""

import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from warppiece.implementations.device.plugin import CudaBackend
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.ragged import Ragged

from ..targets import Mode, Target
from .building import compile_error
from .case import Answer, AnyCase, Batch, Case, Failure, Fault, FileCase, Rerun, Spec
from .compare import difference
from .coverage import classify
from .guards import OverrunError
from .models import spec_class
from .oracle import Oracle
from .parsers import check_files
from .runner import DeclinedError, Runner, WrongTypeError

if TYPE_CHECKING:
    from .judge import Judge

REFERENCE = Target("reference", Mode.HOST)
"""It is the others' oracle, so its own is Hugging Face's `tokenizers`, or tiktoken."""
PARSERS = Target("parsers", Mode.HOST)

_ROWS_ALONE = 4
_TRACEBACK_FRAMES = 3


def harmless_case(model: str) -> Case:
    return Case(spec_class(model)(), Batch((b"a",), 1))


@dataclass(frozen=True)
class Outcome:
    failure: Failure | None = None
    classes: set[str] = field(default_factory=set)
    skipped: str = ""
    """Why the backend was not given the case."""
    rows: int = 0
    slow_rows: int = 0
    """Of a call that says how many it left to the `cpu` backend."""


class Checker:
    """Keeps the oracle's answers, the tables and the backends while the vocabulary is the same."""

    def __init__(self) -> None:
        self._bench: _Bench | None = None

    def check(self, case: AnyCase, target: Target, *, fresh: bool = False) -> Outcome:
        """With `fresh`, the backend is a new one, so that no earlier case can play a part."""
        try:
            if isinstance(case, FileCase):
                return Outcome(classes={check_files(case)})
            if self._bench is None or case.vocabulary is not self._bench.spec:
                self._bench = _Bench(case.vocabulary)
            return self._bench.check(case, target, fresh)
        except DeclinedError as error:
            return Outcome(skipped=str(error))
        except OverrunError as error:
            return Outcome(Failure(Fault.OVERRUN, str(error)))
        except WrongTypeError as error:
            return Outcome(Failure(Fault.MISMATCH, str(error)))
        except Exception as error:
            if said := compile_error(error):
                return Outcome(Failure(Fault.COMPILE, said))
            detail = "".join(traceback.format_exception(error, limit=-_TRACEBACK_FRAMES)).strip()
        if (
            isinstance(case, Case)
            and target != REFERENCE
            and _is_broken(target, case.vocabulary.model)
        ):
            return Outcome(Failure(Fault.POISONED, f"{detail}\na trivial call then failed too"))
        return Outcome(Failure(Fault.ERROR, detail))


def _is_broken(target: Target, model: str) -> bool:
    """A CUDA context is, for good, after an illegal address."""
    case = harmless_case(model)
    try:
        Runner(target, case.vocabulary.build_tables(0)).start(case.batch)()
    except WrongTypeError:
        return False
    except Exception:
        return True
    return False


class _Bench:
    """All that is made from one vocabulary."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._oracle = Oracle(spec)
        self._tables: dict[int, Tables] = {}
        self._runners: dict[tuple[Target, int], Runner] = {}

    def check(self, case: Case, target: Target, fresh: bool) -> Outcome:
        if fresh:
            self._runners.clear()
        batch, answers = case.batch, list[Answer]()
        if target == REFERENCE:
            edges, wrong = {}, self._judge.difference(batch)
        elif batch.call.needs_spans and not target.backend_class.has_spans:
            return Outcome(skipped="it has no spans")
        else:
            edges = dict(self._runner(target, self.spec.hash_seed, batch).edges(batch))
            wrong = next(self._differences(batch, target, answers), None)
        failure = Failure(Fault.MISMATCH, wrong) if wrong else None
        outcome = Outcome(failure, classify(case, self._oracle, edges))
        if answers and isinstance(answers[0], Ragged):
            return replace(outcome, rows=batch.count, slow_rows=answers[0].slow_rows)
        return outcome

    @cached_property
    def _judge(self) -> "Judge":
        from .judge import Judge  # needs `tokenizers`

        return Judge(self.spec)

    def _runner(self, target: Target, seed: int, batch: Batch) -> Runner:
        if seed not in self._tables:
            self._tables[seed] = self.spec.build_tables(seed)
        if (target, seed) not in self._runners:
            self._runners[target, seed] = Runner(target, self._tables[seed], batch.junk)
        return self._runners[target, seed]

    def _differences(self, batch: Batch, target: Target, answers: list[Answer]) -> Iterator[str]:
        """Every run is held to the oracle, and so to the others. Its answer joins `answers`."""
        started = []
        for number, (variant, seed) in enumerate(self._runs(batch)):
            expected = self._oracle.expect(variant)
            if isinstance(expected, Ragged) and issubclass(target.backend_class, CudaBackend):
                expected = replace(expected, slow_rows=variant.count)  # it may leave any row
            arrays = vars(expected).values() if isinstance(expected, Ragged) else ()
            sizes = [array.nbytes for array in arrays if hasattr(array, "nbytes")]
            fence = number > 0 and batch.rerun is Rerun.OTHER_JUNK
            answer = self._runner(target, seed, batch).start(variant, sizes, fence=fence)
            started.append((variant, expected, answer))
        # One wait serves them all: processes that share a GPU queue for it at each.
        for number, (variant, expected, answer) in enumerate(started):
            answers.append(answer())
            if wrong := difference(variant, expected, answers[-1], self._oracle.names):
                yield (
                    f"right at first, but not in the rerun ({batch.rerun})\n{wrong}"
                    if number
                    else wrong
                )

    def _runs(self, batch: Batch) -> Iterator[tuple[Batch, int]]:
        seed = self.spec.hash_seed
        yield batch, seed
        if batch.rerun is Rerun.REPEAT:
            yield batch, seed
        elif batch.rerun is Rerun.OTHER_JUNK:
            yield replace(batch, junk=batch.junk + 1), seed
        elif batch.rerun is Rerun.OTHER_SEED:
            yield batch, seed + 1
        elif batch.rerun is Rerun.ROW_BY_ROW:
            for row in list(dict.fromkeys(batch.rows))[-_ROWS_ALONE:]:
                yield Batch((row,), 1, junk=batch.junk, call=batch.call), seed

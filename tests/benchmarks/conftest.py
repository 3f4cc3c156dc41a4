"""Turns each benchmark into a row of the record.

A row is named by its function and by the parameters `contender`, `corpus` and `case`. pytest may
load this file before it has read `--backend`, so nothing here lists the backends on import.
"""

import os
import tempfile
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.benchmarks.quick import QUICK_BYTES, QUICK_CORPUS_BYTES
from warppiece.harness.targets import Mode
from warppiece.harness.timing import startup
from warppiece.harness.timing.checks import WrongOutputError
from warppiece.harness.timing.contenders import LIMIT, NAIVE, PEER, VARIANT, backends
from warppiece.harness.timing.record import FAILED, OK, SKIPPED, WRONG, Key, Row
from warppiece.harness.timing.recorder import Recorder
from warppiece.harness.timing.texts import Library, missing_files
from warppiece.harness.timing.timer import Timer
from warppiece.harness.timing.vocabularies import UnavailableError

LIBRARY = pytest.StashKey[Library]()
RECORDER = pytest.StashKey[Recorder]()
ROW = pytest.StashKey[Row]()
SCRATCH = pytest.StashKey[Path]()


@pytest.fixture(scope="session")
def library(pytestconfig):
    return pytestconfig.stash[LIBRARY]


@pytest.fixture(scope="session")
def scratch(pytestconfig):
    return pytestconfig.stash[SCRATCH]


@pytest.fixture
def timer(request, benchmark):
    return Timer(benchmark, request.node.stash[ROW])


@pytest.fixture
def mode(contender):
    return contender.target.mode


@pytest.fixture
def fit(pytestconfig, contender):
    """Gives the size that the contender gets in a benchmark of some size."""
    most = QUICK_BYTES if pytestconfig.getoption("--quick") else contender.most_bytes
    return lambda size: min(size, most, contender.most_bytes)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=_turn)
    for item in filter(_key, items):
        # A peer's deprecation warning must not cost a measurement.
        item.add_marker(pytest.mark.filterwarnings("default"))
        item.add_marker(pytest.mark.benchmark(disable_gc=True))


def pytest_collection_finish(session):
    config, keys = session.config, list(filter(None, map(_key, session.items)))
    if not keys or config.option.collectonly:
        return
    if hasattr(config, "workerinput"):
        raise pytest.UsageError("benchmarks cannot share the machine: leave out -n")
    if find_spec("tokenizers") is None:
        raise pytest.UsageError("the oracle is `tokenizers`: install warppiece's `bench` extra")
    temporary = tempfile.TemporaryDirectory(prefix="warppiece-benchmarks-")
    config.add_cleanup(temporary.cleanup)
    scratch = config.stash[SCRATCH] = Path(temporary.name)
    if any(key.task == "cold_start" for key in keys):
        # This process then loads what the cold starts compiled.
        os.environ.update(startup.cache_variables(scratch / "caches"))
    most_bytes = QUICK_CORPUS_BYTES if config.getoption("--quick") else None
    library = config.stash[LIBRARY] = Library(_data_folder(config), scratch, most_bytes)
    try:
        recorder = config.stash[RECORDER] = Recorder(
            _records_folder(config), library.kind, config.getoption("--quick")
        )
    except (OSError, ValueError) as error:
        raise pytest.UsageError(str(error)) from None
    for item in filter(_key, session.items):
        row = recorder.new_row(_key(item), item.callspec.params["contender"])
        if config.getoption("--resume") and recorder.is_current(row):
            item.add_marker(pytest.mark.skip(reason="already in the record"))
        else:
            item.stash[ROW] = row


def pytest_runtest_setup(item):
    if ROW not in item.stash:
        return
    config = item.config
    recorder, target = config.stash[RECORDER], item.callspec.params["contender"].target
    if target.mode is Mode.SKIPPED:
        pytest.skip(target.reason)
    if target.mode is Mode.EMULATED and (target.is_slow or not config.getoption("--quick")):
        pytest.skip(target.reason)
    if target.mode is Mode.GPU and recorder.gpu_is_lost:
        pytest.skip("an earlier fault left the GPU unusable: run again with --resume")
    recorder.begin(item.stash[ROW])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except MemoryError:
        pytest.skip("there is not enough memory")
    except UnavailableError as error:
        pytest.skip(str(error))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    row, error = item.stash.get(ROW, None), call.excinfo and call.excinfo.value
    if row is None or call.when == "teardown" or (call.when == "setup" and report.passed):
        return report
    recorder = item.config.stash[RECORDER]
    if report.passed and row.rounds:
        recorder.end(row, OK)
    elif report.passed:
        recorder.end(row, SKIPPED, "pytest-benchmark timed nothing")
    elif report.skipped:
        recorder.end(row, SKIPPED, str(error))
    elif isinstance(error, WrongOutputError):
        recorder.end(row, WRONG, str(error))
        if row.kind == PEER:  # the record says so, but it is no fault of ours
            report.outcome, report.wasxfail = "skipped", f"the peer is not exact: {error}"
    else:
        recorder.end(row, FAILED, f"{type(error).__name__}: {error}")
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session):
    """It runs after an interrupt too."""
    config = session.config
    if recorder := config.stash.get(RECORDER, None):
        chosen = config.option.keyword or config.option.markexpr or config.option.file_or_dir
        is_whole = not chosen and len(recorder.rows) == len(session.items)
        recorder.close([row.key for row in recorder.rows] if is_whole else None)


def pytest_terminal_summary(terminalreporter, config):
    if not (recorder := config.stash.get(RECORDER, None)):
        return
    terminalreporter.section(f"benchmarks on {recorder.record.text} text")
    outcomes = Counter((row.contender, row.status, row.reason) for row in recorder.rows)
    for (contender, status, reason), count in sorted(outcomes.items()):
        terminalreporter.line(f"{contender}: {count} {status}" + f" ({reason})" * bool(reason))
    if recorder.path:
        terminalreporter.line(f"recorded in {recorder.path}; `warppiece report` shows it")


def _key(item):
    if "timer" not in getattr(item, "fixturenames", ()):
        return None
    given, task = item.callspec.params, item.originalname.removeprefix("test_")
    return Key(task, given.get("corpus", ""), str(given.get("case", "")), given["contender"].name)


def _turn(item):
    """A kernel's fault can end all GPU work in the process, so the least used kernels run last."""
    if not (key := _key(item)):
        return 2
    contender = item.callspec.params["contender"]
    if key.task == "cold_start":
        return 0
    if contender.kind in (NAIVE, VARIANT):
        return len(backends()) + 3
    names = [each.name for each in backends()]
    if contender.on_device and (contender.name != names[0] or contender.model):
        return names.index(contender.name) + 3
    return 1 if contender.on_device or contender.kind == LIMIT else 2


def _data_folder(config):
    if config.getoption("--generated") and config.getoption("--data"):
        raise pytest.UsageError("--generated uses no real text: leave out --data")
    given = config.getoption("--data") or os.environ.get("WARPPIECE_DATA")
    if not given or config.getoption("--generated"):
        return None
    if missing := missing_files(Path(given)):
        raise pytest.UsageError(f"{missing[0]} is missing: see docs/benchmarks.md for the files")
    return Path(given).resolve()


def _records_folder(config):
    if config.getoption("--benchmark-disable"):
        return None
    if given := config.getoption("--records"):
        return Path(given)
    return None if config.getoption("--quick") else config.rootpath / "reports"

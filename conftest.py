"""Options and the summary. pytest reads options only from the root, whatever paths it is given."""

import os
from collections import Counter, defaultdict

import pytest


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--benchmark", action="store_true", help="run the benchmarks, not the tests")
    group = parser.getgroup("warppiece's benchmarks")
    group.addoption("--data", help="the folder of real text; the default is WARPPIECE_DATA")
    group.addoption("--generated", action="store_true", help="use generated text, as anyone can")
    group.addoption("--records", help="the folder for the record; the default is reports")
    group.addoption("--backend", action="append", help="time this `module:Class` too")
    group.addoption("--resume", action="store_true", help="run what the record lacks or has stale")
    group.addoption("--quick", action="store_true", help="try them on tiny inputs, or emulated")


def pytest_configure(config):
    if more := config.getoption("--backend"):
        from warppiece.harness.timing.contenders import MORE_BACKENDS
        from warppiece.implementations.registry import BackendUnavailableError, backend_class

        for name in more:
            try:
                backend_class(name)
            except (BackendUnavailableError, ValueError) as error:
                raise pytest.UsageError(str(error)) from None
        os.environ[MORE_BACKENDS] = " ".join(more)
    if config.getoption("--benchmark") and config.args_source is config.ArgsSource.TESTPATHS:
        config.args = ["tests/benchmarks"]  # the tests need packages that the benchmarks do not


def pytest_collection_modifyitems(config, items):
    timing = config.getoption("--benchmark") or config.getoption("--benchmark-only", False)
    kept, dropped = [], []
    for item in items:
        is_benchmark = "benchmark" in getattr(item, "fixturenames", ())
        wanted = is_benchmark == timing and (config.getoption("--slow") or not _is_slow(item))
        (kept if wanted else dropped).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


def pytest_terminal_summary(terminalreporter):
    """How each backend ran. Tests say so through `use_target`, in reports that xdist passes on."""
    counts = defaultdict(Counter)
    for outcome in ("passed", "failed", "error", "skipped"):
        for report in terminalreporter.stats.get(outcome, []):
            for name, how in set(map(tuple, getattr(report, "user_properties", []))):
                if name == "backend":
                    counts[how][outcome] += 1
    if counts:
        terminalreporter.section("backends")
    for how, outcomes in sorted(counts.items()):
        tally = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
        terminalreporter.line(f"{how}: {tally}")


def _is_slow(item):
    return item.get_closest_marker("slow") is not None

"""Options and the summary. pytest reads options only from the root, whatever paths it is given."""

from collections import Counter, defaultdict


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--slow"):
        return
    config.hook.pytest_deselected(items=[item for item in items if _is_slow(item)])
    items[:] = [item for item in items if not _is_slow(item)]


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

"""A pytest plugin for environments that were made for their tests: a skip there is a failure."""

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


def _refuse_skip(report):
    if report.skipped:
        report.outcome, report.longrepr = "failed", f"no test may skip here: {report.longrepr}"
    return report

"""What becomes of a failure, even one that takes its process with it."""

import math
from types import SimpleNamespace

import pytest

from tests.harness.fuzz.faulty import faulty
from warppiece.harness.fuzz.campaign import Campaign, Plan
from warppiece.harness.fuzz.case import Batch, Case, Failure, Fault, FileCase, Rerun
from warppiece.harness.fuzz.checker import Outcome
from warppiece.harness.fuzz.findings import NOT_REPRODUCED, Finding, shrunk
from warppiece.harness.fuzz.models.wordpiece.spec import VocabularySpec
from warppiece.harness.fuzz.saved import load_case
from warppiece.harness.fuzz.shrink import shrink
from warppiece.harness.fuzz.worker import Worker

ONE_ROW = Case(VocabularySpec(("a",)), Batch((b"a",), 1))


def run(name, folder, batches, shrink_seconds=math.inf):
    plan = Plan(
        [faulty(name)], folder, batches=batches, most_rows=2000, shrink_seconds=shrink_seconds
    )
    campaign = Campaign(plan, report=lambda _: None)
    campaign.run()
    return campaign


def test_a_bug_at_a_declared_edge_is_found_shrunk_and_saved(tmp_path):
    (finding,) = run("WrongAcrossTiles", tmp_path, batches=40).findings
    assert 3000 < finding.case.batch.size <= 3004
    assert len(finding.case.vocabulary.pieces) <= 1
    assert load_case(finding.path) == finding.case
    assert len(str(finding)) < 1500


@pytest.mark.parametrize(("name", "fault"), [("Crashes", Fault.CRASH), ("Poisons", Fault.POISONED)])
def test_the_campaign_outlives_its_worker(tmp_path, name, fault):
    campaign = run(name, tmp_path, batches=200, shrink_seconds=0)
    (finding,), (tally,) = campaign.findings, campaign.tallies
    assert finding.failure.fault is fault
    assert load_case(finding.path).batch.count > 1000
    assert len(tally.digests) == 200
    assert tally.failures.total() < 20  # the cases after it passed


def test_a_backend_that_cannot_be_made_does_not_stop_the_others(tmp_path):
    targets = [faulty("CannotBeMade"), faulty("Spoiled")]
    plan = Plan(targets, tmp_path, batches=3, most_rows=10, shrink_seconds=0)
    campaign = Campaign(plan, report=lambda _: None)
    campaign.run()
    (finding,) = campaign.findings
    assert "the kernel does not compile" in finding.failure.detail
    assert [len(tally.digests) for tally in campaign.tallies] == [1, 3]


@pytest.mark.parametrize(("seconds_taken", "count"), [(math.inf, 1), (10, 5)])
def test_a_hang_is_shrunk_under_a_short_limit_and_confirmed_under_the_real_one(
    seconds_taken, count
):
    hang, limits = Failure(Fault.HANG, ""), []

    def check(case, target, fresh, timeout=90):
        limits.append(timeout)
        return Outcome(hang if case.batch.count and seconds_taken > timeout else None)

    found = Finding(faulty("Hangs"), Case(ONE_ROW.vocabulary, Batch((b"a",), 5)), hang, 0, 1)
    assert shrunk(found, SimpleNamespace(check=check), math.inf).case.batch.count == count
    assert max(limits[:-1]) < 10 < limits[-1]


def test_a_crash_is_shrunk():
    case = Case(VocabularySpec(("a", "b")), Batch((b"a b", b"b"), 1003, junk=5))
    with Worker() as worker:
        failure = worker.check(case, faulty("Crashes")).failure
        finding = shrunk(Finding(faulty("Crashes"), case, failure, 0, 1), worker, math.inf)
    assert finding.case == Case(VocabularySpec(), Batch((b"",), 1001))
    assert "Segmentation fault" in finding.failure.detail
    assert "in spoil" in finding.failure.detail


def test_a_hang_is_ended():
    with Worker(timeout=1) as worker:
        assert worker.check(ONE_ROW, faulty("Hangs")).failure.fault is Fault.HANG
        assert worker.ask("edges", faulty("Hangs"), "wordpiece") == ([], [])


def test_a_read_past_host_text_crashes_in_the_rerun():
    case = Case(ONE_ROW.vocabulary, Batch((b"a",), 1, rerun=Rerun.OTHER_JUNK))
    with Worker() as worker:
        assert worker.check(case, faulty("Spoiled")).failure is None
        assert worker.check(ONE_ROW, faulty("ReadsPastItsInput")).failure is None
        assert worker.check(case, faulty("ReadsPastItsInput")).failure.fault is Fault.CRASH


def test_a_failure_that_needs_earlier_calls_says_so():
    found = Finding(faulty("RightOnce"), ONE_ROW, Failure(Fault.MISMATCH, ""), 0, 2)
    with Worker() as worker:
        assert shrunk(found, worker, math.inf).note == NOT_REPRODUCED


def test_files_are_shrunk():
    case = FileCase({"vocab.txt": b"a\nb\n\0c\n", "config.json": b"{}"})
    small = shrink(case, lambda case: b"\0" in case.files["vocab.txt"])
    assert small == FileCase({"vocab.txt": b"\0"})

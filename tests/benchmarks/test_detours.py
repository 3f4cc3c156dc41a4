"""A step off the usual path, and a search for any step at which `tokenizers` is faster."""

from dataclasses import replace
from functools import cache, lru_cache

import pytest

from tests.benchmarks.quick import QUICK_BYTES
from tests.benchmarks.support import DEFAULTS, describe, ragged_call, time_in_place
from warppiece import Text
from warppiece.harness.targets import Mode
from warppiece.harness.timing import calls, device
from warppiece.harness.timing.checks import check_ids
from warppiece.harness.timing.contenders import KIB, MIB, TOKENIZERS
from warppiece.harness.timing.detours import (
    ALL_MARKED,
    DETOURS,
    HUGE_WORD,
    NEAR_MISS,
    detour_sample,
)
from warppiece.harness.timing.timer import CLOCK

ON_HOST, ON_DEVICE, WORD_BYTES = 2 * MIB, 256 * MIB, 32 * MIB
FIRST_PASSES = 3
VOCABULARIES = 10
LEAST_BYTES = {"as drawn": 0, "repeated": 64 * KIB}

sample_of = cache(detour_sample)


def each_run(contenders, cases_of):
    runs = [
        pytest.param(replace(each, model=model), case, id=f"{each.name}-{case}")
        for model in DETOURS
        for case in (f"{model or 'wordpiece'}: {name}" for name in cases_of(model))
        for each in contenders
    ]
    return pytest.mark.parametrize(("contender", "case"), runs)


@pytest.fixture
def is_quick(pytestconfig):
    return pytestconfig.getoption("--quick")


@pytest.fixture
def sample(library, contender, case, is_quick):
    detour = case.partition(": ")[2]
    return lambda: sample_of(library, contender.model, detour, QUICK_BYTES if is_quick else ON_HOST)


@each_run([each for each in DEFAULTS if each.on_device], DETOURS.get)
def test_detours_device(timer, fit, sample, mode, contender, case):
    sample, call = sample(), ragged_call(contender, sample())
    if case.endswith(HUGE_WORD):
        data = device.placed(sample.text, mode, fit(WORD_BYTES)).data
        timer.describe(len(data), 1, 1)
        timer.repeat(call, Text(data, [0, len(data)]), lambda ids: check_ids(ids, sample))
    else:
        size = WORD_BYTES if case.endswith((ALL_MARKED, NEAR_MISS)) else ON_DEVICE
        text = time_in_place(timer, contender, sample, fit(size))
        timer.row.facts["slow_rows"] = call(text).slow_rows


@each_run([*(each for each in DEFAULTS if not each.on_device), TOKENIZERS], DETOURS.get)
def test_detours_host(timer, sample, is_quick, contender, case):
    """Each round has new strings and, if it is ours, a tokenizer that has seen no text."""
    sample = sample()
    if case.endswith(HUGE_WORD) and not is_quick:
        sample = replace(sample, rows=[sample.rows[0] * (ON_HOST // sample.size)])
    encoded = [row.encode() for row in sample.rows]

    def job():
        call = calls.to_host_ids(contender, sample.model, fresh=True)
        return call, [row.decode() for row in encoded]

    describe(timer, sample)
    check_ids(timer.each(iter(job, None), FIRST_PASSES), sample)


@lru_cache(maxsize=1)
def contest_of(*arguments):
    pytest.importorskip("hypothesis")
    from warppiece.harness.timing.search import Contest

    return Contest(*arguments)


@pytest.mark.benchmark(timer=CLOCK.now)
@each_run(DEFAULTS, lambda _: [f"{n}, {form}" for n in range(VOCABULARIES) for form in LEAST_BYTES])
def test_search(timer, scratch, mode, is_quick, contender, case):
    """The row is of the text on which `auto` did worst. `cpu` stands for `auto` with no GPU."""
    model, _, rest = case.partition(": ")
    number, form = rest.split(", ")
    if mode is Mode.EMULATED or (is_quick and number != "0"):
        pytest.skip("left out to save time")
    backend = "auto" if contender.on_device else contender.target.spec
    races = list(contest_of(model, int(number), backend, scratch / "race").races(LEAST_BYTES[form]))
    worst = max(races, key=lambda race: race.ratio)
    lost = [len("".join(race.rows).encode()) for race in races if race.ratio > 1]
    timer.describe(len("".join(worst.rows).encode()), len(worst.rows))
    timer.report(worst.ours)
    timer.row.facts |= {"texts": len(races), "losses": len(lost), "text": worst.text}
    timer.row.facts["largest_lost_bytes"] = max(lost, default=0)
    timer.row.facts["peer_nanoseconds"] = round(1e9 * sorted(worst.theirs)[len(worst.theirs) // 2])

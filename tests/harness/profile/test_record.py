"""A record of profiles, on disk and on a terminal."""

import json

import pytest

from tests.harness.report.invented import profile_record
from warppiece.harness import clocks
from warppiece.harness.profile.printing import describe
from warppiece.harness.profile.record import ProfileRecord


def test_a_record_comes_back_as_it_was(tmp_path):
    profile_record().save(tmp_path / "new" / "profiles.json")
    assert ProfileRecord.load(tmp_path / "new" / "profiles.json") == profile_record()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda given: given.update(version=2), "is of version 2, not 1"),
        (lambda given: given.pop("notes"), "is damaged"),
        (lambda given: given["machine"].pop("date"), "it lacks 'date'"),
        (lambda given: given["profiles"][0].update(bytes="many"), "it has 'many'"),
        (lambda given: given["profiles"][0].update(clocks={"sm_mhz": 1}), "is damaged"),
        (lambda given: given["profiles"][0]["kernels"][0].update(seconds=-1), "it has -1"),
        (lambda given: given["profiles"][0]["kernels"].append(3), "is damaged"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    damage(given := json.loads(profile_record().to_json()))
    (path := tmp_path / "profiles.json").write_text(json.dumps(given))
    with pytest.raises(ValueError, match=message):
        ProfileRecord.load(path)


def test_a_throttled_run_is_flagged():
    record = profile_record()
    assert "THROTTLED" not in describe(record)
    readings = [clocks.Clocks(1980, 1980, 2619, 0x20), None, clocks.Clocks(1200, 1980, 2619, 0x04)]
    record.profiles[0].clocks = clocks.worst_of(readings)
    said = "at 1,200 of 1,980 MHz, memory at 2,619 MHz; THROTTLED by the power cap and heat"
    assert said in describe(record)


def test_the_tables_have_each_kernel_and_setting():
    lines = [" ".join(line.split()) for line in describe(profile_record()).splitlines()]
    assert "time, µs 20.0 800.0 180.0" in lines
    assert "REFILL_LANES = 1, not 8 common/warp.cuh right 1,100.0 +10.0% 48" in lines
    assert "REFILL_LANES = 99, not 8 common/warp.cuh wrong" in lines

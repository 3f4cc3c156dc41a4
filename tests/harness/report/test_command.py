"""`warppiece report`"""

import json
from dataclasses import replace

import pytest

from tests.harness.report import invented
from warppiece._cli import main
from warppiece.harness.report.build import EXCERPT_END, EXCERPT_START
from warppiece.harness.timing.record import WRONG, Key

RECORD = "reports/benchmarks-invented-gpu.json"
KEY = Key("device_text", "logs", "", "numba")


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "README.md").write_text(f"{EXCERPT_START}\n{EXCERPT_END}\n")
    invented.write(tmp_path / "reports", invented.benchmarks(), invented.campaign())
    return tmp_path


def contents(folder):
    files = (path for path in folder.rglob("*") if path.suffix in (".html", ".md", ".svg"))
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_it_writes_the_same_files_anywhere_and_the_readme_only_in_place(checkout):
    assert main(["report", "-o", "elsewhere"]) == 0
    assert "GB/s" not in (checkout / "README.md").read_text("utf-8")
    assert main(["report"]) == 0
    assert "GB/s" in (checkout / "README.md").read_text("utf-8")
    assert contents(checkout / "reports") == contents(checkout / "elsewhere") != {}


def test_it_removes_its_old_plots_and_no_others(checkout):
    main(["report"])
    plots = checkout / "reports" / "plots"
    (plots / "headline.svg").rename(plots / "old.svg")
    (plots / "mine.svg").write_text("<svg/>")
    main(["report"])
    assert [(plots / f"{name}.svg").exists() for name in ("old", "mine")] == [False, True]


def edited(change):
    def damage(text):
        record = json.loads(text)
        change(record)
        return json.dumps(record)

    return damage


DAMAGE = {
    "cut short": lambda text: text[:500],
    "empty": lambda text: "",
    "a list": lambda text: "[]",
    "another format": edited(lambda record: record.update(format="other")),
    "a later version": edited(lambda record: record.update(version=3)),
    "no machine": edited(lambda record: record.pop("machine")),
    "no rows": edited(lambda record: record.update(rows=3, backends=3)),
}
ROW_DAMAGE = {
    "no task": edited(lambda record: record["rows"][0].pop("task")),
    "no time": edited(lambda record: record["rows"][0].pop("median")),
    "text for a time": edited(lambda record: record["rows"][0].update(median="1")),
    "endless time": edited(lambda record: record["rows"][0].update(q3=float("inf"))),
    "absurd size": edited(lambda record: record["rows"][0].update(bytes=10**400)),
    "absurd time": edited(lambda record: record["rows"][0].update(q1=1e-320, median=1e-320)),
    "a strange field": edited(lambda record: record["rows"][0].update(colour=1)),
}


@pytest.mark.parametrize(
    ("name", "damage"),
    [(RECORD, damage) for damage in DAMAGE | ROW_DAMAGE]
    + [("reports/warppiece-fuzz-campaign.json", damage) for damage in DAMAGE],
)
def test_a_damaged_record_is_named(checkout, capsys, name, damage):
    path = checkout / name
    path.write_text((DAMAGE | ROW_DAMAGE)[damage](path.read_text()))
    assert main(["report"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert name in line
    assert not (checkout / "reports" / "index.html").exists()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--records", "nowhere"], "nowhere/benchmarks-*.json"),
        (["--compare", RECORD, "absent.json"], "absent.json"),
        (["-o", "README.md"], "README.md is a file"),
    ],
)
def test_a_missing_file_is_named(capsys, arguments, named):
    assert main(["report", *arguments]) == 2
    assert named in capsys.readouterr().err


def slowed(row, factor, **more):
    times = {name: getattr(row, name) * factor for name in ("q1", "median", "q3")}
    return replace(row, **times | more)


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        (lambda row: slowed(row, 1.03), 0, "0 worse, 0 better"),
        (lambda row: slowed(row, 1.2), 1, "REGRESSION: device_text logs numba"),
        (lambda row: slowed(row, 1.2, q3=row.q3 * 1.6), 0, "0 worse"),
        (lambda row: slowed(row, 1.2, rounds=1), 0, "0 worse"),
        (lambda row: slowed(row, 2, bytes=2 * row.bytes), 0, "0 worse"),
        (lambda row: slowed(row, 0.5), 0, "better: device_text logs numba"),
        (lambda row: replace(row, status=WRONG), 1, "it fails now"),
    ],
)
def test_only_a_change_beyond_the_noise_is_flagged(checkout, capsys, change, status, said):
    record = invented.benchmarks()
    record.add(change(record.rows[KEY]))
    record.save(checkout / "new.json")
    assert main(["report", "--compare", RECORD, "new.json"]) == status
    assert said in capsys.readouterr().out


def test_an_emulator_s_times_are_not_compared(checkout, capsys):
    record = invented.benchmarks()
    for name, factor in (("old.json", 1), ("new.json", 3)):
        record.add(slowed(record.rows[KEY], factor, mode="emulated"))
        record.save(checkout / name)
    assert main(["report", "--compare", "old.json", "new.json"]) == 0
    assert "0 worse, 0 better" in capsys.readouterr().out


def test_an_endless_campaign_is_named_as_damaged(checkout, capsys):
    invented.write(checkout / "reports", invented.campaign() | {"seconds": float("inf")})
    assert main(["report"]) == 2
    assert "warppiece-fuzz-campaign.json is damaged" in capsys.readouterr().err

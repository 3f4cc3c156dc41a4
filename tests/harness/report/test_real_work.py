"""The report's sections on detours and on the shapes of a call, and its list of losses."""

from tests.harness.report import invented
from warppiece.harness.report.build import build_report
from warppiece.harness.timing.record import REAL_TEXT, Record


def test_gains_and_losses_come_from_the_record(tmp_path):
    record = Record(invented.machine(), REAL_TEXT)

    def add(task, name, case, seconds, size=10**6, **more):
        record.add(invented.row(task, name, "", case, size=size, seconds=seconds, rounds=1, **more))

    add("detours_device", "cupy", "bpe: marks", 1e-4, rows=400, facts={"slow_rows": 2})
    add("detours_host", "cpu", "bpe: marks", 0.01)
    add("detours_host", "tokenizers", "bpe: marks", 0.08)
    add("detours_host", "cpu", "bpe: long", 0.03)
    add("detours_host", "tokenizers", "bpe: long", 0.01)
    add("calls", "cupy", "pairs-32", 1e-4)
    add("calls", "transformers", "pairs-32", 6e-3)
    facts = {"texts": 16, "largest_lost_bytes": 300, "peer_nanoseconds": 20_000}
    add("search", "cpu", "bpe: 0, as drawn", 5e-5, size=7, rows=1, facts=facts | {"losses": 3})
    add("search", "cpu", "bpe: 1, as drawn", 1e-5, facts=facts | {"losses": 0})
    add("search", "cupy", "bpe: 1, repeated", 1e-5, facts=facts | {"losses": 0})
    report = build_report(invented.write(tmp_path, record), {}).files["report.md"]
    assert "| bpe: marks | 10.0 | 0.50% | 100 | 12.5 | 8.00× |" in report
    assert "| pairs, 32 rows | 6.00 ms | 100 µs | 60.0× |" in report
    assert report.count("tokenizers is faster than cpu") == 1
    assert "tokenizers is faster than cpu, by 3.00×, on bpe: long." in report
    assert "Of 32 texts from the fuzzer, as drawn, in 2 of its vocabularies" in report
    assert "auto with no GPU on 3 of them, the largest of 300 B. The worst is by 2.50×" in report
    assert "auto with a GPU on none of them." in report

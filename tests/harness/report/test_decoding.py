"""The report's section on decoding."""

from tests.harness.report import invented
from warppiece.harness.report.build import build_report
from warppiece.harness.timing.contenders import DECODER, current_sources
from warppiece.harness.timing.record import REAL_TEXT, Record


def test_gains_are_over_transformers_and_go_stale_with_the_decoder(tmp_path):
    record = Record(invented.machine(gpu=False), REAL_TEXT)

    def add(task, name, case, seconds):
        more = {"size": 10**6, "seconds": seconds, "rounds": 1, "model": "bpe"}
        record.add(invented.row(task, name, "", case, **more))

    def report(sources):
        return build_report(invented.write(tmp_path, record), sources).files["report.md"]

    add("one_row", "cpu", "", 1)
    assert "Decoding" not in report({})
    add("decode_ragged", DECODER.name, "gpt2", 0.002)
    add("decode_lists", DECODER.name, "gpt2", 0.01)
    add("decode_lists", "transformers", "gpt2", 0.1)
    add("decode_lists", DECODER.name, "gpt2, skip", 0.02)
    assert "| gpt2 | 500 | 100 | 10.0 | 50.0× | 10.0× |" in report({})
    assert "| gpt2, skip | – | 50.0 | – | – | – |" in report({})
    assert "| 10.0 | 50.0× (stale) | 10.0× (stale) |" in report(current_sources())

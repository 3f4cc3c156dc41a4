"""`warppiece count`"""

import json

import numpy as np
import pytest

from tests.corpus.support import PIECES, listing, numbered, write_lines
from warppiece import Tokenizer
from warppiece._cli import main
from warppiece._corpus import pipeline

ROWS = [*numbered(299), "a" * 90]


@pytest.fixture
def count(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pipeline, "BLOCK_BYTES", 300)
    write_lines("in.csv", ["text,b", *(f"{row},a b" for row in ROWS)])
    tok = Tokenizer.from_pretrained(write_lines("vocab.txt", PIECES), model_max_length=20)
    tok.save_pretrained("model")

    def count(*arguments, model="model"):
        before = listing()
        assert main(["count", *arguments, "--model", model, "--backend=reference"]) == 0
        assert listing() == before
        return capsys.readouterr().out

    return count


@pytest.mark.parametrize(
    ("flags", "more", "limit"),
    [([], 0, 20), (["--no-special-tokens"], -2, 20), (["--pair-column=b", "--max-length=9"], 3, 9)],
)
def test_the_figures(flags, more, limit, count):
    tok = Tokenizer.from_pretrained("model", backend="reference")
    lengths = tok.encode_ragged(ROWS).lengths + more
    shares = {"min": 0, "p50": 50, "p90": 90, "p95": 95, "p99": 99, "max": 100}
    assert json.loads(count("in.csv", "--json", *flags)) == {
        "rows": 300,
        "tokens": lengths.sum(),
        "mean_length": lengths.mean(),
        "percentiles": {
            name: np.percentile(lengths, share, method="inverted_cdf")
            for name, share in shares.items()
        },
        "limit": limit,
        "rows_over_limit": (lengths > limit).sum(),
        "share_over_limit": (lengths > limit).mean(),
        "backends": ["reference"],
    }


def test_the_end_of_text_token_is_counted(count):
    Tokenizer.from_pretrained("vocab.txt", eos_token="[MASK]").save_pretrained("model")
    plain, ended = (json.loads(count("in.csv", "--json", *flags)) for flags in ([], ["--eos"]))
    assert ended["tokens"] == plain["tokens"] + len(ROWS)


def test_for_people(count):
    assert count(write_lines("in.txt", ["a", "abc", "", "a" * 30])).splitlines() == [
        "rows      4",
        "tokens    42",
        "lengths   mean 10.5, min 2, p50 3, p90 32, p95 32, p99 32, max 32",
        "too long  1 (25.00%) over 20 tokens",
    ]


def test_no_rows_and_no_limit(count):
    write_lines("in.txt", [])
    assert "the model states no limit" in count("in.txt", model="vocab.txt")
    facts = json.loads(count("in.txt", "--json", model="vocab.txt"))
    assert (facts["rows"], facts["percentiles"]["max"], facts["limit"]) == (0, None, None)

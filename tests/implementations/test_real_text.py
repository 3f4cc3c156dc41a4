"""Every backend against Hugging Face, with the real vocabularies."""

import numpy as np
import pytest

from tests.implementations.support import CORPORA, MODELS, assert_same, corpus_rows, hugging_face
from warppiece import Tokenizer
from warppiece.harness.targets import Mode


@pytest.mark.parametrize("model", MODELS)
def test_corpora(wide_target, shared, model):
    """An emulated backend gets every hundredth row."""
    ours = Tokenizer.from_pretrained(shared / "data" / model, backend=wide_target.spec)
    for corpus in CORPORA:
        rows = corpus_rows(shared, corpus)[:: 100 if wide_target.mode is Mode.EMULATED else 1]
        found = ours.encode_ragged(rows)
        assert_same(found, hugging_face(shared, model, rows))
        assert found.slow_rows == 0


def test_row_counts(target, shared):
    """An emulated backend gets only the counts round multiples of 64."""
    ours = Tokenizer.from_pretrained(shared / "data" / MODELS[0], backend=target.spec)
    counts = [*range(1281), 999_999, 1_000_000]
    if target.mode is Mode.EMULATED:
        counts = [count for count in range(1281) if count % 64 in (63, 0, 1)]
    for count in counts:
        bare = ours.encode_ragged(["I"] * count, add_special_tokens=False).to_host()
        assert bare.ids.tolist() == [1045] * count
        assert np.array_equal(bare.offsets, np.arange(count + 1))
        framed = ours.encode_ragged(["I"] * count).to_host()
        assert framed.ids.tolist() == [101, 1045, 102] * count
        assert np.array_equal(framed.offsets, 3 * np.arange(count + 1))

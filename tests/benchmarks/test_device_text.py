"""Text that is already on the device, to ids there."""

import pytest

from tests.backends.support import corpus_rows, hugging_face
from warppiece import Tokenizer
from warppiece.harness.targets import Mode
from warppiece.harness.workloads import as_text, is_repetition, on_device, repeat_text

SIZE = 256 << 20
MODELS = {
    "english": "bert-base-uncased",
    "logs": "bert-base-uncased",
    "multilingual": "bert-base-multilingual-cased",
}


@pytest.mark.parametrize("corpus", MODELS)
def test_device_text(benchmark, target, shared, corpus):
    if target.mode is not Mode.GPU:
        pytest.skip(f"needs a real GPU ({target})")
    import cupy

    rows = corpus_rows(shared, corpus)
    tokenizer = Tokenizer.from_pretrained(shared / "data" / MODELS[corpus], backend=target.name)
    text = repeat_text(on_device(as_text(rows)), SIZE)

    def encode():
        found = tokenizer.encode_ragged(text, add_special_tokens=False)
        cupy.cuda.get_current_stream().synchronize()
        return found

    expected = hugging_face(shared, MODELS[corpus], rows, add_special_tokens=False)
    assert is_repetition(encode(), expected)
    benchmark.extra_info["bytes"] = len(text.data)
    benchmark.pedantic(encode, rounds=30, warmup_rounds=3)

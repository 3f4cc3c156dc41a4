"""Each example compares two tokenizers on a real model. Here, ours must be seen to be one."""

import runpy

import pytest

from tests.tiny import ROOT
from warppiece.implementations.cpu.short_batch import ShortBatches
from warppiece.implementations.registry import AUTO, choose_backend

pytestmark = pytest.mark.slow

PRINTED = {
    "chat": "Paris",
    "collator": "Batches padded to",
    "embeddings": "16 embeddings of 384 numbers",
    "fill_mask": "Paris",
    "named_entities": "LOC  São Paulo",
    "question_answering": "Who designed the lighthouse? Renée Lindqvist",
    "reranking": "A GPU runs threads",
}


def run(name):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")


@pytest.mark.parametrize("name", PRINTED)
def test_either_tokenizer_gives_the_same(name, capsys):
    run(name)
    printed = capsys.readouterr().out
    assert PRINTED[name] in printed
    assert printed.endswith("The same with either tokenizer.\n")


@pytest.mark.parametrize("name", PRINTED)
def test_wrong_ids_from_our_backend_are_noticed(name, monkeypatch):
    backend = choose_backend(AUTO)
    encode, pad = backend._encode, ShortBatches.pad

    def spoil(ids):
        ids[(ids > 2000) & (ids < 50_000)] += 1  # special tokens and masks lie outside

    def spoiled_encode(*arguments, **keywords):
        out = encode(*arguments, **keywords)
        spoil(out.ids)
        return out

    def spoiled_pad(batches, rows):
        if (stack := pad(batches, rows)) is not None:
            spoil(stack)
        return stack

    monkeypatch.setattr(backend, "_encode", spoiled_encode)
    monkeypatch.setattr(ShortBatches, "pad", spoiled_pad)
    with pytest.raises(AssertionError) as caught:
        run(name)
    assert "main" in [entry.name for entry in caught.traceback[-3:]]

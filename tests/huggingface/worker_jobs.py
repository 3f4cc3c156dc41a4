"""Run by test_workers.py: a tokenizer that has been used, and is then handed to workers."""

import os
import sys
import warnings
from functools import partial
from pathlib import Path

from warppiece import Tokenizer

# Long enough for the cpu backend to start its threads, which a forked child does not inherit.
ROWS = [f"hello <new> {'worlds, ' * number}" for number in (0, 1, 2, 20_000)] * 2


def collate(tokenizer, rows):
    out = tokenizer(rows, padding=True, truncation=True, max_length=9, return_tensors="pt")
    return os.getpid(), out


def data_loader(tokenizer, method):
    from torch.utils.data import DataLoader

    loader = partial(DataLoader, ROWS, batch_size=2, collate_fn=partial(collate, tokenizer))
    here = list(loader())
    there = list(loader(num_workers=2, multiprocessing_context=method, timeout=100))
    assert len({process for process, _ in here + there}) == 3
    for (_, expected), (_, found) in zip(here, there, strict=True):
        assert found["input_ids"].equal(expected["input_ids"])
        assert found.word_ids(1) == expected.word_ids(1)


def datasets_map(tokenizer, folder):
    from datasets import Dataset, load_from_disk

    Dataset.from_dict({"text": ROWS}).save_to_disk(folder)

    def mapped(tokenizer):
        dataset = load_from_disk(folder)
        return dataset.map(lambda rows: tokenizer(rows["text"]), batched=True, num_proc=2)

    for each in (tokenizer, tokenizer.as_transformers()):
        first = mapped(each)
        assert first[:]["input_ids"] == each(ROWS)["input_ids"]
        each.pad(each(ROWS, truncation=True, max_length=5))
        assert mapped(each).cache_files == first.cache_files
        each.add_tokens(f"<{len(each)}>")
        assert mapped(each).cache_files != first.cache_files


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*multi-threaded, use of fork")  # from Python 3.12
    warnings.filterwarnings("ignore", "This DataLoader will create")  # on a single core
    job, vocab, scratch = sys.argv[1:]
    used = Tokenizer.from_pretrained(vocab, backend="cpu")
    used.add_tokens("<new>")
    if job == "datasets":
        datasets_map(used, Path(scratch, "rows"))
    else:
        data_loader(used, job)
    print("the workers agree")

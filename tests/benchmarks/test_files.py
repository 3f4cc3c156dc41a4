"""Whole jobs on files in the page cache. Each takes seconds, so its one round is checked after."""

import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.benchmarks.support import DEFAULTS, each_case, each_of
from warppiece import Ragged, encode_files
from warppiece.harness.timing import calls
from warppiece.harness.timing.checks import check_ids, check_packed
from warppiece.harness.timing.contenders import DATASETS, GIGATOKEN
from warppiece.harness.timing.corpus_files import FILES, PARQUET, PLAIN, ZSTD, write_corpus

SIZE = 4_000_000_000
SHARDS_SIZE = 1 << 30
WARM_UP_SHARE = 8
"""One in so many is enough blocks for every thread to make its stream and its buffers."""
EOS = "<|endoftext|>"

# Several blocks for each thread, or the time would be that of starting them.
OURS = [replace(each, most_bytes=8 * each.most_bytes) for each in DEFAULTS]


@pytest.fixture
def folder(scratch):
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        yield Path(name)


def spread(timer, corpus, size, files, folder):
    """The rows to repeat, and how many times in each file, for about `size` bytes of text."""
    size = min(size, shutil.disk_usage(folder).free // 4) // files
    sample = corpus.at_most(size)
    copies = max(size // sample.size, 1)
    times = copies * files
    counts = (sample.size, len(sample.rows), len(sample.ids.ids))
    timer.describe(*(times * count for count in counts), times)
    return sample, copies


@each_case(PLAIN, PARQUET, ZSTD)
@each_of(*OURS)
def test_text_file(timer, library, fit, folder, contender, case):
    files = FILES if case == ZSTD else 1
    sample, copies = spread(timer, library.corpus("english"), fit(SIZE), files, folder)
    tokenizer = calls.shared_tokenizer(contender, sample.model)

    def encode(path):
        return encode_files(path, path.with_suffix(".npy"), tokenizer, add_special_tokens=False)

    encode(write_corpus(folder / "small", case, sample.rows, copies // WARM_UP_SHARE + 1, files))
    began = time.perf_counter()
    large = write_corpus(folder / "large", case, sample.rows, copies, files)
    # What the page cache takes from one thread.
    scale = {"plain write of the input": time.perf_counter() - began} if case == PLAIN else {}
    summary = timer.each([(encode, large)], rounds=1)
    ids, offsets = (np.load(folder / f"large{end}.npy", "r") for end in ("", ".offsets"))
    check_ids(Ragged(ids, offsets), sample, timer.row.rows)
    stages = (summary.stage_seconds | scale).items()
    timer.row.facts.update({stage: round(seconds * 1e6) for stage, seconds in stages})
    print(summary, *(f"{stage} {seconds:.2f} s" for stage, seconds in stages), sep=", ")


@each_case("gpt2")
@each_of(*(replace(each, model="bpe") for each in OURS), GIGATOKEN, DATASETS)
def test_shards(timer, library, fit, folder, contender, case):
    from tokenizers import Tokenizer

    from warppiece.harness.timing.shards import PACK, new_job, read_shards

    corpus = library.bpe_corpus("english", case)
    sample, copies = spread(timer, corpus, fit(SHARDS_SIZE), FILES, folder)
    job = new_job(contender, sample.model, EOS)
    filler = ["a b c d " * 32] * (len(sample.rows) // WARM_UP_SHARE + 1)  # nothing to remember
    job(write_corpus(folder / "filler", PARQUET, filler, copies, FILES), folder / "warm")

    source = write_corpus(folder / "texts", PARQUET, sample.rows, copies, FILES)
    result = timer.each([(lambda output: job(source, output), folder / "shards")], rounds=1)
    eos = Tokenizer.from_file(str(sample.model / "tokenizer.json")).token_to_id(EOS)
    check_packed(read_shards(result, folder / "shards"), sample, copies * FILES, eos, PACK)

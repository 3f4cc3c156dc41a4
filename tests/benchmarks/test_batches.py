"""Small batches to padded tensors, through Hugging Face's interface and through cuDF's."""

from functools import cache, partial

import pytest

from tests.benchmarks.support import COMPILED, DEFAULTS, describe, each_case, each_corpus, each_of
from warppiece import SubwordTokenizer, subword_tokenize
from warppiece.harness.timing import calls, device
from warppiece.harness.timing.calls import WIDTH
from warppiece.harness.timing.checks import check_padded
from warppiece.harness.timing.contenders import PEERS, TRANSFORMERS

BATCHES = (1, 10, 100, 1000)
CUDF_CASES = [
    f"{call}-{file}-{rows}"
    for call in ("class", "function")
    for file in ("hash", "vocab")
    for rows in BATCHES
]

padded_call = cache(calls.to_padded_tensors)


@cache
def subword_tokenizer(path, backend):
    return SubwordTokenizer(path, backend=backend)


def time_padded(timer, contender, sample):
    call = padded_call(contender, sample.model)
    call(["load"])
    describe(timer, sample)
    timer.row.facts["cuda_tensors"] = int(calls.tensor_place() == "cuda")
    timer.repeat(
        call, sample.rows, lambda out: check_padded(calls.padded_arrays(out), sample, WIDTH)
    )


@each_case(*BATCHES)
@each_corpus
@each_of(*COMPILED, *PEERS)
def test_padded(timer, library, contender, corpus, case):
    time_padded(timer, contender, library.corpus(corpus).first(case))


@pytest.mark.parametrize(
    ("contender", "case"),
    [
        pytest.param(contender, case, id=f"{contender.name}-{case}")
        for contender in (*DEFAULTS, TRANSFORMERS)
        for case in (map(str, BATCHES) if contender == TRANSFORMERS else CUDF_CASES)
    ],
)
def test_cudf_table(timer, library, mode, contender, case):
    """As in cuDF's own table, the text is on the device for all but `BertTokenizerFast`."""
    *form, rows = case.split("-")
    sample = library.corpus("english").first(int(rows))
    if contender == TRANSFORMERS:
        time_padded(timer, contender, sample)
        return
    path = library.hash_file if "hash" in form else sample.model / "vocab.txt"
    backend = contender.target.spec
    if "class" in form:
        options = {"max_num_rows": int(rows), "add_special_tokens": False, "truncation": True}
        call = partial(subword_tokenizer(path, backend), max_length=WIDTH, **options)
    else:
        options = {"max_length": WIDTH, "stride": WIDTH, "do_truncate": True, "backend": backend}
        call = partial(subword_tokenize, hash_file=path, **options)

    def check(out):
        if "function" in form:
            ids, mask, _ = out
            out = {"input_ids": ids.reshape(-1, WIDTH), "attention_mask": mask.reshape(-1, WIDTH)}
        check_padded(out, sample, WIDTH)

    call(["load"])
    describe(timer, sample)
    timer.repeat(device.finishing(call, mode), device.placed(sample.text, mode), check)

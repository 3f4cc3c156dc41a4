"""`batch_decode` beside that of transformers, on the same rows, with a vocabulary of each model."""

from dataclasses import replace
from functools import cache, partial

import pytest

from tests.benchmarks.quick import QUICK_BYTES
from tests.benchmarks.support import describe
from warppiece import Tokenizer
from warppiece.harness.timing.checks import WrongOutputError
from warppiece.harness.timing.contenders import DECODER, MIB, TRANSFORMERS

SIZE = MIB
VOCABULARIES = {"bert-base-uncased": "", "gpt2": "bpe"}
WARM_UP_IDS = 1 << 20


def each_run(*contenders):
    runs = [
        pytest.param(replace(each, model=model), case, id=f"{each.name}-{case}")
        for vocabulary, model in VOCABULARIES.items()
        for case in (vocabulary, f"{vocabulary}, skip", f"{vocabulary}, skip, clean")
        for each in contenders
    ]
    return pytest.mark.parametrize(("contender", "case"), runs)


@cache
def ours(model):
    tokenizer = Tokenizer.from_pretrained(model, backend="cpu")
    tokenizer.decode([0] * WARM_UP_IDS)  # its table and machine code are then ready
    return tokenizer


@cache
def theirs(model):
    return pytest.importorskip("transformers").AutoTokenizer.from_pretrained(model)


@pytest.fixture
def time_decoding(timer, library, pytestconfig, contender, case):
    def run(form):
        vocabulary, *flags = case.split(", ")
        is_bpe = contender.model == "bpe"
        sample = library.bpe_corpus("english", vocabulary) if is_bpe else library.corpus("english")
        sample = sample.at_most(QUICK_BYTES if pytestconfig.getoption("--quick") else SIZE)
        ragged = ours(sample.model).encode_ragged(sample.rows)
        options = {
            "skip_special_tokens": "skip" in flags,
            "clean_up_tokenization_spaces": "clean" in flags,
        }
        expected = theirs(sample.model).batch_decode(ragged.to_lists(), **options)

        def check(texts):
            if texts != expected:
                raise WrongOutputError("the texts are not those of transformers")

        tokenizer = (ours if contender.name == DECODER.name else theirs)(sample.model)
        describe(timer, sample)
        timer.repeat(partial(tokenizer.batch_decode, **options), form(ragged), check)

    return run


@each_run(DECODER)
def test_decode_ragged(time_decoding, contender, case):
    time_decoding(lambda ragged: ragged)


@each_run(DECODER, TRANSFORMERS)
def test_decode_lists(time_decoding, contender, case):
    time_decoding(lambda ragged: ragged.to_lists())

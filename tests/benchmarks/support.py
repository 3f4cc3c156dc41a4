"""Groups of contenders, and the timing of text that is already where a backend works."""

from functools import partial

import pytest

from warppiece.harness.timing import calls, device
from warppiece.harness.timing.checks import check_ids
from warppiece.harness.timing.contenders import backends
from warppiece.harness.timing.texts import MODELS

BACKENDS = list(backends())
COMPILED = [each for each in BACKENDS if each.name != "reference"]
ON_DEVICE = [each for each in COMPILED if each.on_device]
ON_HOST = [each for each in COMPILED if not each.on_device]
DEFAULTS = [each for each in BACKENDS if each.name in ("cupy", "cpu")]
"""What `auto` chooses with a GPU and without."""

each_corpus = pytest.mark.parametrize("corpus", MODELS)


def each_of(*contenders):
    return pytest.mark.parametrize("contender", contenders, ids=lambda each: each.name)


def each_case(*cases):
    return pytest.mark.parametrize("case", cases)


def describe(timer, sample, text=None):
    """`text` holds the rows of `sample`, perhaps many times over."""
    text = sample.text if text is None else text
    copies, rest = divmod(len(text), len(sample.rows))
    tokens = copies * len(sample.ids.ids) + int(sample.ids.offsets[rest])
    timer.describe(len(text.data), len(text), tokens, len(text.data) / sample.size)


def ragged_call(contender, sample):
    tokenizer = calls.shared_tokenizer(contender, sample.model)
    encode = partial(tokenizer.encode_ragged, add_special_tokens=False)
    return device.finishing(encode, contender.target.mode)


def time_in_place(timer, contender, sample, size):
    """Neither the text nor its ids cross to or from a device."""
    sample = sample.at_most(size)
    text = device.placed(sample.text, contender.target.mode, size)
    describe(timer, sample, text)

    def check(ragged):
        check_ids(ragged, sample, len(text))
        if ragged.slow_rows:
            timer.row.facts["slow_rows"] = int(ragged.slow_rows)

    timer.repeat(ragged_call(contender, sample), text, check)
    return text

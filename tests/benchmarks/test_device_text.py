"""Text that is already on the device, to ids there."""

from functools import partial

import pytest

from tests.benchmarks.support import (
    DEFAULTS,
    ON_DEVICE,
    describe,
    each_case,
    each_corpus,
    each_of,
    time_in_place,
)
from warppiece import SubwordTokenizer
from warppiece.harness.targets import Mode
from warppiece.harness.timing import calls, device, kernels
from warppiece.harness.timing.checks import WrongOutputError, check_ids, check_padded
from warppiece.harness.timing.contenders import GIB, HARDWARE, MIB, NAIVE_KERNELS, VARIANTS

SIZE = 256 * MIB


@each_corpus
@each_of(*ON_DEVICE, *VARIANTS, *NAIVE_KERNELS)
def test_device_text(timer, library, fit, contender, corpus):
    time_in_place(timer, contender, library.corpus(corpus), fit(SIZE))
    timer.row.facts |= kernels.kernel_lines(contender.name, "wordpiece")


@each_case(*device.COPIES)
@each_of(HARDWARE)
def test_limits(timer, fit, mode, contender, case):
    size = fit(GIB if case == "device_copy" else SIZE)
    copy, has_arrived = device.copier(case, size)

    def check(_):
        if not has_arrived():
            raise WrongOutputError("the copy differs")

    timer.describe(size)
    timer.repeat(device.finishing(copy, mode), None, check)


@each_of(*ON_DEVICE)
def test_launch(timer, library, contender):
    sample = library.sample(["a tiny text"])
    time_in_place(timer, contender, sample, sample.size)


@each_of(*ON_DEVICE)
def test_peak_memory(timer, library, fit, mode, contender):
    sample = library.corpus("english")
    text = time_in_place(timer, contender, sample, fit(GIB))
    if mode is not Mode.GPU:
        pytest.skip("an emulator uses no device memory")
    # A new tokenizer, so that its tables count, and any scratch memory that it would keep.
    timer.row.facts["peak_bytes"] = device.peak_bytes(
        lambda: calls.new_tokenizer(contender, sample.model).encode_ragged(text, False)
    )


@each_case("ragged", "padded")
@each_of(*(each for each in DEFAULTS if each.on_device))
def test_hash_file(timer, library, fit, mode, contender, case):
    sample = library.corpus("english")
    text = device.placed(sample.text, mode, fit(SIZE))
    tokenizer = SubwordTokenizer(library.hash_file, backend=contender.target.spec)
    if case == "ragged":
        call = tokenizer._model.encoder.encode  # cuDF's interface has no unpadded output
        check = partial(check_ids, sample=sample, rows=len(text))
    else:
        options = {"add_special_tokens": False, "truncation": True}
        call = partial(tokenizer, max_length=calls.WIDTH, max_num_rows=len(text), **options)
        check = partial(check_padded, sample=sample, width=calls.WIDTH, rows=len(text))
    call(["compile"])
    describe(timer, sample, text)
    timer.repeat(device.finishing(call, mode), text, check)

"""From a new process to its first ids, and building a hash file."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.benchmarks.support import COMPILED, each_of
from warppiece import SubwordTokenizer, hash_vocab
from warppiece.harness.targets import Mode
from warppiece.harness.timing import calls, kernels, startup
from warppiece.harness.timing.checks import check_ids
from warppiece.harness.timing.contenders import BACKEND, HASH_BUILDER, NAIVE_KERNELS
from warppiece.harness.timing.timer import CLOCK
from warppiece.implementations.host.threads import core_count

CORES_PER_START = 2


@pytest.fixture(scope="session")
def cold_starts(request, library, scratch):
    """Compiling uses one core, so the starts run side by side where there are cores to spare."""
    waiting = [
        item.callspec.params["contender"]
        for item in request.session.items
        if item.originalname == "test_cold_start" and not item.get_closest_marker("skip")
    ]
    model = library.model()
    with ThreadPoolExecutor(max(core_count() // CORES_PER_START, 1)) as pool:
        starts = {
            each: pool.submit(startup.start, model, each.backend, scratch / each.name)
            for each in waiting
            if each.target.mode in (Mode.GPU, Mode.HOST)
        }
    for each in starts:
        if (scratch / each.name).exists():
            shutil.copytree(scratch / each.name, scratch / "caches", dirs_exist_ok=True)
    return starts


def report(timer, library, start):
    check_ids(start.ids, library.sample([startup.ROW]))
    timer.describe(0)
    timer.report([start.seconds])


@pytest.mark.benchmark(timer=CLOCK.now)
@each_of(*COMPILED, *NAIVE_KERNELS)
def test_cold_start(timer, library, cold_starts, scratch, contender):
    if contender not in cold_starts:
        pytest.skip("an emulator's start is not a GPU's")
    report(timer, library, cold_starts[contender].result())
    if contender.kind == BACKEND and contender.on_device:
        timer.row.facts.update(kernels.describe(scratch / contender.name))


@pytest.mark.benchmark(timer=CLOCK.now)
@each_of(*COMPILED)
def test_warm_start(timer, library, mode, contender):
    if mode is Mode.EMULATED:
        pytest.skip("an emulator's start is not a GPU's")
    calls.shared_tokenizer(contender, library.model())  # which fills the caches
    report(timer, library, startup.start(library.model(), contender.backend))


@each_of(HASH_BUILDER)
def test_hash_builder(timer, library, tmp_path, contender):
    """It takes seconds, so its one round is checked afterwards."""
    vocabulary, output = library.model() / "vocab.txt", tmp_path / "hash.txt"
    timer.describe(vocabulary.stat().st_size, vocabulary.read_bytes().count(b"\n"))
    timer.each([(lambda path: hash_vocab(path, output), vocabulary)], rounds=1)
    sample = library.corpus("english").first(20)
    encoder = SubwordTokenizer(output, backend="reference")._model.encoder
    check_ids(encoder.encode(sample.rows), sample)

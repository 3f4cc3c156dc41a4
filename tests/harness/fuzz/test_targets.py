import shutil

import pytest

from tests.tiny import ROOT, run_python
from warppiece import Tokenizer
from warppiece.harness.fuzz.checker import harmless_case
from warppiece.harness.fuzz.guards import GuardedRuntime
from warppiece.harness.fuzz.runner import Runner
from warppiece.harness.subclasses import emulated_class
from warppiece.harness.targets import Mode, find_target
from warppiece.implementations.registry import BackendUnavailableError, backend_class


def test_a_target_can_be_named_to_a_tokenizer(target, tmp_path):
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n")
    tokenizer = Tokenizer.from_pretrained(tmp_path / "vocab.txt", backend=target.spec)
    assert tokenizer.encode_ragged(["a b"]).to_lists() == [[2, 5, 1, 3]]
    assert find_target(target.spec).mode is target.mode


def test_a_gpu_backend_with_no_emulator_is_skipped_with_its_reason():
    target = find_target("tests.plugins:NoGpu")
    assert str(target) == "tests.plugins:NoGpu: skipped (no GPU was found)"
    with pytest.raises(BackendUnavailableError, match="no GPU was found"):
        target.make(None)


@pytest.mark.parametrize(
    ("obstacle", "said"), [("no compiler", "no compiler"), ("no g++", "no compiler; and no g++")]
)
def test_each_reason_for_a_skip_is_given_once(monkeypatch, obstacle, said):
    monkeypatch.setattr(emulated_class("cupy"), "unavailable_reason", lambda: obstacle)
    monkeypatch.setattr(backend_class("cupy"), "unavailable_reason", lambda: "no compiler")
    assert str(find_target("cupy")) == f"cupy: skipped ({said})"


def test_the_emulator_is_never_passed_off_as_the_host():
    target = find_target("warppiece.harness.languages.cupy.emulator:EmulatedCupyBackend")
    assert target.name == "cupy"
    assert target.mode in (Mode.EMULATED, Mode.SKIPPED)


@pytest.mark.parametrize("workers", ["0", "1"])
def test_the_summary_says_how_each_backend_ran(tmp_path, workers):
    shutil.copy(ROOT / "conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(
        "from tests.conftest import use_target\n"
        "def test_host(use_target): use_target('reference')\n"
        "def test_gpu(use_target): use_target('tests.plugins:Gpu')\n"
        "def test_none(use_target): use_target('tests.plugins:NoGpu')\n"
    )
    done = run_python("-m", "pytest", "-p", "no:benchmark", "-n", workers, tmp_path)
    assert "reference: on the host: 1 passed" in done.stdout
    assert "plugins:Gpu: on a GPU: 1 passed" in done.stdout
    assert "plugins:NoGpu: skipped (no GPU was found): 1 skipped" in done.stdout


@pytest.mark.parametrize(
    "name", ["OwnCupy", pytest.param("OwnNumba", marks=pytest.mark.slow), "OwnTriton"]
)
def test_a_subclass_of_our_gpu_backends_is_emulated(use_target, vocab, name):
    use_target(name.removeprefix("Own").lower(), emulate=True)
    target = find_target(f"tests.plugins:{name}", emulate=True)
    assert (target.mode, target.is_slow) == (Mode.EMULATED, name != "OwnCupy")
    assert find_target(target.spec) == find_target(target.name, emulate=True)
    encoded = Tokenizer.from_pretrained(vocab, backend=target.spec).encode_ragged(["hello worlds"])
    assert (encoded.backend, encoded.to_lists()) == ("own-emulated", [[2, 5, 6, 7, 3]])


def test_a_subclass_keeps_its_own_methods_and_runs_in_guarded_memory(use_target):
    use_target("cupy", emulate=True)
    case = harmless_case("wordpiece")
    target = find_target("tests.plugins:OwnCupy", emulate=True)
    runner = Runner(target, case.vocabulary.build_tables(0))
    assert len(runner.start(case.batch)().ids) == 1
    assert runner.backend(0).loads == 1
    assert isinstance(runner.backend(0)._runtime, GuardedRuntime)


def test_a_backend_that_has_no_emulator_says_which_do():
    assert (
        "only a CudaBackend or a subclass" in find_target("tests.plugins:Gpu", emulate=True).reason
    )

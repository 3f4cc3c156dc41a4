"""Choosing a backend: by name, automatically, from another package, and after a fork."""

import pickle

import pytest

from tests import plugins
from tests.tiny import run_python
from warppiece import Tokenizer
from warppiece._cli import main
from warppiece.implementations import registry
from warppiece.implementations.registry import BackendUnavailableError

PLUGINS = "tests.plugins"


@pytest.fixture
def machine(monkeypatch):
    """Puts classes of `plugins` in the place of built-in backends, of which one is for a GPU."""
    kept = {name: registry._BUILT_IN[name] for name in ("cupy", "cpu", "reference")}
    monkeypatch.setattr(registry, "_BUILT_IN", kept)
    monkeypatch.setattr(registry, "describe_visible_gpu", lambda: None)

    def pretend(**classes):
        for name, stand_in in classes.items():
            monkeypatch.setitem(registry._BUILT_IN, name, f"{PLUGINS}:{stand_in}")

    return pretend


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Registers entry points as an installed package does."""

    def package(name, *entries):
        folder = tmp_path / name / f"{name}-1.0.dist-info"
        folder.mkdir(parents=True)
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text("\n".join(["[warppiece.backends]", *entries]))
        monkeypatch.syspath_prepend(folder.parent)

    return package


@pytest.mark.parametrize(("gpu", "chosen"), [("Gpu", "cupy"), ("NoGpu", "cpu")])
def test_auto_takes_the_fastest_that_runs(gpu, chosen, machine, vocab):
    machine(cupy=gpu, cpu="Cpu")
    assert Tokenizer.from_pretrained(vocab).backend == chosen


def test_auto_warns_if_only_the_reference_is_left(machine, vocab):
    machine(cupy="NoGpu", cpu="NoCpu")
    with pytest.warns(RuntimeWarning, match="uses 'reference', because .* Numba is missing"):
        assert Tokenizer.from_pretrained(vocab).backend == "reference"


def test_a_named_backend_never_becomes_another(machine, vocab):
    machine(cupy="NoGpu")
    with pytest.raises(BackendUnavailableError, match="'cupy' cannot run here: no GPU was found"):
        Tokenizer.from_pretrained(vocab, backend="cupy")


def test_an_unknown_name_lists_the_known(vocab):
    with pytest.raises(ValueError, match="no backend 'gpu': use one of auto, cupy, numba, "):
        Tokenizer.from_pretrained(vocab, backend="gpu")


def test_auto_pickles_as_auto_and_a_name_as_itself(machine, vocab):
    machine(cupy="Gpu", cpu="Cpu")
    tokenizers = [Tokenizer.from_pretrained(vocab, backend=name) for name in ("auto", "cupy")]
    assert [tokenizer.backend for tokenizer in tokenizers] == ["cupy", "cupy"]
    pickled = pickle.dumps(tokenizers)
    machine(cupy="NoGpu")
    automatic, named = pickle.loads(pickled)
    assert automatic.backend == "cpu"
    with pytest.raises(BackendUnavailableError, match="no GPU"):
        named.encode_ragged(["hello"])


AFTER_A_FORK = """
import os, sys, warnings
from warppiece import Tokenizer
from warppiece.implementations import registry
stand_ins = {"cupy": "tests.plugins:Gpu", "cpu": "tests.plugins:Cpu"}
registry._BUILT_IN = stand_ins | {"reference": registry._BUILT_IN["reference"]}

def attempt(get_tokenizer):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            outcome = get_tokenizer().encode_ragged(["hello"]).backend
        except RuntimeError as error:
            outcome = f"raises:{'spawn' in str(error)}"
    print(outcome, *(f"warns:{'spawn' in str(w.message)}" for w in caught), flush=True)

old = {name: Tokenizer.from_pretrained(sys.argv[1], backend=name) for name in ("auto", "cupy")}
for name in old:
    attempt(lambda: old[name])
with warnings.catch_warnings(action="ignore"):  # NumPy's idle threads
    child = os.fork()
if child:
    os.wait()
for name in old:
    attempt(lambda: old[name])
    attempt(lambda: Tokenizer.from_pretrained(sys.argv[1], backend=name))
"""


def test_after_a_fork_auto_warns_and_a_named_gpu_backend_raises(vocab):
    result = run_python("-c", AFTER_A_FORK, vocab)
    child = ["cpu warns:True"] * 2 + ["raises:True"] * 2
    assert result.stdout.splitlines() == ["cupy"] * 2 + child + ["cupy"] * 4, result.stderr


@pytest.mark.parametrize("name", ["lengths", f"{PLUGINS}:Lengths"])
def test_a_backend_from_another_package(name, install, vocab):
    install("one", f"lengths = {PLUGINS}:Lengths")
    tokenizer = pickle.loads(pickle.dumps(Tokenizer.from_pretrained(vocab, backend=name)))
    out = tokenizer.encode_ragged(["hello", "é"])
    assert out.to_lists() == [[2, 5, 3], [2, 2, 3]]
    assert out.backend == tokenizer.backend == "lengths"


def test_two_packages_cannot_share_a_name(install, vocab):
    install("one", f"fast = {PLUGINS}:Lengths")
    install("two", f"fast = {PLUGINS}:Cpu")
    with pytest.raises(BackendUnavailableError, match=r"could mean .*Cpu or .*Lengths"):
        Tokenizer.from_pretrained(vocab, backend="fast")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (f"{PLUGINS}:FromTheFuture", "version 99 of the backend interface"),
        (f"{PLUGINS}:Unfinished", "must define `name` and `encode`"),
        (f"{PLUGINS}:Ragged", "not a subclass of warppiece.Backend"),
        (f"{PLUGINS}:Missing", "no attribute 'Missing'"),
        ("no_such_package:Backend", "No module named 'no_such_package'"),
    ],
)
def test_a_broken_backend_says_what_is_wrong(target, message, vocab):
    with pytest.raises(BackendUnavailableError, match=message):
        Tokenizer.from_pretrained(vocab, backend=target)


def test_the_backends_command(machine, install, capsys):
    machine(cupy="NoGpu", cpu="Cpu")
    install("one", f"lengths = {PLUGINS}:Lengths", f"cpu = {PLUGINS}:NoCpu", "broken = gone:Away")
    assert main(["backends"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "cupy       unavailable: no GPU was found",
        "cpu        available (chosen by auto)",
        "reference  available",
        "broken     unavailable: importing gone:Away failed with ModuleNotFoundError: "
        "No module named 'gone'",
        "lengths    available",
    ]


def test_a_backend_is_given_only_the_models_that_it_runs(machine, monkeypatch):
    machine(cupy="Gpu", cpu="Cpu")
    monkeypatch.setattr(plugins.Cpu, "models", ("wordpiece", "unigram"))
    assert registry.choose_backend("auto", "wordpiece").name == "cupy"
    assert registry.choose_backend("auto", "unigram").name == "cpu"
    for name in ("cupy", f"{PLUGINS}:Lengths"):
        with pytest.raises(BackendUnavailableError, match="'unigram' model; use one of auto, cpu"):
            registry.choose_backend(name, "unigram")

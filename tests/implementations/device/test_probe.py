"""What `auto` makes of a machine's GPU, driver and CuPy, all of them made up."""

import os
import sys
from types import SimpleNamespace

import pytest

from tests.tiny import PIECES
from warppiece import Tokenizer
from warppiece.implementations import registry
from warppiece.implementations.device import probe

CUDA_12, CUDA_13 = (50, 60, 70, 75, 80, 90), (75, 80, 90)


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Gives the path of a vocabulary."""
    monkeypatch.setattr(probe, "_answers", {})
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("CUPY_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    registry._warn_of_unused_gpu.cache_clear()
    (tmp_path / "vocab.txt").write_text("\n".join(PIECES), "utf-8")

    def pretend(
        smi="echo 'NVIDIA A10, 580.65.06'",
        cupy=None,
        capability="86",
        compiler=CUDA_13,
        driver=13000,
    ):
        if smi:
            (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{smi}\n")
            (tmp_path / "nvidia-smi").chmod(0o755)
        cuda = SimpleNamespace(
            runtime=SimpleNamespace(getDeviceCount=lambda: 1, driverGetVersion=lambda: driver),
            driver=SimpleNamespace(ctxGetCurrent=lambda: 0),
            nvrtc=SimpleNamespace(getVersion=lambda: (13, 0), getSupportedArchs=lambda: compiler),
            Device=lambda: SimpleNamespace(compute_capability=capability),
        )
        module = cupy and SimpleNamespace(__version__=cupy, cuda=cuda)
        monkeypatch.setitem(sys.modules, "cupy", module)
        return tmp_path / "vocab.txt"

    yield pretend
    registry._warn_of_unused_gpu.cache_clear()


@pytest.mark.skipif(os.name != "posix", reason="the made-up nvidia-smi is a shell script")
@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({}, r"A10, whose driver 580.65.06 suits the `cupy` extra\): CuPy is not installed"),
        ({"smi": "echo 'Tesla T4, 535.104.05'"}, "535.104.05 suits the `cupy-cuda12` extra"),
        ({"smi": "echo 'Tesla K80, 470.57.02'"}, "470.57.02 is older than CUDA 12"),
        ({"cupy": "14.2.0", "driver": 12040}, "compiler of CUDA 13, .* driver for CUDA 12 cannot"),
        ({"cupy": "13.6.0"}, "CuPy is version 13.6.0, and warppiece needs 14"),
        ({"cupy": "14.2.0", "capability": "70"}, "7.0, and 7.5 is needed with CUDA 13: install"),
        ({"cupy": "14.2.0", "capability": "61", "compiler": CUDA_12}, "6.1, and 7.0 is needed"),
    ],
)
def test_auto_warns_once_of_a_gpu_that_it_cannot_use(machine, facts, message):
    vocab = machine(**facts)
    with pytest.warns(RuntimeWarning, match=f"uses 'cpu', though there is a GPU.*{message}"):
        assert Tokenizer.from_pretrained(vocab).backend == "cpu"
    assert Tokenizer.from_pretrained(vocab).backend == "cpu"  # a second warning would raise


@pytest.mark.parametrize("smi", [None, "echo 'No devices were found'; exit 6", "true", "echo '?'"])
def test_no_gpu_is_no_news(machine, smi):
    assert Tokenizer.from_pretrained(machine(smi=smi)).backend == "cpu"


@pytest.mark.parametrize("hidden", ["", "-1"])
def test_a_gpu_that_was_hidden_is_no_news(machine, monkeypatch, hidden):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", hidden)
    assert Tokenizer.from_pretrained(machine()).backend == "cpu"


def test_a_named_backend_is_no_news(machine):
    assert Tokenizer.from_pretrained(machine(), backend="cpu").backend == "cpu"


@pytest.mark.parametrize(("capability", "compiler"), [("75", CUDA_13), ("70", CUDA_12)])
def test_the_oldest_gpus_that_serve(machine, capability, compiler):
    machine(cupy="14.2.0", capability=capability, compiler=compiler)
    assert registry.choose_backend("auto").name == "cupy"
    assert "and 8.0 is needed" in registry.unavailable_reason("triton")


def test_an_old_cupy_can_still_be_named(machine):
    machine(cupy="13.6.0")
    assert registry.choose_backend("cupy").name == "cupy"

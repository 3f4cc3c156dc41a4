"""A call leaves the thread's GPU as it was. Two GPUs are made up, since few machines have them."""

import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from warppiece.implementations.arrays import current


class Cuda:
    """One thread's view. As in CUDA 12 and later, choosing a GPU makes a context on it."""

    def __init__(self, device, contexts, is_bound):
        self.device, self.contexts, self.is_bound = device, set(contexts), is_bound

    def getDevice(self):
        return self.device

    def setDevice(self, index):
        self.device, self.is_bound = index, True
        self.contexts.add(index)

    def ctxGetCurrent(self):
        return self.is_bound and 100 + self.device

    def ctxSetCurrent(self, context):
        self.is_bound = bool(context)


@pytest.fixture
def thread(monkeypatch):
    def start(**state):
        cuda = Cuda(**state)
        monkeypatch.setitem(sys.modules, "cupy.cuda", SimpleNamespace(driver=cuda, runtime=cuda))
        monkeypatch.setattr(current, "has_context", lambda index: index in cuda.contexts)
        return cuda

    return start


def test_a_new_thread_makes_no_context_on_gpu_0(thread):
    cuda = thread(device=0, contexts=[1], is_bound=False)
    with current.on_gpu(1):
        assert cuda.device == 1
    assert (cuda.contexts, cuda.is_bound) == ({1}, False)


@pytest.mark.parametrize("is_bound", [False, True])
def test_a_gpu_in_use_is_current_again_after_an_error(thread, is_bound):
    cuda = thread(device=0, contexts=[0], is_bound=is_bound)
    with pytest.raises(KeyError), current.on_gpu(1):
        raise KeyError
    assert (cuda.device, cuda.is_bound) == (0, True)


def test_the_driver_knows_of_a_context_on_any_thread(cupy):
    index = cupy.zeros(1).device.id
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(current.has_context, index).result()
    assert not current.has_context(cupy.cuda.runtime.getDeviceCount())

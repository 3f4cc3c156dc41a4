"""The host's side: memory, the checks on a launch, and building."""

import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.harness.emulators.toys import BUGGY, CORRECT, INPUT, OUTPUT, bytes_at, skip_for
from warppiece.harness.emulators import compiler
from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.harness.emulators.errors import CompileError, KernelError

pytestmark = skip_for(EmulatedRuntime.unavailable_reason())


def test_fresh_memory_is_aligned_junk_that_the_seed_decides():
    first, again, other = (EmulatedRuntime(seed=seed).empty(50_001, np.int32) for seed in (1, 1, 2))
    assert first.ctypes.data % 256 == 0
    assert (first == again).all()
    assert (first != other).all()


@pytest.mark.parametrize("count", [0, 3])
def test_zeros(count):
    assert EmulatedRuntime().zeros(count, np.int64).tolist() == [0] * count


def test_place_copies_only_what_is_not_on_the_device():
    runtime, host = EmulatedRuntime(), np.arange(10)[::2]
    placed = runtime.place(host)
    assert placed.tolist() == host.tolist()
    assert not np.shares_memory(placed, host)
    assert runtime.address(runtime.place(placed[1:])) == runtime.address(placed) + 8
    assert not np.shares_memory(EmulatedRuntime().place(placed), placed)


@pytest.mark.parametrize(("keep", "skew"), [(False, 0), (True, 5)])
def test_place_can_keep_a_misalignment(keep, skew):
    runtime = EmulatedRuntime(keep_misalignment=keep)
    assert runtime.address(runtime.place(bytes_at(5, 20))) % 256 == skew


def test_a_host_array_has_no_device_address():
    with pytest.raises(KernelError, match="not in the device's memory"):
        EmulatedRuntime().address(np.zeros(1))


def test_the_memory_limit_counts_what_is_still_in_use():
    runtime = EmulatedRuntime(memory_limit=1000)
    view = runtime.empty(100, np.int64)[:1]
    with pytest.raises(MemoryError, match="800 of 1,000 in use"):
        runtime.place(np.zeros(201, np.uint8))
    del view
    assert len(runtime.zeros(1000, np.uint8)) == 1000


def test_an_overrun_is_reported_after_its_buffer_is_freed():
    runtime = EmulatedRuntime()
    out = runtime.empty(3, np.uint64)
    structs = np.array([(0, 3)], INPUT), np.array([(runtime.address(out),)], OUTPUT)
    runtime.compile(BUGGY, "write_past_end")(1, 1, *map(bytes, structs))
    del out
    with pytest.raises(KernelError, match="byte 24 of a buffer of 24 bytes"):
        runtime.wait()


@pytest.mark.parametrize(("blocks", "threads"), [(0, 32), (1, 0), (1, 1025), (2**31, 32)])
def test_impossible_launch_shapes_are_refused(blocks, threads):
    kernel = EmulatedRuntime().compile(CORRECT, "block_scan")
    with pytest.raises(KernelError, match="cannot launch"):
        kernel(blocks, threads, bytes(16), bytes(8))


@pytest.mark.parametrize(
    ("structs", "message"),
    [
        ([bytes(16)], "takes 2 arguments, not 1"),
        ([bytes(16)] * 2, "argument 1 .* has 16 bytes, but .* has 8"),
        ([np.zeros(2, OUTPUT), bytes(8)], "argument 0 .* not bytes"),
    ],
)
def test_arguments_must_match_the_parameters(structs, message):
    with pytest.raises(TypeError, match=message):
        EmulatedRuntime().compile(CORRECT, "block_scan")(1, 32, *structs)


def test_a_compile_error_names_its_line():
    with pytest.raises(CompileError, match=r"block_scan\.cu:\d+.*warp_sum"):
        EmulatedRuntime().compile(CORRECT.replace("= warp_scan", "= warp_sum"), "block_scan")


def test_simultaneous_builds_leave_one_library_that_is_reused(tmp_path, monkeypatch):
    def build(source):
        return compiler.build_kernel(source, "atomics", sanitize=False, ucontext=False)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with ThreadPoolExecutor(3) as pool:
        (library,) = set(pool.map(build, [CORRECT] * 3))
    assert sorted(path.name for path in library.parent.iterdir()) == ["atomics.cu", "library.so"]
    inode = library.stat().st_ino
    assert build(CORRECT).stat().st_ino == inode
    assert build(CORRECT + "\n") != library


def test_the_cache_falls_back_to_the_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert compiler.cache_folder().parent.parent == tmp_path


def test_a_missing_compiler_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RuntimeError, match=r"needs g\+\+"):
        EmulatedRuntime()

"""The CUDA C++ with no GPU: under AddressSanitizer, and through the real compiler."""

import re
from itertools import product

import pytest

from tests.implementations.bad_text import (
    check_bad_offsets,
    check_bad_text_when_padding,
    check_invalid_utf8,
)
from tests.implementations.bpe_support import bpe_tables, check_every_path
from tests.implementations.hopper import H100_REGISTERS, H100_SHARED_BYTES, RESERVED_SHARED_BYTES
from tests.implementations.support import SHAPES, VOCABULARIES, check_shape, tables_of
from warppiece.harness.emulators import nvrtc, sanitizer
from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.harness.languages.cupy.emulator import EmulatedCupyBackend
from warppiece.harness.workloads import as_text
from warppiece.implementations.cupy.bpe import launch as bpe
from warppiece.implementations.cupy.wordpiece.launch import source_of
from warppiece.implementations.device.cuda_source import read_source
from warppiece.implementations.models.wordpiece.fields import Switches


def run_sanitized(vocabulary):
    runtime = EmulatedRuntime(sanitize=True, keep_misalignment=True)
    if vocabulary == "bpe":
        check_every_path(backend := EmulatedCupyBackend(bpe_tables(), runtime))
    else:
        backend = EmulatedCupyBackend(tables_of(vocabulary), runtime)
        for shape in SHAPES:
            check_shape(backend, shape)
        check_invalid_utf8(backend)
    check_bad_offsets(backend)
    check_bad_text_when_padding(backend)
    print("all exact")


@pytest.mark.parametrize("vocabulary", [*VOCABULARIES, "bpe"])
def test_no_access_is_out_of_bounds(use_target, vocabulary):
    use_target("cupy", emulate=True)
    if reason := sanitizer.unavailable_reason():
        pytest.skip(reason)
    program = f"from {__name__} import run_sanitized; run_sanitized({vocabulary!r})"
    result = sanitizer.run_python("-c", program)
    assert (result.returncode, result.stdout) == (0, "all exact\n"), result.stderr


def compile_for(arch, source, kernel):
    if reason := nvrtc.unavailable_reason():
        pytest.skip(reason)
    return nvrtc.compile_cubin(source, arch).kernels[kernel]


@pytest.mark.parametrize("arch", ["sm_75", "sm_90"])
@pytest.mark.parametrize("kernel", ["plan", "gather", "list_windows"])
def test_shared_kernels_compile(kernel, arch):
    source = read_source(f"device/{kernel.rpartition('_')[2]}.cu")
    assert compile_for(arch, source, kernel).spill_store_bytes == 0


@pytest.mark.parametrize(("hashed", "spans", "added"), list(product([False, True], repeat=3)))
def test_every_variant_compiles_for_hopper(hashed, spans, added):
    source = source_of("encode", Switches(hashed, spans, added, added))
    usage = compile_for("sm_90", source, "encode")
    blocks = H100_SHARED_BYTES[spans] // (usage.shared_bytes + RESERVED_SHARED_BYTES)
    assert blocks == (7 if spans else 5), "BLOCKS_PER_SM in encode.cu is out of date"
    warps = int(re.search(r"#define BLOCK_WARPS (\d+)", source)[1])
    assert usage.registers * 32 * warps * blocks <= H100_REGISTERS


@pytest.mark.parametrize("kernel", ["encode", "padded_rows"])
def test_the_kernels_compile_for_the_oldest_gpus_of_cuda_13(kernel):
    source = source_of(kernel, Switches(False, False, True, True))
    assert compile_for("sm_75", source, kernel).registers > 0


@pytest.mark.parametrize(("arch", "spans"), [("sm_75", False), ("sm_90", False), ("sm_90", True)])
def test_the_bpe_kernel_compiles(arch, spans):
    usage = compile_for(arch, bpe.source_of(bpe.Switches(spans, True, True, False, True)), "encode")
    assert usage.spill_store_bytes == 0


def test_a_failed_allocation_leaves_nothing_behind(use_target):
    use_target("cupy", emulate=True)
    runtime = EmulatedRuntime()
    backend = EmulatedCupyBackend(tables_of("uncased"), runtime)
    text = as_text(["!" * 10_000])
    expected = backend.encode(text).to_lists()
    tables = runtime.memory.bytes_in_use()
    runtime.memory.limit = tables + 60_000  # the text and the scratch memory, but not the ids
    with pytest.raises(MemoryError) as failure:
        backend.encode(text)
    assert failure.traceback and runtime.memory.bytes_in_use() < tables + 20_000
    runtime.memory.limit = None
    assert backend.encode(text).to_lists() == expected

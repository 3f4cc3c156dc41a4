"""Correct kernels give the answers that CUDA's documentation promises."""

import functools
import operator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.harness.emulators.toys import CORRECT, check_block_scan, launch, skip_for
from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime

pytestmark = skip_for(EmulatedRuntime.unavailable_reason())

LANES = range(32)
FULL = 2**32 - 1


def random_words(count):
    return np.random.default_rng(1).integers(0, 2**32, count, dtype=np.uint32)


def signed(value, bits=32):
    return value - (value >> (bits - 1) << bits)


def mask_of(lanes):
    return sum(1 << lane for lane in set(lanes))


@pytest.mark.parametrize("threads", [1, 32, 40, 256])
@pytest.mark.parametrize("seed", range(3))
def test_block_scan(seed, threads):
    check_block_scan(EmulatedRuntime(seed=seed), threads=threads)


def test_portable_fibers():
    check_block_scan(EmulatedRuntime(ucontext=True))


def test_launches_from_many_threads():
    runtime = EmulatedRuntime()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda count: check_block_scan(runtime, count), range(5000, 5040)))
    assert runtime.memory.bytes_in_use() == 0


def test_warp_calls():
    words = random_words(32)
    values = words.tolist()
    wide = [value << 32 | lane for lane, value in enumerate(values)]
    peers = [[i for i in LANES if values[i] % 3 == value % 3] for value in values]
    bits = functools.reduce(operator.or_, (1 << value % 32 for value in values))
    expected = [
        [mask_of(i for i in LANES if values[i] & 2)] * 32,
        [1] * 32,
        [1] * 32,
        [mask_of(group) for group in peers],
        [mask_of(group) for group in peers],
        [wide[(i + 3) % 32] for i in LANES],
        [values[i // 8 * 8 + 3] for i in LANES],
        [wide[i - 3 if i >= 3 else i] for i in LANES],
        [values[i - 3 if i % 8 >= 3 else i] for i in LANES],
        [wide[i + 3 if i < 29 else i] for i in LANES],
        [values[i + 3 if i % 8 < 5 else i] for i in LANES],
        [wide[i ^ 5] for i in LANES],
        [sum(values) & FULL] * 32,
        [sum(values[i] for i in group) & FULL for group in peers],
        [min(values)] * 32,
        [min(values, key=signed)] * 32,
        [max(values)] * 32,
        [max(values, key=signed)] * 32,
        [bits] * 32,
        [bits ^ FULL] * 32,
    ]
    out = launch(EmulatedRuntime(), CORRECT, "warp_calls", words, 32 * len(expected))
    assert out.reshape(-1, 32).tolist() == expected


def test_calls_wait_for_busy_lanes_but_not_for_returned_ones():
    values = np.arange(32, dtype=np.uint32)
    out = launch(EmulatedRuntime(), CORRECT, "nested_masks", values, 24)
    assert out.tolist() == [0xFFFFFF << 32 | max(lane, 15) for lane in range(24)]


def expected_arithmetic(a, b, c):
    wide = b << 32 | a
    upwards = [bit for bit in range(b % 32, 32) if a >> bit & 1]
    downwards = [bit for bit in range(b % 32, -1, -1) if a >> bit & 1]
    pairs = list(zip(a.to_bytes(4), b.to_bytes(4), strict=True))
    return [
        a.bit_count(),
        wide.bit_count(),
        (a & -a).bit_length(),
        (wide & -wide).bit_length(),
        32 - a.bit_length(),
        64 - wide.bit_length(),
        int(f"{a:032b}"[::-1], 2),
        [*upwards, FULL, FULL][1],
        [*downwards, FULL, FULL][1],
        wide << c % 32 >> 32 & FULL,
        wide >> c % 32 & FULL,
        wide << min(c % 64, 32) >> 32 & FULL,
        wide >> min(c % 64, 32) & FULL,
        int.from_bytes([wide.to_bytes(8, "little")[c >> 4 * i & 7] for i in range(4)], "little"),
        a * b >> 32,
        wide * wide >> 64,
        (c + sum(x * y for x, y in pairs)) & FULL,
        (c + sum(signed(x, 8) * signed(y, 8) for x, y in pairs)) & FULL,
        min(a, b),
        max(a, b, key=signed),
    ]


def test_arithmetic():
    words = random_words(4 * 256).reshape(-1, 4)
    words[:3] = [[0, 0, 0, 0], [FULL, FULL, FULL, 0], [0, 1 << 31, 32, 0]]
    expected = [expected_arithmetic(a, b, c) for a, b, c, _ in words.tolist()]
    count = 256 * len(expected[0])
    out = launch(EmulatedRuntime(), CORRECT, "arithmetic", words, count, threads=256)
    assert out.reshape(256, -1).tolist() == expected


def test_atomics():
    words = random_words(96)
    values = words.tolist()
    ones = 2**64 - 1
    start = np.array([0, 0, 0, ones, ones, 0, 0, 0, 0, 0], np.uint64)
    out = launch(EmulatedRuntime(), CORRECT, "atomics", words, start, blocks=3)
    bits = mask_of(value % 50 for value in values)
    sums = [sum(values), sum(values) & FULL]
    assert out.tolist() == [*sums, bits, bits ^ ones, min(values), max(values), 7, 1, 9, 1]


def test_the_seed_decides_the_order_of_blocks_warps_and_lanes():
    def order(seed):
        runtime, start = EmulatedRuntime(seed=seed), np.zeros(1 + 128, np.uint64)
        out = launch(runtime, CORRECT, "running_order", start, start, blocks=2, threads=64)
        return out[1:].tolist()

    assert order(0) == order(0)
    assert sorted(order(0)) == list(range(128))
    firsts = [order(seed)[0] for seed in range(300)]
    assert {thread // 32 for thread in firsts} == set(range(4))
    assert {thread % 32 for thread in firsts} == set(LANES)


def test_every_block_finds_new_junk_in_shared_memory():
    runtime = EmulatedRuntime()
    out = launch(runtime, CORRECT, "fresh_shared_memory", np.zeros(1), 192, blocks=3, threads=64)
    assert len(set(out.tolist())) == 192


def test_a_threads_variables_survive_its_waits():
    words = random_words(40 * 32)
    expected = words.reshape(32, 40)
    for _ in range(len(words) % 7):
        expected = expected.cumsum(axis=1, dtype=np.uint32)
    out = launch(EmulatedRuntime(), CORRECT, "many_live_values", words, len(words))
    np.testing.assert_array_equal(out, expected.ravel())

"""Under the sanitizer, a bad access ends the process with a report that names its line."""

import re

import pytest

from tests.harness.emulators import toys
from warppiece.harness.emulators import sanitizer
from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime

pytestmark = toys.skip_for(sanitizer.unavailable_reason())


def run(name, skew=0, count=32):
    return sanitizer.run_python(toys.__file__, name, str(skew), str(count))


def test_a_correct_kernel_is_clean_even_after_failed_launches():
    done = run("block_scan")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "skew", "count", "finding"),
    [
        ("read_past_end", 3, 18, "heap-buffer-overflow"),
        ("read_past_end", 0, 0, "use-after-poison"),
        ("read_before_start", 15, 32, "use-after-poison"),
        ("shared_overflow", 0, 32, "global-buffer-overflow"),
        ("window_overflow", 0, 32, "index 32 out of bounds"),
        ("misaligned_vector", 0, 32, "requires 16 byte alignment"),
    ],
)
def test_bad_access_is_reported(name, skew, count, finding):
    done = run(name, skew, count)
    assert done.returncode == 1
    assert finding in done.stderr
    assert re.search(rf"{name}\.cu:\d+", done.stderr)


@pytest.mark.skipif(sanitizer.is_active(), reason="this process is sanitized")
def test_an_ordinary_process_is_told_how_to_get_the_sanitizer():
    with pytest.raises(RuntimeError, match="run_python"):
        EmulatedRuntime(sanitize=True)

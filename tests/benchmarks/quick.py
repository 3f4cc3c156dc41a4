"""The sizes of `--quick`."""

from warppiece.harness.timing.contenders import KIB

QUICK_BYTES = 32 * KIB
QUICK_CORPUS_BYTES = 20 * KIB

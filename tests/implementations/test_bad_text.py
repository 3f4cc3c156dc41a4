"""Invalid UTF-8 on every backend, and bad offsets that only a GPU kernel gets to see."""

from tests.implementations.bad_text import (
    check_bad_offsets,
    check_bad_text_when_padding,
    check_invalid_utf8,
)
from tests.implementations.support import tables_of


def test_invalid_utf8_names_the_first_bad_row(target):
    check_invalid_utf8(target.make(tables_of("added")))


def test_kernels_check_the_offsets(gpu_target):
    check_bad_offsets(gpu_target.make(tables_of("uncased")))


def test_bad_text_is_refused_when_padding(gpu_target):
    check_bad_text_when_padding(gpu_target.make(tables_of("uncased")))

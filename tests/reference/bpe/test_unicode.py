import pytest

from warppiece.harness.unicode_tables import format_tables, probe_categories
from warppiece.reference.bpe.unicode import CATEGORIES_PATH, load_categories


@pytest.mark.slow
def test_shipped_categories_are_what_the_installed_library_gives_for_every_code_point():
    probed = probe_categories()
    for name, table in vars(load_categories()).items():
        assert table == getattr(probed, name), name
    assert CATEGORIES_PATH.read_text(encoding="ascii") == format_tables(probed)


@pytest.mark.parametrize(
    ("names", "size"),
    [("Lu Lt Ll Lm Lo", 141_028), ("N", 1_911), ("digits", 1_924), ("whitespace", 25)],
)
def test_sets_have_their_known_sizes(names, size):
    ranges = (span for name in names.split() for span in getattr(load_categories(), name).ranges)
    assert sum(last - first + 1 for first, last in ranges) == size

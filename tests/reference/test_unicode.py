import pytest
from tokenizers import normalizers

from warppiece.harness.unicode_tables import format_tables, probe_tables
from warppiece.reference.unicode import HANGUL_SYLLABLES, TABLES_PATH, Ranges, load_tables

nfd = normalizers.NFD().normalize_str


def test_shipped_tables_are_what_the_installed_library_gives_for_every_code_point():
    probed = probe_tables()
    for name, table in vars(load_tables()).items():
        assert table == getattr(probed, name), name
    assert TABLES_PATH.read_text(encoding="ascii") == format_tables(probed)


@pytest.mark.parametrize(
    ("name", "size"),
    [("deleted", 137_681), ("cjk", 81_264), ("punctuation", 726), ("nonspacing_marks", 1_549)],
)
def test_sets_have_their_known_sizes(name, size):
    assert sum(last - first + 1 for first, last in getattr(load_tables(), name).ranges) == size


def test_hangul_arithmetic_is_the_librarys_nfd():
    for code in range(HANGUL_SYLLABLES.start - 1, HANGUL_SYLLABLES.stop + 1):
        assert "".join(map(chr, load_tables().decompose(code))) == nfd(chr(code))


def test_combining_classes_order_marks_as_the_library_does():
    # The numbers come from Python, not from probing, so try each mark against every class.
    classes = {chr(code): number for code, number in load_tables().combining_classes.items()}
    one_of_each = {number: mark for mark, number in classes.items()}.values()
    for mark in classes:
        for other in one_of_each:
            for pair in (mark + other, other + mark):
                assert "".join(sorted(pair, key=classes.get)) == nfd(pair)


def test_ranges_include_both_ends():
    ranges = Ranges(((0, 0), (3, 5), (0x10FFFF, 0x10FFFF)))
    assert [code for code in range(8) if code in ranges] == [0, 3, 4, 5]
    assert 0x10FFFF in ranges
    assert 0x10FFFE not in ranges
    assert 0 not in Ranges(())

"""The kernel on tables of its own, against `bytes.join` and `str.replace`."""

import random

import numpy as np
import pytest

from tests.tiny import run_python
from warppiece.implementations.decoding.host import TextTable, compiled


def texts(table, rows, skip=False, clean=False):
    ids = np.array([id_ for row in rows for id_ in row], np.uint32)
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return table.texts(compiled.load(True), ids, offsets, skip, clean)


@pytest.mark.parametrize("seed", range(40))
def test_random_tables_and_rules(seed):
    """So few letters make matches that overlap, span tokens and rows, and follow from others."""
    rng = random.Random(seed)

    def word(least, most):
        return "".join(rng.choices("a \0é", k=rng.randint(least, most)))

    ids = sorted(rng.sample(range(12), 9))
    longest = rng.choice([1, 3, 17, 100])
    first, later = ({id_: word(0, longest) for id_ in ids} for _ in range(2))
    special = rng.sample(ids, 3)
    rules = [(old, old[rng.randint(1, len(old)) :][::-1]) for old in (word(2, 4) for _ in range(4))]
    forms = ([text.encode() for text in form.values()] for form in (first, later))
    table = TextTable(ids, *forms, [id_ in special for id_ in ids], rules)
    rows = [rng.choices([*range(14), 2**31, 2**32 - 1], k=rng.randrange(30)) for _ in range(50)]

    def expected(row, skip, clean):
        kept = [id_ for id_ in row if id_ in ids and not (skip and id_ in special)]
        text = "".join((later if place else first)[id_] for place, id_ in enumerate(kept))
        for old, new in rules * clean:
            text = text.replace(old, new)
        return text

    for options in ((False, False), (False, True), (True, False), (True, True)):
        assert texts(table, rows, *options) == [expected(row, *options) for row in rows]


def test_a_text_of_any_size_round_the_room_that_is_guessed():
    for size in range(40):
        token = b"x" * size + b" ."
        table = TextTable([0], [token], [token], [False], [(" .", ".")])
        for count in (1, 2, 3):
            assert texts(table, [[0]] * count, clean=True) == ["x" * size + "."] * count
            assert texts(table, [[0] * count]) == [token.decode() * count]


def test_the_kernel_stays_within_its_arrays(tmp_path):
    script = f"""
import runpy
tests = runpy.run_path({__file__!r})
tests["test_a_text_of_any_size_round_the_room_that_is_guessed"]()
for seed in range(40):
    tests["test_random_tables_and_rules"](seed)
"""
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    done = run_python("-c", script, env=checked)
    assert done.returncode == 0, done.stderr

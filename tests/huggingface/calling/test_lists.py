"""The `cpu` backend's short way to unpadded lists gives what laying the rows out does."""

import pytest

ROWS = ["", "a", "a b", "a b a", "b a b a b a b, a", "a b a b"]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("framed", [False, True])
@pytest.mark.parametrize("max_length", [None, 3, 5, 99])
def test_the_same_lists(load, side, framed, max_length):
    short, long = (load(name, truncation_side=side) for name in ("cpu", "reference"))
    for text in (ROWS, ROWS[4], []):
        keywords = {"add_special_tokens": framed, "max_length": max_length}
        found, expected = short(text, **keywords), long(text, **keywords)
        assert list(found.items()) == list(expected.items())

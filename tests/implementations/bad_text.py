"""Invalid UTF-8 and bad offsets, and what a backend must say of them."""

import numpy as np
import pytest

from tests.implementations.support import assert_exact
from warppiece.harness.workloads import as_text
from warppiece.implementations.packing.layout import IDS, Layout
from warppiece.implementations.text import Text, text_from_bytes

INVALID = {
    "stray continuation": b"\x80",
    "one continuation too many": b"\xf0\x9f\x98\x80\x80",
    "continuation after a control": b"\x00\x80",
    "a run of continuations": b"\xbf" * 1100,
    "cut short": b"\xe2\x82",
    "overlong in two": b"\xc1\xbf",
    "overlong in three": b"\xe0\x9f\xbf",
    "overlong in four": b"\xf0\x8f\xbf\xbf",
    "surrogate": b"\xed\xa0\x80",
    "past the last code point": b"\xf4\x90\x80\x80",
    "five bytes": b"\xf8\x88\x80\x80\x80",
    "all ones": b"\xff",
}

BAD_OFFSETS = [
    ([0, 5, 3, 8], "decrease: row 1"),
    ([0, 4, 9], "pass the end of the data: row 1"),
    ([0, 2**62, 8], "pass the end of the data: row 0"),
    ([-1, 4], "negative: row 0"),
    ([0, -(2**63), 8], "decrease: row 0"),
    ([9], "pass the end"),
    ([*[0] * 5000, 8, 7], "decrease: row 5000"),
]


def check_invalid_utf8(backend):
    for bad in INVALID.values():
        for before in (0, 30, 957, 1020):
            for after in (b"", b" tail " * 200):
                rows = [b"", b"ok", b"a" * before + bad + after, b"fine", b"\xff"]
                with pytest.raises(ValueError, match="row 2 is not valid UTF-8"):
                    backend.encode(text_from_bytes(rows))
    with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
        backend.encode(text_from_bytes([b"ok", b"caf\xc3", b"", b"\xa9"]))
    assert_exact(backend, as_text(["still \U0010ffff\ud7ff\ue000\u0800\u07ff\x80 working"]))


def check_bad_offsets(backend):
    for offsets, message in BAD_OFFSETS:
        with pytest.raises(ValueError, match=message):
            backend.encode(Text(b"the play", np.array(offsets)))
    assert_exact(backend, as_text(["still working"]))


def check_bad_text_when_padding(backend):
    """The packing kernel is queued before the host knows that the text is bad."""
    layout = Layout((IDS,), width=4, keep=4)
    for offsets, message in BAD_OFFSETS:
        with pytest.raises(ValueError, match=message):
            backend.encode_padded(Text(b"the play", np.array(offsets)), layout)
    for width in (4, None):
        with pytest.raises(ValueError, match="row 40 is not valid UTF-8"):
            text = text_from_bytes([b"the " * 20] * 40 + [b"\xff"] + [b"a"] * 300)
            backend.encode_padded(text, layout._replace(width=width))

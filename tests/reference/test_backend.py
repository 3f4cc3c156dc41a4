import numpy as np
import pytest

from tests.reference.huggingface import make_vocabulary
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.text import Text, text_from_bytes
from warppiece.reference.added_tokens import AddedToken


@pytest.fixture(scope="module")
def backend():
    mask = AddedToken("<m>", lstrip=True, rstrip=True, special=True)
    return ReferenceBackend(WordPieceTables(make_vocabulary(["e", "##b", "中"], [mask])))


def test_rows_become_ids_and_offsets(backend):
    out = backend.encode(text_from_bytes([b"eb e", b"", b" ", b"x<m>"]))
    assert out.to_lists() == [[1, 2, 1], [], [], [0, 4]]
    assert (out.ids.dtype, out.offsets.dtype, out.backend) == (np.int32, np.int64, "reference")
    assert out.spans is None
    assert out.word_starts is None


def test_spans_are_bytes_of_the_whole_buffer_without_stripped_space(backend):
    data = b"\xff\xff" + "Éb中".encode() + b"e  <m> "
    out = backend.encode(Text(data, [2, 8, 8, 15]), spans=True)
    assert out.to_lists() == [[1, 2, 3], [], [1, 4]]
    assert out.spans.tolist() == [[2, 4], [4, 5], [5, 8], [8, 9], [11, 14]]
    assert out.word_starts.tolist() == [True, False, True, True, True]


def test_the_first_token_of_each_row_starts_a_word(backend):
    out = backend.encode(text_from_bytes([b"e", b"e"]), spans=True)
    assert out.word_starts.tolist() == [True, True]


def test_no_rows_give_empty_arrays_of_the_usual_kind(backend):
    out = backend.encode(text_from_bytes([]), spans=True)
    assert out.offsets.tolist() == [0]
    assert (out.spans.shape, out.spans.dtype) == ((0, 2), np.int64)
    assert (out.word_starts.shape, out.word_starts.dtype) == ((0,), np.bool_)


def test_invalid_utf8_names_the_row(backend):
    with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
        backend.encode(text_from_bytes([b"e", b"e\xc3", b"\xa9"]))

"""Windows for retrieval: their text, and keeping words whole."""

import json
import random
import unicodedata
from itertools import groupby, pairwise

import pytest

from tests.corpus.support import listing, load, write_lines
from warppiece import encode_files

WORDS = ["a", "ab", "Café", "abcab", "e\u0301a", "中", "😀", ", ", "  ", "\n", "<mask>", "ab" * 9]
_RNG = random.Random(0)
ROWS = ["", " ", *(" ".join(_RNG.choices(WORDS, k=n % 23)) for n in range(60))]

each_model = pytest.mark.parametrize("name", ["bert", "gpt2", "roberta with a prefix", "stripping"])
each_side = pytest.mark.parametrize("side", ["right", "left"])


@pytest.fixture(autouse=True)
def documents(in_a_scratch_folder, small_blocks):
    write_lines("in.jsonl", (json.dumps({"text": row, "n": n}) for n, row in enumerate(ROWS)))


@each_model
@each_side
def test_the_range_is_that_of_the_offsets(name, side, tok_of, target):
    if name != "bert" and "bpe" not in target.backend_class.models:
        pytest.skip("it has no kernel for BPE")
    options = {"max_length": 9, "stride": 2}
    ours, plain = (tok_of(name, each, truncation_side=side) for each in (target.spec, "reference"))
    encode_files("in.jsonl", "out.arrow", ours, windows=True, window_text=True, **options)
    called = plain(ROWS, return_overflowing_tokens=True, return_offsets_mapping=True, **options)
    ranges = []
    for window, offsets in enumerate(called["offset_mapping"]):
        sides = called.sequence_ids(window)
        own = [each for each, side in zip(offsets, sides, strict=True) if side == 0] or [(0, 0)]
        ranges.append((own[0][0], own[-1][1]))
    found, samples = load("out.arrow"), called["overflow_to_sample_mapping"]
    assert list(found) == ["input_ids", "window", "start", "end", "window_text"]
    assert found["input_ids"] == called["input_ids"]
    assert list(zip(found["start"], found["end"], strict=True)) == ranges
    assert found["window_text"] == [ROWS[n][a:b] for n, (a, b) in zip(samples, ranges, strict=True)]


@pytest.mark.parametrize("output", ["out.jsonl", "out.parquet", "parts"])
def test_an_example(output, tok, ids):
    write_lines("in.txt", ["é ab  abc ab, abcdefg a", ""])
    write_lines("none.txt", [])
    options = {"windows": True, "window_text": True, "whole_words": True, "padding": True}
    encode_files(["none.txt", "in.txt"], output, tok, max_length=7, **options)
    found = load(output)
    assert found["window_text"] == ["é ab", "abc", "ab, ab", "cdefg", "a", ""]
    assert (found["start"], found["window"]) == ([0, 6, 10, 16, 22, 0], [0, 1, 2, 3, 4, 0])
    assert found["input_ids"][0] == [*ids(["é ab"])[0], 0, 0]
    assert list(map(sum, found["attention_mask"])) == [5, 5, 7, 7, 3, 2]


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("bert", "so ", "don't"),
        ("bert", "cafe\u0301 ", "cafe\u0301"),
        ("gpt2", "a b", " it's"),
        ("qwen", "a b ", "12345"),
        ("qwen", "a b", " है"),
        ("gpt2", "कि", "ता"),
    ],
)
def test_words_are_those_of_a_reader(name, first, second, tok_of):
    tok, text = tok_of(name), first + second
    options = {"windows": True, "window_text": True, "whole_words": True}
    options["max_length"] = len(tok.encode(text)) - 1
    encode_files(write_lines("in.txt", [text]), "out.arrow", tok, **options)
    assert [*map(str.strip, load("out.arrow")["window_text"])] == [first.strip(), second.strip()]


def plain_breaks(text, words, starts, room):
    """Of one row, given each token's word and first character."""
    between = {n for n in range(1, len(words)) if words[n - 1] != words[n]}
    breaks = {n for n in between if text[starts[n] - 1].isspace() or text[starts[n]].isspace()}
    breaks |= {0, len(words)}
    unmarked = {n for n in between if not unicodedata.combining(text[starts[n]])}
    for others in (unmarked, between, set(range(len(words)))):
        for begin, end in pairwise(sorted(breaks)):
            breaks |= {n for n in others if begin < n < end and end - begin > room}
    return breaks


def plain_windows(breaks, room, stride):
    begin = 0
    while True:
        end = max(place for place in breaks if place <= begin + room)
        yield begin, end
        if end == max(breaks):
            return
        following = min(place for place in breaks if place > end)
        begin = min(n for n in breaks if end - n <= stride and following - n <= room)


@pytest.mark.parametrize("name", ["bert", "gpt2", "llama 3", "bart untrimmed"])
@each_side
@pytest.mark.parametrize(("room", "stride"), [(1, 0), (6, 0), (6, 2), (6, 5), (30, 7)])
def test_words_stay_whole(name, side, room, stride, tok_of):
    tok, step = tok_of(name, truncation_side=side), 1 if side == "right" else -1
    options = {"max_length": room + tok.num_special_tokens_to_add(), "stride": stride}
    encode_files("in.jsonl", "out.arrow", tok, keep="n", windows=True, whole_words=True, **options)
    found = load("out.arrow")
    bare = tok(ROWS, add_special_tokens=False, return_offsets_mapping=True)
    frame = tok("")["input_ids"]
    by_row = groupby(zip(found["n"], found["input_ids"], strict=True), lambda pair: pair[0])
    for row, (ids, (number, windows)) in enumerate(zip(bare["input_ids"], by_row, strict=True)):
        starts = [start for start, _ in bare["offset_mapping"][row]]
        breaks = plain_breaks(ROWS[row], bare.word_ids(row), starts, room)
        ranges = plain_windows(breaks if step > 0 else {len(ids) - n for n in breaks}, room, stride)
        expected = [frame[:1] + ids[::step][a:b][::step] + frame[1:] for a, b in ranges]
        assert (number, [window for _, window in windows]) == (row, expected)


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("out.arrow", {"window_text": True}, "--window-text has no effect without --windows"),
        ("out.arrow", {"whole_words": True}, "--whole-words has no effect without --windows"),
        ("out.npy", {"windows": True, "window_text": True}, "cannot hold the columns of --window-"),
        ("out.arrow", {"windows": True, "window_text": True, "keep": "end"}, "cannot --keep 'end'"),
        ("out.arrow", {"windows": True, "whole_words": True, "pair_column": "n"}, "of one text"),
    ],
)
def test_what_is_refused(output, options, message, tok):
    with pytest.raises(ValueError, match=message):
        encode_files("in.jsonl", output, tok, max_length=9, **options)
    assert listing() == ["in.jsonl"]

"""Windows for retrieval: their text, and keeping words whole."""

import json
import random
from collections import Counter
from itertools import groupby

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
    assert found["window_text"] == ["é ab", "abc ab", ", abcd", "efg a", ""]
    assert (found["start"], found["window"]) == ([0, 6, 12, 18, 0], [0, 1, 2, 3, 0])
    assert found["input_ids"][0] == [*ids(["é ab"])[0], 0, 0]
    assert list(map(sum, found["attention_mask"])) == [5, 7, 7, 6, 2]


def plain_windows(words, room, stride):
    """Of one row, given each token's word."""
    sizes = Counter(words)
    may_break = [
        place
        for place in range(len(words) + 1)
        if place in (0, len(words))
        or words[place - 1] != words[place]
        or sizes[words[place]] > room
    ]
    begin = 0
    while True:
        end = max(place for place in may_break if place <= begin + room)
        yield begin, end
        if end == len(words):
            return
        following = min(place for place in may_break if place > end)
        begin = min(n for n in may_break if end - n <= stride and following - n <= room)


@each_model
@each_side
@pytest.mark.parametrize(("room", "stride"), [(1, 0), (6, 0), (6, 2), (6, 5), (30, 7)])
def test_words_stay_whole(name, side, room, stride, tok_of):
    tok, step = tok_of(name, truncation_side=side), 1 if side == "right" else -1
    options = {"max_length": room + tok.num_special_tokens_to_add(), "stride": stride}
    encode_files("in.jsonl", "out.arrow", tok, keep="n", windows=True, whole_words=True, **options)
    found, bare = load("out.arrow"), tok(ROWS, add_special_tokens=False)
    frame = tok("")["input_ids"]
    by_row = groupby(zip(found["n"], found["input_ids"], strict=True), lambda pair: pair[0])
    for row, (ids, (number, windows)) in enumerate(zip(bare["input_ids"], by_row, strict=True)):
        ranges = plain_windows(bare.word_ids(row)[::step], room, stride)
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

"""Each code point through each split and through NFC, against `tokenizers` and tiktoken.

Between the ends of a range nothing changes, so the quick tests take only those ends.
"""

from functools import cache
from itertools import pairwise

import pytest
from tokenizers import normalizers

from tests.reference.huggingface import assert_agree, chunks, ends_of_ranges
from warppiece.harness.fuzz.case import Batch
from warppiece.harness.fuzz.judge import Judge
from warppiece.harness.fuzz.models.bpe.judge import answerable, their_pre_tokenizer
from warppiece.harness.fuzz.models.bpe.spec import BYTE_LEVEL, SPLITS, BpeSpec
from warppiece.harness.unicode_tables import all_characters
from warppiece.reference.aligned import Aligned
from warppiece.reference.bpe.alphabet import ALPHABET
from warppiece.reference.bpe.unicode import load_categories
from warppiece.reference.unicode import HANGUL_SYLLABLES, load_tables

# Between them, these tell every class from every other in each pattern that parts the two.
SETTING = "a{0}A{0}a.{0}.1{0}'{0}a {0}\n"
ONE_OF_EACH_KIND = (BYTE_LEVEL, "llama3", "o200k_base")


@cache
def landmarks():
    codes = {*range(256), 0x17F, 0x212A, *ends_of_ranges(load_categories())}
    return "".join(char for char in all_characters() if ord(char) in codes)


@cache
def mapped():
    tables = load_tables()
    codes = {*tables.decompositions, *tables.combining_classes, *HANGUL_SYLLABLES[::97]}
    return "".join(map(chr, sorted({*codes, *range(0x1100, 0x1200)})))


def or_all(few):
    every = pytest.param(all_characters, marks=pytest.mark.slow)
    return pytest.mark.parametrize("characters", [few, every])


def texts(characters):
    return ("".join(map(SETTING.format, few)) for few in chunks(characters, 16))


@or_all(landmarks)
@pytest.mark.parametrize(
    ("split", "digits"),
    [
        (BYTE_LEVEL, True),
        *(
            pytest.param(split, False, marks=() if split in ONE_OF_EACH_KIND else pytest.mark.slow)
            for split in SPLITS
            if split != "cl100k_base"  # which only tiktoken reads as it is meant
        ),
    ],
)
def test_splits_are_those_of_tokenizers(characters, split, digits):
    splitter = answerable(BpeSpec(split=split, digits=digits)).with_strings().splitter
    theirs = their_pre_tokenizer(splitter).pre_tokenize_str
    for text in texts(characters()):
        starts = [word.sources[0] for word in splitter.split(Aligned.original(text))]
        assert list(pairwise([*starts, len(text)])) == [at for _, at in theirs(text)], ascii(text)


@pytest.mark.slow
@pytest.mark.parametrize("split", ["r50k_base", "cl100k_base", "o200k_base"])
def test_splits_are_those_of_tiktoken(split):
    """It shows no words, so each ASCII character can merge with any byte beside it."""
    plain = [ALPHABET[ord(char)] for char in dict.fromkeys(SETTING.format(""))]
    pairs = [*(a + b for a in plain for b in ALPHABET), *(a + b for a in ALPHABET for b in plain)]
    judge = Judge(BpeSpec(tuple(pairs), ranks=True, split=split))
    for text in texts(landmarks()):
        assert judge.difference(Batch((text.encode(),), 1)) is None


@or_all(mapped)
def test_nfc_and_its_offsets(characters):
    setting = "{0} e{0} {0}\u0323\u0301 \u1100{0}\u11a8 "
    rows = ("".join(map(setting.format, few)) for few in chunks(characters(), 16))
    assert_agree(BpeSpec(nfc=True).with_strings(), rows)


def test_every_decomposition_is_put_together_as_tokenizers_does():
    decompose = normalizers.NFD().normalize_str
    assert_agree(BpeSpec(nfc=True).with_strings(), map(decompose, chunks(mapped(), 16)))

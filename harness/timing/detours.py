"""Tokenizers and texts that are a step off the usual path: added phrases, marks and a huge word."""

import random
import re
import string
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

from .texts import Library, Sample

FEW_PHRASES, MANY_PHRASES = "3 added tokens", "1,000 added tokens"
ALL_MARKED, FEW_MARKED = "marks in every row", "marks in 0.5% of rows"
HUGE_WORD, NEAR_MISS = "one huge word", "a long token that nearly matches"
DETOURS = {
    "": (FEW_PHRASES, MANY_PHRASES, ALL_MARKED, FEW_MARKED, NEAR_MISS, HUGE_WORD),
    "bpe": (FEW_PHRASES, MANY_PHRASES, ALL_MARKED, FEW_MARKED, NEAR_MISS),
}
"""By a contender's model."""

_TOKENS = {FEW_PHRASES: 3, MANY_PHRASES: 1000}
_ROWS_PER_MARK = {ALL_MARKED: 1, FEW_MARKED: 200}
# Javanese, whose virama outlasts the stripping of accents, and two marks that NFC must swap.
_MARKED = " \ua9b2\ua98f\ua9c0\ua9b1\ua9ab a\u0301\u0323 "
_WORD_BYTES = 1 << 14
_LONG_TOKEN = 200


def detour_sample(library: Library, model: str, detour: str, most_bytes: int) -> Sample:
    """Most are of English. The huge word's one row stands for any number of its copies, joined."""
    if detour == HUGE_WORD:
        letters = random.Random(0).choices(string.ascii_letters + string.digits, k=_WORD_BYTES)
        return library.sample(["".join(letters)])
    rows = library.corpus("english").at_most(most_bytes).rows
    vocabulary = "qwen" if detour in _ROWS_PER_MARK else "gpt2"  # the first has NFC
    folder = library.bpe_model(vocabulary) if model else library.model()
    extended = library.scratch / f"{folder.name}, {detour}"
    if detour == NEAR_MISS:
        _save_with(folder, extended, [], ["=" * _LONG_TOKEN + "x"])
        return library.judged(extended, ["=" * 2 * _LONG_TOKEN] * (most_bytes // 2 // _LONG_TOKEN))
    if detour in _TOKENS:
        words = re.findall(r"\b[a-z]+\b", " ".join(rows))
        singles = [word for word, _ in Counter(words).most_common(_TOKENS[detour] // 2)]
        pairs = Counter(pairwise(words)).most_common(_TOKENS[detour] - len(singles))
        _save_with(folder, extended, singles, [" ".join(pair) for pair, _ in pairs])
        return library.judged(extended, rows)
    step = _ROWS_PER_MARK[detour]
    marked = [row if i % step else row.replace(" ", _MARKED, 1) for i, row in enumerate(rows)]
    return library.judged(folder, marked)


def _save_with(folder: Path, target: Path, single_words: list[str], others: list[str]) -> None:
    from tokenizers import AddedToken, Tokenizer

    tokenizer: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.add_tokens([AddedToken(word, single_word=True) for word in single_words])
    tokenizer.add_tokens(others)
    target.mkdir(exist_ok=True)
    tokenizer.save(str(target / "tokenizer.json"))

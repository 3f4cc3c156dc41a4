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
HUGE_WORD = "one huge word"
DETOURS = {
    "": (FEW_PHRASES, MANY_PHRASES, ALL_MARKED, FEW_MARKED, HUGE_WORD),
    "bpe": (FEW_PHRASES, MANY_PHRASES, ALL_MARKED, FEW_MARKED),
}
"""By a contender's model."""

_TOKENS = {FEW_PHRASES: 3, MANY_PHRASES: 1000}
_ROWS_PER_MARK = {ALL_MARKED: 1, FEW_MARKED: 200}
# Javanese, whose virama outlasts the stripping of accents, and two marks that NFC must swap.
_MARKED = " \ua9b2\ua98f\ua9c0\ua9b1\ua9ab a\u0301\u0323 "
_WORD_BYTES = 1 << 14


def detour_sample(library: Library, model: str, detour: str, most_bytes: int) -> Sample:
    """Of English. The huge word's one row stands for any number of its copies, joined."""
    if detour == HUGE_WORD:
        letters = random.Random(0).choices(string.ascii_letters + string.digits, k=_WORD_BYTES)
        return library.sample(["".join(letters)])
    rows = library.corpus("english").at_most(most_bytes).rows
    vocabulary = "gpt2" if detour in _TOKENS else "qwen"  # which has NFC
    folder = library.bpe_model(vocabulary) if model else library.model()
    if detour in _TOKENS:
        extended = library.scratch / f"{folder.name}-{_TOKENS[detour]}"
        _save_with_tokens(folder, extended, rows, _TOKENS[detour])
        return library.judged(extended, rows)
    step = _ROWS_PER_MARK[detour]
    marked = [row if i % step else row.replace(" ", _MARKED, 1) for i, row in enumerate(rows)]
    return library.judged(folder, marked)


def _save_with_tokens(folder: Path, target: Path, rows: list[str], count: int) -> None:
    """Half are the commonest words, as `single_word`, and half the commonest pairs of words."""
    from tokenizers import AddedToken, Tokenizer

    words = re.findall(r"\b[a-z]+\b", " ".join(rows))
    singles = Counter(words).most_common(count // 2)
    phrases = Counter(pairwise(words)).most_common(count - len(singles))
    tokenizer: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.add_tokens([AddedToken(word, single_word=True) for word, _ in singles])
    tokenizer.add_tokens([AddedToken(" ".join(pair)) for pair, _ in phrases])
    target.mkdir(exist_ok=True)
    tokenizer.save(str(target / "tokenizer.json"))

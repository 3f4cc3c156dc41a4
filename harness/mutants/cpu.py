"""The bugs in the `cpu` backend's kernels."""

from functools import partial

from .planting import Mutant

_CPU = "implementations/cpu"
_Mutant = partial(Mutant, backend="cpu")

CPU_MUTANTS = [
    _Mutant(
        "cpu-memo-overflows",
        "The memo takes a word with one id more than its entry holds.",
        f"{_CPU}/common/memo.py",
        {"if count > _MOST_IDS:": "if count > _MOST_IDS + 1:"},
    ),
    _Mutant(
        "cpu-word-limit-off-by-one",
        "A word of exactly the longest length is unknown.",
        f"{_CPU}/wordpiece/words.py",
        {"length <= lookup.max_word_chars:": "length < lookup.max_word_chars:"},
    ),
    _Mutant(
        "cpu-unknown-keeps-pieces",
        "A word that cannot be covered keeps the pieces that were found before the gap.",
        f"{_CPU}/wordpiece/words.py",
        {"write_id(output, first, lookup.unk": "first = count; write_id(output, first, lookup.unk"},
    ),
    _Mutant(
        "cpu-stale-pair",
        "A pair is taken from the heap though one of its tokens has since been joined to another.",
        f"{_CPU}/bpe/merges.py",
        {"== best >> _PLACE_BITS:": "!= NO_ID:"},
        model="bpe",
    ),
    _Mutant(
        "cpu-memo-ignores-prefix",
        "A word that gets a prefix space is recalled from the memo without it.",
        f"{_CPU}/bpe/words.py",
        {
            "if first_is:": "if first_is and batch.entries[0] < 0:",
            "[word]] != SPACE:": "[word]] != SPACE and batch.entries[word] < 0:",
        },
        model="bpe",
    ),
    _Mutant(
        "cpu-join-forgets-neighbour",
        "After a join, the next token still takes the right half for the one before it.",
        f"{_CPU}/bpe/merges.py",
        {"tokens.previous[after] = place": "pass"},
        model="bpe",
    ),
]

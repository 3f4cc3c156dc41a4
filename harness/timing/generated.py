"""Seeded text and a vocabulary for it, for a checkout that has no real text."""

import json
import random
import string
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

_ROWS = 4000
_WORDS = 4000
_KNOWN_WORDS = 3000  # the rarer ones are split into pieces
_SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


def _letters(first: int, count: int) -> list[str]:
    return [chr(first + index) for index in range(count)]


_SYLLABLES = {
    "latin": [first + second for first in "bcdfghlmnprstvw" for second in "aeiou"],
    "cyrillic": _letters(0x430, 32),
    "greek": _letters(0x3B1, 17),
    "thai": _letters(0xE01, 46),
    "han": _letters(0x4E00, 500),
}


def generated_rows(corpus: str) -> list[str]:
    rng = random.Random(corpus)
    if corpus == "logs":
        return [_log_line(rng) for _ in range(_ROWS)]
    scripts = ["latin"] if corpus == "english" else list(_SYLLABLES)
    return [_paragraph(rng, rng.choice(scripts)) for _ in range(_ROWS)]


def write_model(folder: Path) -> None:
    """A tokenizer's files, which warppiece and every peer can load."""
    from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer

    units = [*string.ascii_lowercase, *string.digits]
    units += [unit for syllables in _SYLLABLES.values() for unit in syllables]
    words = [word for script in _SYLLABLES for word in _lexicon(script)[:_KNOWN_WORDS]]
    tokens = [*_SPECIAL, *string.punctuation, *units, *(f"##{unit}" for unit in units), *words]
    ids = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "vocab.txt").write_text("".join(f"{token}\n" for token in ids), "utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": True}))
    BertWordPieceTokenizer(ids, lowercase=True).save(str(folder / "tokenizer.json"))


def write_bpe_model(folder: Path) -> None:
    """GPT-2's rules, with merges learnt from this text."""
    from tokenizers.implementations.byte_level_bpe import ByteLevelBPETokenizer

    tokenizer: Any = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(generated_rows("multilingual"), _WORDS, show_progress=False)
    tokenizer.add_special_tokens(["<|endoftext|>"])
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))


@cache
def _lexicon(script: str) -> list[str]:
    rng = random.Random(script)
    longest = 1 if script == "han" else 4
    words = ("".join(rng.choices(_SYLLABLES[script], k=rng.randint(1, longest))) for _ in _zipf())
    return sorted(words, key=len)


@cache
def _zipf() -> list[float]:
    return list(accumulate(1 / rank for rank in range(1, _WORDS + 1)))


def _words(rng: random.Random, script: str, count: int) -> list[str]:
    return rng.choices(_lexicon(script), cum_weights=_zipf(), k=count)


def _paragraph(rng: random.Random, script: str) -> str:
    sentences = []
    for _ in range(rng.randint(1, 7)):
        words = _words(rng, script, rng.randint(4, 20))
        unspaced = script in ("thai", "han")
        sentences.append(("" if unspaced else " ").join(words).capitalize() + rng.choice("..,?"))
    return " ".join(sentences)


def _log_line(rng: random.Random) -> str:
    clock = ":".join(f"{rng.randrange(60):02}" for _ in range(3))
    address = ".".join(str(rng.randrange(256)) for _ in range(4))
    level, message = rng.choice(("INFO", "WARN")), " ".join(_words(rng, "latin", 9))
    return f"{clock} {level} [{rng.randrange(65536)}] {message} {address} {rng.getrandbits(48):x}"

"""Regenerates the shipped Unicode tables by asking the installed `tokenizers` about each character.

python -m warppiece.harness.unicode_tables
"""

import json
import sys
import unicodedata
from collections.abc import Callable, Iterable

import tokenizers
from tokenizers import Regex, models, normalizers, pre_tokenizers

from warppiece.reference.bpe.unicode import CATEGORIES_PATH, Categories
from warppiece.reference.unicode import HANGUL_SYLLABLES, TABLES_PATH, Ranges, UnicodeTables

_SURROGATES = range(0xD800, 0xE000)
_LOWEST_CLASS_MARK, _HIGHEST_CLASS_MARK = "\u0334", "\u0345"


def all_characters() -> str:
    """Every Unicode scalar value, in order."""
    return "".join(chr(code) for code in range(sys.maxunicode + 1) if code not in _SURROGATES)


def probe_tables() -> UnicodeTables:
    characters = all_characters()
    cleaned = _changes(_bert_step("clean_text"), characters)
    stripped = _changes(_bert_step("strip_accents"), characters)
    decomposed = _changes(normalizers.NFD().normalize_str, characters)
    whitespace, punctuation = _probe_word_breaks(characters)
    word_characters, strippable = _probe_added_token_neighbours(characters)
    return UnicodeTables(
        source=f"tokenizers {tokenizers.__version__}",
        deleted=_ranges(char for char, result in cleaned.items() if not result),
        cleaned_to_space=_ranges([" ", *(char for char in cleaned if cleaned[char] == " ")]),
        whitespace=whitespace,
        cjk=_ranges(_changes(_bert_step("handle_chinese_chars"), characters)),
        punctuation=punctuation,
        nonspacing_marks=_ranges(stripped.keys() - decomposed.keys()),
        word_characters=word_characters,
        strippable=strippable,
        decompositions={
            code: parts
            for code, parts in _code_points(decomposed).items()
            if code not in HANGUL_SYLLABLES
        },
        combining_classes=_probe_combining_classes(c for c in characters if c not in decomposed),
        lowercase=_code_points(_changes(_bert_step("lowercase"), characters)),
    )


def probe_categories() -> Categories:
    characters = all_characters()

    def matching(pattern: str) -> Ranges:
        others = pre_tokenizers.Split(Regex(f"[^{pattern}]+"), "removed")
        return _ranges("".join(run for run, _ in others.pre_tokenize_str(characters)))

    isolate = pre_tokenizers.Digits(individual_digits=True).pre_tokenize_str
    decomposed = _changes(normalizers.NFD().normalize_str, characters)
    compose = normalizers.NFC().normalize_str
    return Categories(
        f"tokenizers {tokenizers.__version__}",
        **{name: matching(rf"\p{{{name}}}") for name in ("Lu", "Lt", "Ll", "Lm", "Lo", "M", "N")},
        whitespace=matching(r"\s"),
        digits=_ranges(char for char in characters if len(isolate(2 * char)) == 2),
        composites=_ranges(char for char, parts in decomposed.items() if compose(parts) == char),
    )


def format_tables(tables: UnicodeTables | Categories) -> str:
    """The text of the data file: code points in hex, one entry a line so that diffs read well."""
    sets = {name: value for name, value in vars(tables).items() if isinstance(value, Ranges)}
    data: dict[str, object] = {
        "source": tables.source,
        "sets": {name: _format_ranges(ranges) for name, ranges in sets.items()},
    }
    if isinstance(tables, UnicodeTables):
        classes = tables.combining_classes
        data["decompositions"] = _format_mapping(tables.decompositions)
        data["combining_classes"] = {f"{code:04X}": number for code, number in classes.items()}
        data["lowercase"] = _format_mapping(tables.lowercase)
    return json.dumps(data, indent=1) + "\n"


def _bert_step(step: str) -> Callable[[str], str]:
    steps = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")
    normalizer = normalizers.BertNormalizer(**{name: name == step for name in steps})
    normalize: Callable[[str], str] = normalizer.normalize_str
    return normalize


def _changes(normalize: Callable[[str], str], characters: str) -> dict[str, str]:
    return {char: result for char in characters if (result := normalize(char)) != char}


def _probe_word_breaks(characters: str) -> tuple[Ranges, Ranges]:
    """Between two letters, whitespace gives two words and punctuation three."""
    split = pre_tokenizers.BertPreTokenizer().pre_tokenize_str
    breaks = {char: words for char in characters if (words := len(split(f"a{char}a"))) > 1}
    return (
        _ranges(char for char, words in breaks.items() if words == 2),
        _ranges(char for char, words in breaks.items() if words == 3),
    )


def _probe_added_token_neighbours(characters: str) -> tuple[Ranges, Ranges]:
    """A word character after a `single_word` token hides it; `rstrip` takes in whitespace."""
    tokenizer = tokenizers.Tokenizer(models.WordLevel({"other": 0}, unk_token="other"))
    token = tokenizers.AddedToken("<>", single_word=True, rstrip=True, normalized=False)
    tokenizer.add_tokens([token])
    word_characters, strippable = [], []
    for char in characters:
        encoding = tokenizer.encode(f"<>{char}")
        if encoding.ids[0] == 0:
            word_characters.append(char)
        elif len(encoding) == 1:
            strippable.append(char)
    return _ranges(word_characters), _ranges(strippable)


def _probe_combining_classes(characters: Iterable[str]) -> dict[int, int]:
    """NFD moves a character with a class past the lowest or the highest mark.

    The number itself cannot be seen, but Unicode never changes it, so Python's is the same.
    """
    nfd = normalizers.NFD().normalize_str
    classes = {}
    for char in characters:
        # The two marks change places unless a character with no class stands between them.
        text = _HIGHEST_CLASS_MARK + char + _LOWEST_CLASS_MARK
        if nfd(text) != text:
            if not unicodedata.combining(char):
                raise RuntimeError(f"U+{ord(char):04X} is too new for this Python: use a later one")
            classes[ord(char)] = unicodedata.combining(char)
    return classes


def _ranges(characters: Iterable[str]) -> Ranges:
    ranges: list[tuple[int, int]] = []
    for code in sorted(map(ord, characters)):
        if ranges and ranges[-1][1] == code - 1:
            ranges[-1] = (ranges[-1][0], code)
        else:
            ranges.append((code, code))
    return Ranges(tuple(ranges))


def _code_points(changes: dict[str, str]) -> dict[int, tuple[int, ...]]:
    return {ord(char): tuple(map(ord, result)) for char, result in changes.items()}


def _format_ranges(ranges: Ranges) -> list[str]:
    return [
        f"{first:04X}" if first == last else f"{first:04X}-{last:04X}"
        for first, last in ranges.ranges
    ]


def _format_mapping(mapping: dict[int, tuple[int, ...]]) -> dict[str, str]:
    return {
        f"{code:04X}": " ".join(f"{part:04X}" for part in parts) for code, parts in mapping.items()
    }


if __name__ == "__main__":
    for path, probed in ((TABLES_PATH, probe_tables()), (CATEGORIES_PATH, probe_categories())):
        path.write_text(format_tables(probed), encoding="ascii", newline="\n")
        print(f"wrote the tables of {probed.source} to {path}")

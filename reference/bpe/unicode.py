"""What the regular expressions and the NFC of `tokenizers` know about each code point.

They were probed, as the tables of ../unicode.py were, and by the same command.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..unicode import Ranges, parse_ranges

CATEGORIES_PATH = Path(__file__).parent / "data" / "categories.json"


@dataclass(frozen=True, repr=False)
class Categories:
    source: str
    """The library and release that was probed."""
    Lu: Ranges
    Lt: Ranges
    Ll: Ranges
    Lm: Ranges
    Lo: Ranges
    M: Ranges
    N: Ranges
    whitespace: Ranges
    digits: Ranges
    """What the `Digits` step isolates: N, of a later version of Unicode."""
    composites: Ranges
    """What has a decomposition and is put together again by NFC."""


@cache
def load_categories() -> Categories:
    data = json.loads(CATEGORIES_PATH.read_bytes())
    sets = {name: parse_ranges(ranges) for name, ranges in data["sets"].items()}
    return Categories(data["source"], **sets)

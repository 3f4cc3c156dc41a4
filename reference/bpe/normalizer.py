"""NFC: take each character apart, put the marks in order, and join what can be joined."""

from functools import cache

from ..aligned import Aligned
from ..decomposition import Part, deal_sources, decompose_in_order
from ..unicode import load_tables
from .unicode import load_categories


def nfc(aligned: Aligned) -> Aligned:
    if aligned.text.isascii():
        return aligned
    pairs = compositions()
    parts: list[Part] = []
    starter = None  # the place of the last part with no combining class
    for part in decompose_in_order(aligned.text):
        if starter is not None and (composite := pairs.get((parts[starter].char, part.char))):
            is_adjacent = starter == len(parts) - 1
            if is_adjacent or parts[-1].combining_class < part.combining_class:
                parts[starter] = Part(composite, 0, parts[starter].weight + part.weight)
                continue
        if part.combining_class == 0:
            starter = len(parts)
        parts.append(part)
    return deal_sources(parts, aligned.sources)


@cache
def compositions() -> dict[tuple[str, str], str]:
    """A composite is the last part of its decomposition, joined to what the others make."""
    decompose = load_tables().decompose
    spans = load_categories().composites.ranges
    made_of = {decompose(code): code for first, last in spans for code in range(first, last + 1)}
    return {
        (chr(made_of[parts[:-1]] if len(parts) > 2 else parts[0]), chr(parts[-1])): chr(code)
        for parts, code in made_of.items()
    }

"""The lookups in the kernels' own tables, in exact integers: what each kernel must compute.

A kernel's 32-bit arithmetic wraps by itself. Here every reduction is written out.
"""

from collections.abc import Iterable, Sequence

WORD_RANGE = 2**32
NO_ID = 0x1FFFFF
SPILL_FLAGS = 16
SPILL_STRIDE = 0x9E3779B1
KEY_BYTES = 12
END_OF_WORD = b":"
LENGTH_UNIT = 2**24

Table = Sequence[Sequence[int]]


def find_in_trie(edges: Table, multiplier: int, root: int, codes: Iterable[int]) -> int | None:
    """The id of the string `codes` under `root`."""
    node, found = root, NO_ID
    for code in codes:
        hashed = node * multiplier % WORD_RANGE * len(edges) // WORD_RANGE
        slot = (hashed + code) % len(edges)
        while True:
            parent, label, found, flags = edges[slot]
            if (parent, label) == (node, code):
                break
            if not flags & 2 ** (code % SPILL_FLAGS):
                return None
            slot = (slot + SPILL_STRIDE) % len(edges)
        node = slot
    return None if found == NO_ID else found


def find_whole_word(slots: Table, multipliers: Sequence[int], word: bytes) -> int | None:
    """The id of `word` if the table of short words holds it. It need not hold them all."""
    if len(word) > KEY_BYTES:
        return None
    padded = word.ljust(KEY_BYTES, b"\xff")
    key = [int.from_bytes(padded[start : start + 4], "little") for start in range(0, KEY_BYTES, 4)]
    mixed = sum(part * factor for part, factor in zip(key, multipliers, strict=True)) % WORD_RANGE
    *stored, found = slots[mixed * len(slots) // WORD_RANGE]
    return found if stored == key and found != NO_ID else None


def find_alphanumeric_piece(nodes: Table, text: bytes, starts_word: bool) -> tuple[int, int]:
    """The id and the length of the longest piece that `text` starts with."""
    first, second, *rest = text + END_OF_WORD * 2
    children, before_children, piece = nodes[(starts_word * 128 + first) * 128 + second]
    for letter in rest:
        bit = letter - 6 * (letter // 32) - 42
        if not children & 2**bit:
            break
        place = before_children + (children % 2 ** (bit + 1)).bit_count()
        children, before_children, piece = nodes[place]
    return piece % LENGTH_UNIT, piece // LENGTH_UNIT

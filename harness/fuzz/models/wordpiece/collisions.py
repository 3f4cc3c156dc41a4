"""Strings that are not tokens, made to land where tokens are in each kind of table."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

import numpy as np

from warppiece.implementations.models.trie import CODE, NO_PARENT, PARENT, SPILL_STRIDE, Root
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.models.words import KEY_BYTES, PADDING

SAME_KEY = (("extremely", "edetrkdv"), ("exquisite", "eahxxolb"), ("disturbances", "rnyjetmv"))
"""Each pair has one key in a cuDF hash file, and still has with any ending added to both."""

_MOST = 12
_TRIES = 4096


def in_word_table(tables: WordPieceTables, words: Sequence[str], rng: Random) -> list[str]:
    """Each has a token's slot, and differs from it in only one of the key's three parts."""
    table = tables.words
    short = [word for word in words if word.isascii() and 1 < len(word) <= KEY_BYTES]
    letters = np.random.default_rng(rng.getrandbits(32))
    found = []
    for word in rng.sample(short, min(len(short), _MOST)):
        keys = np.tile(
            np.frombuffer(word.encode().ljust(KEY_BYTES, PADDING), np.uint8), (_TRIES, 1)
        )
        start = rng.randrange(0, len(word), 4)
        part = keys[1:, start : min(start + 4, len(word))]
        part[:] = letters.integers(ord("a"), ord("z") + 1, part.shape)
        slots = keys.view("<u4") @ np.array(table.multipliers, np.uint32) >> table.shift
        rivals = keys[(slots == slots[0]) & (keys != keys[0]).any(axis=1)]
        found += [rival.tobytes().rstrip(PADDING).decode() for rival in rivals[:1]]
    return found


def in_trie(tables: WordPieceTables, words: Sequence[str], letters: Sequence[str]) -> list[str]:
    """Each follows a token for a while, then hashes to an edge with its letter but not its past."""
    trie = tables.trie

    def home(node: int, letter: str) -> int:
        return ((node * trie.multiplier % 2**32 >> trie.shift) + ord(letter)) % len(trie.edges)

    def walk(stem: str) -> int | None:
        node = int(Root.WORD)
        for letter in stem:
            slot = home(node, letter)
            while trie.edges[slot, [PARENT, CODE]].tolist() != [node, ord(letter)]:
                if trie.edges[slot, PARENT] == NO_PARENT:
                    return None
                slot = (slot + SPILL_STRIDE) % len(trie.edges)
            node = slot
        return node

    def search() -> Iterator[str]:
        stems = {word[:end] for word in words for end in range(len(word) + 1)}
        for stem in islice(sorted(stems, key=lambda stem: (len(stem), stem)), _TRIES // 16):
            if (node := walk(stem)) is None:
                continue
            for letter in letters:
                edge = trie.edges[home(node, letter)]
                if edge[PARENT] not in (node, NO_PARENT) and edge[CODE] == ord(letter):
                    yield stem + letter

    return list(islice(search(), _MOST))

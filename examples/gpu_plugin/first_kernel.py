"""The host's side of first_kernel.cu: it turns a vocabulary into the kernel's tables."""

from pathlib import Path

import numpy as np

from warppiece import CudaBackend
from warppiece.reference.tokenizer import ReferenceTokenizer

NONE = -1
MULTIPLIER = 0x9E3779B1


class FirstKernel(CudaBackend):
    name = "first"
    interface_version = 1
    source = Path(__file__).with_name("first_kernel.cu")
    has_spans = False
    block_warps = 4  # sweep: 2, 8
    edges = {"round": 32}  # noqa: RUF012 (the fuzzer lays words across each of these sizes)

    def arguments(self):
        vocabulary = self.tables.vocabulary
        pieces, prefix = vocabulary.pieces, vocabulary.continuation_prefix
        if not isinstance(pieces, dict):
            raise NotImplementedError("the first kernel takes no cuDF hash file")
        continuations = {p[len(prefix) :]: i for p, i in pieces.items() if p.startswith(prefix)}
        reference = ReferenceTokenizer(vocabulary)
        added = {folded(text): 0 for kind in (False, True) for text in reference.patterns(kind)}
        edges, ids = build_trie(pieces, continuations, added)
        slots, shift = hash_table(edges)
        longest = min(vocabulary.max_word_chars, 2**62)
        return slots, shift, ids, vocabulary.unknown_id, longest, vocabulary.rules.lowercase


def folded(text):
    """As the kernel's `fold` leaves it."""
    return "".join(" " if char in "\t\n\r" else char.lower() for char in text)


def build_trie(*roots):
    """The child of each node and byte, and the id at each node. Only ASCII strings go in."""
    edges, ids = {}, [NONE] * len(roots)
    for root, strings in enumerate(roots):
        for string in filter(str.isascii, strings):
            node = root
            for byte in string.encode():
                node = edges.setdefault(node << 7 | byte, len(ids))
                if node == len(ids):
                    ids.append(NONE)
            ids[node] = strings[string]
    return edges, np.array(ids, np.int32)


def hash_table(edges):
    """Open addressing, at most a quarter full."""
    bits = len(edges).bit_length() + 2
    slots = [(NONE, NONE)] * 2**bits
    for key, child in edges.items():
        slot = key * MULTIPLIER % 2**32 >> 32 - bits
        while slots[slot][0] != NONE:
            slot = (slot + 1) % len(slots)
        slots[slot] = key, child
    return np.array(slots, np.int32), 32 - bits

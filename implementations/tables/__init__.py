"""A vocabulary as flat arrays, built once on the host for every compiled backend."""

from warppiece.implementations.tables.bundle import Tables
from warppiece.implementations.tables.trie import MAX_ID

__all__ = ["MAX_ID", "Tables"]

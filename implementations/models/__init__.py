"""Each model's vocabulary as flat arrays, built once on the host for every compiled backend."""

from importlib import import_module

from warppiece.reference.model import Model

from .tables import Tables

MODELS = ("wordpiece", "bpe")
"""Each has a folder here, with a module `tables`, and one in every backend that runs it."""


def tables_for(vocabulary: Model, seed: int = 0) -> Tables:
    tables: Tables = import_module(f".{vocabulary.model}.tables", __name__).TABLES(vocabulary, seed)
    return tables

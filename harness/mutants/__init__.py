"""Planted bugs: small edits to the real sources, made in memory in a fuzzing worker."""

from .catalogue import MUTANTS
from .planting import Mutant, Needs, plant

__all__ = ["MUTANTS", "Mutant", "Needs", "plant"]

"""Planted bugs: small edits to the real sources, made in memory in a fuzzing worker."""

from .catalogue import MUTANTS
from .planting import Mutant, Needs, Patch, patched_cuda, plant

__all__ = ["MUTANTS", "Mutant", "Needs", "Patch", "patched_cuda", "plant"]

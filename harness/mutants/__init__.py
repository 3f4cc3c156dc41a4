"""Planted bugs: small edits to the real sources, made in memory in a fuzzing worker."""

from warppiece.harness.mutants.catalogue import MUTANTS
from warppiece.harness.mutants.planting import Mutant, Needs, plant

__all__ = ["MUTANTS", "Mutant", "Needs", "plant"]

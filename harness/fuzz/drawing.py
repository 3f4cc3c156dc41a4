"""Drawing from Hypothesis, so that a seed gives the same cases everywhere.

No draw is from more than 100 values. Into a wider one Hypothesis mixes constants from whatever
modules are loaded.
"""

from collections.abc import Mapping
from typing import TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

T = TypeVar("T")


def weighted(weights: Mapping[T, int]) -> SearchStrategy[T]:
    """The first is the simplest. The weights add up to 100 at most."""
    return st.sampled_from([value for value, weight in weights.items() for _ in range(weight)])


def sometimes(percent: int) -> SearchStrategy[bool]:
    return weighted({False: 100 - percent, True: percent})


seeds = st.tuples(*[st.integers(0, 99)] * 6).map(
    lambda digits: sum(digit * 100**place for place, digit in enumerate(digits))
)


def take(strategy: SearchStrategy[T], count: int, name: str) -> list[T]:
    """Examples to run outside Hypothesis, which could not outlive a crash in one of them."""
    drawn: list[T] = []
    skipped = 1  # the first is always the simplest

    @seed(name)
    @settings(
        settings.get_profile("default"),
        max_examples=skipped + count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def collect(example: T) -> None:
        drawn.append(example)

    collect()
    return drawn[skipped:]

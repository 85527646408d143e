"""Sharing a change among its causes, whatever order they are applied in."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from math import comb


def contributions(
    steps: Sequence[str], outcome: Callable[[frozenset[str]], float]
) -> dict[str, float]:
    """Each step's effect, averaged over every order of the steps (its Shapley value).

    The effects sum to the outcome with all steps less the outcome with none.

    Args:
        steps: The steps' names.
        outcome: The result when just the given steps are applied.
    """
    outcome = cache(outcome)

    def effect(step: str) -> float:
        others = [other for other in steps if other != step]
        return sum(
            (outcome(frozenset({*before, step})) - outcome(frozenset(before)))
            / (len(steps) * comb(len(others), size))
            for size in range(len(steps))
            for before in combinations(others, size)
        )

    return {step: effect(step) for step in steps}

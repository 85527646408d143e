"""What a check of a claim examines."""

from typing import NamedTuple

from mortaudit.claims.population import Population
from mortaudit.claims.recipe import Recipe
from mortaudit.claims.schema import Claim


class Case(NamedTuple):
    """A claim's file, its target and its tree."""

    claim: Claim
    population: Population
    recipe: Recipe

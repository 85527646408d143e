"""The checks of a claim. Each reads only the claim's data, and is silent if it finds no fault."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from mortaudit.claims.checks import definitions, numbers, populations
from mortaudit.claims.population import Population
from mortaudit.claims.schema import Claim
from mortaudit.core.finding import Finding


@dataclass(frozen=True)
class Check:
    """A check's heading and question for a reader, and the function that runs it."""

    title: str
    question: str
    run: Callable[[Claim, Population], Iterator[Finding]]


CHECKS = {
    "arithmetic": Check(
        "Arithmetic", "Do each row and the total follow from the counts?", numbers.arithmetic
    ),
    "base_rate": Check(
        "Base rate", "Is there room for it among all deaths?", populations.base_rate
    ),
    "small_numbers": Check(
        "Small numbers", "Do the events allow so exact a figure?", numbers.small_numbers
    ),
    "population_mismatch": Check(
        "Population mismatch",
        "Were those studied like those it is applied to?",
        populations.population_mismatch,
    ),
    "attribution": Check(
        "Attribution", "Did the studies count what it says it counts?", definitions.attribution
    ),
    "overlap": Check("Overlap", "Is each death counted once?", definitions.overlap),
    "category": Check("Category", "Is it ranked among its own kind?", definitions.category),
}


def not_checkable(claim: Claim, population: Population) -> dict[str, str]:
    """The checks that the file gives too little for, and what each lacks."""
    lacking = {}
    if populations.all_deaths(claim, population) is None:
        lacking["base_rate"] = "target.deaths"
    if not population.members:
        lacking["population_mismatch"] = "target.groups"
    return lacking

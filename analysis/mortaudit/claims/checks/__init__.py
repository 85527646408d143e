"""The checks of a claim. Each reads only the claim's data, and is silent if it finds no fault."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from mortaudit.claims.checks import definitions, evidence, numbers, populations
from mortaudit.claims.checks.case import Case
from mortaudit.core.check import Check, Outcome, Unanswered
from mortaudit.core.finding import Finding

_OF_FIGURES = {
    "arithmetic",
    "implied_population",
    "small_numbers",
    "narrow_interval",
    "dominant_part",
}
"""The checks that pass over whatever rests on a stand-in."""


@dataclass(frozen=True)
class ClaimCheck(Check[Case]):
    """A check, and the ``shapes`` of claim that it fits: see ``Recipe.shapes``."""

    shapes: frozenset[str]


def _check(name: str, question: str, **by_shape: Callable[[Case], Iterator[Finding]]) -> ClaimCheck:
    def examine(case: Case) -> Outcome:
        fitting = (find for shape, find in by_shape.items() if shape in case.recipe.shapes)
        outcome = Outcome.of(finding for find in dict.fromkeys(fitting) for finding in find(case))
        unseen = case.recipe.stand_ins[case.recipe.figures[0]]
        if unseen and name in _OF_FIGURES and not outcome.findings:
            raise Unanswered(f"real value for “{unseen[0]}”")
        return outcome

    title = name.replace("_", " ").capitalize()
    return ClaimCheck(name, title, question, examine, frozenset(by_shape))


CHECKS = {
    check.name: check
    for check in (
        _check(
            "arithmetic",
            "Does each printed figure follow from its inputs?",
            studies=numbers.arithmetic,
            terms=numbers.arithmetic,
        ),
        _check(
            "base_rate",
            "Is there room for it among all deaths?",
            studies=populations.base_rate,
            terms=populations.base_rate,
        ),
        _check(
            "implied_population",
            "Are there as many people as it needs?",
            bounded=evidence.implied_population,
        ),
        _check(
            "small_numbers",
            "Do the events allow so exact a figure?",
            studies=numbers.few_in_studies,
            counts=numbers.few_in_terms,
        ),
        _check(
            "narrow_interval",
            "Is its interval as wide as its inputs make it?",
            interval=numbers.narrow_interval,
        ),
        _check(
            "dominant_part",
            "Does most of it rest on little of the evidence?",
            weighed=evidence.dominant_part,
        ),
        _check(
            "population_mismatch",
            "Were those studied like those it is applied to?",
            studies=populations.population_mismatch,
            terms=evidence.unlike,
        ),
        _check(
            "carried_risk",
            "Does its relative risk hold for these people?",
            attributable=evidence.carried_risk,
        ),
        _check(
            "attribution",
            "Did the studies count what it says it counts?",
            studies=definitions.attribution,
        ),
        _check(
            "overlap",
            "Is each death counted once?",
            studies=definitions.overlap,
            sum=definitions.overlapping_parts,
        ),
        _check(
            "category",
            "Is it ranked among its own kind?",
            studies=definitions.category,
            ranked=definitions.category,
        ),
    )
}

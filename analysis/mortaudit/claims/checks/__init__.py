"""The checks of a claim. Each reads only the claim's data, and is silent if it finds no fault."""

from collections.abc import Callable, Iterator

from mortaudit.claims.checks import definitions, numbers, populations
from mortaudit.claims.population import Population
from mortaudit.claims.schema import Claim
from mortaudit.core.check import Check, Outcome
from mortaudit.core.finding import Finding


def _check(
    find: Callable[[Claim, Population], Iterator[Finding]], question: str
) -> Check[tuple[Claim, Population]]:
    title = find.__name__.replace("_", " ").capitalize()
    return Check(find.__name__, title, question, lambda subject: Outcome.of(find(*subject)))


CHECKS = {
    check.name: check
    for check in (
        _check(numbers.arithmetic, "Do each row and the total follow from the counts?"),
        _check(populations.base_rate, "Is there room for it among all deaths?"),
        _check(numbers.small_numbers, "Do the events allow so exact a figure?"),
        _check(populations.population_mismatch, "Were those studied like those it is applied to?"),
        _check(definitions.attribution, "Did the studies count what it says it counts?"),
        _check(definitions.overlap, "Is each death counted once?"),
        _check(definitions.category, "Is it ranked among its own kind?"),
    )
}

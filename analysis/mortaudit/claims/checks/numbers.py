"""Checks of a claim's sums, and of how few events they rest on."""

from collections.abc import Callable, Iterator
from decimal import Decimal

from mortaudit.claims import recipe
from mortaudit.claims.checks.limits import LIMITS
from mortaudit.claims.population import Population
from mortaudit.claims.schema import Claim, Figure
from mortaudit.claims.wording import between, rate
from mortaudit.core.finding import Finding
from mortaudit.core.words import counted, number


def arithmetic(claim: Claim, _: Population) -> Iterator[Finding]:
    """Each printed rate and count, against what it is said to come from."""
    onto = f"{number(claim.target.size)} {claim.target.unit}"
    for study in claim.studies:
        counts = f"{counted(study.events, 'death')} in {number(study.sample)}"
        working = "its weighted rate" if study.weighted_rate else counts
        if study.share < 1:
            working += f", of which {rate(study.share)} are kept,"
        yield from _compare(study.name, study.printed_rate, study.rate, working, rate)
        entered = recipe.entered_rate(study)
        deaths, working = entered * claim.target.size, f"{rate(entered)} of {onto}"
        yield from _compare(study.name, study.printed_deaths, deaths, working, number)
    for figure in claim.figures:
        combined = recipe.combined_rate(claim, figure)
        yield from _compare(figure.name, figure.rate, combined, "combining its studies", rate)
        working = f"{rate(combined)} of {onto}"
        if (figure.multiply, figure.add) != (1, 0):
            working += ", with its stated adjustments,"
        deaths = recipe.reproduce(claim, figure)
        yield from _compare(figure.name, figure.deaths, deaths, working, number)


def small_numbers(claim: Claim, _: Population) -> Iterator[Finding]:
    """Figures published with more certainty than their events allow."""
    # Figures that rest on the same studies share one finding, that of the first.
    distinct = {tuple(s.name for s in claim.behind(f)): f for f in reversed(claim.figures)}
    for figure in reversed(distinct.values()):
        allowed = recipe.sampling_interval(claim, figure)
        if allowed is None or allowed.upper <= LIMITS["wide_interval"] * allowed.lower:
            continue
        if _owns_up(figure, allowed.upper - allowed.lower):
            continue
        events = sum(study.events for study in recipe.counted_studies(claim, figure))
        stated = "no interval"
        if figure.lower is not None and figure.upper is not None:
            stated = f"only {between(figure.lower, figure.upper)}"
        message = (
            f"{figure.name} rests on {counted(events, 'counted death')}: chance alone allows "
            f"{between(allowed.lower, allowed.upper)}, but {stated} is given."
        )
        figures = {"events": events, "lower": allowed.lower, "upper": allowed.upper}
        yield Finding("small_numbers", "warning", figure.name, message, figures)
    for study in claim.studies:
        if study.modelled:
            message = (
                f"The {number(study.events)} deaths of {study.name} are a model's output, not a "
                "count, so its large sample adds no precision."
            )
            yield Finding("small_numbers", "note", study.name, message, {"events": study.events})


def _owns_up(figure: Figure, width: float) -> bool:
    """Whether the published interval is about as wide as the exact one, which is cautious."""
    return ((figure.upper or 0) - (figure.lower or 0)) * LIMITS["wide_interval"] >= width


def _compare(
    where: str, printed: float | None, computed: float, working: str, words: Callable[[float], str]
) -> Iterator[Finding]:
    if printed is None:
        return
    if abs(printed - computed) > _rounding(printed) + LIMITS["arithmetic_slack"] * computed:
        message = f"{where} is given as {words(printed)}, but {working} comes to {words(computed)}."
        yield Finding(
            "arithmetic", "error", where, message, {"printed": printed, "computed": computed}
        )


def _rounding(printed: float) -> float:
    """Half a unit of the last digit, taking a round figure to have two significant digits."""
    if not printed:
        return 0.0
    digits = Decimal(repr(printed)).normalize()
    return 0.5 * 10.0 ** min(int(digits.as_tuple().exponent), digits.adjusted() - 1)

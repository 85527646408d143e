"""A check's grade, from the true facts; and its figure and finding, from those that are shown."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import cast

from mortaudit.audit.quality import breaks, edits, injuries, peers, plausibility, records
from mortaudit.audit.quality.facts import CountryYear
from mortaudit.audit.quality.measure import RULES, Grade, Measure, Rule
from mortaudit.core.check import NOT_CHECKED, Check, Outcome, Unanswered
from mortaudit.core.disclosure import SMALLEST_SHOWN, STEP, Bounds, stated
from mortaudit.core.finding import SEVERITIES, Finding, Severity
from mortaudit.core.words import listing

FIGURES = ["value", "lower", "upper"]
PEERS = ["peer_median", "peer_lower", "peer_upper", "peers"]
_MEASURES: dict[str, Callable[[CountryYear], Measure]] = {
    measure.__name__: measure
    for measure in (
        *(records.totals, records.age_format, records.duplicates),
        *(records.unknown_age, records.unknown_sex, records.invalid_codes),
        *(records.impossible_sex, records.impossible_age, records.not_underlying),
        *(plausibility.completeness, plausibility.completeness_modelled),
        *(plausibility.ill_defined, plausibility.ill_defined_wide),
        *(plausibility.usability, plausibility.age_pattern, plausibility.sex_ratio),
        *(injuries.one_external_code, injuries.unspecified_mechanism, injuries.undetermined_intent),
        *(injuries.unspecified_method, injuries.hidden_suicides, injuries.suicide_estimate),
        *(plausibility.life_expectancy, breaks.series_break),
    )
}


def grades(unit: CountryYear) -> dict[str, Grade]:
    """Every check's grade, and nothing else of what it measured."""

    def grade(rule: Rule) -> Grade:
        try:
            measure = _MEASURES[rule.name](unit)
        except Unanswered as why:
            return Grade(NOT_CHECKED, str(why))
        return Grade(rule.grade(measure), faults=measure.faults)

    return {name: grade(rule) for name, rule in RULES.items()}


def _regraded(rule: Rule, unit: CountryYear) -> tuple[str, Measure]:
    """The status that the true counts had, and the measure of the rounded ones.

    That has a value only if its bounds are narrow, and if the value earns the same status.
    """
    status, reason, _ = unit.grades[rule.name]
    if status == NOT_CHECKED:
        raise Unanswered(reason)
    measure = _MEASURES[rule.name](unit)
    bounds, value = Bounds(measure.lower, measure.upper), measure.value
    if not rule.ratio and bounds.narrow:
        value = bounds.middle
    # A ratio beyond a limit still passes if chance can explain it.
    binding = not rule.ratio or status in SEVERITIES
    alone = replace(measure, value=value, lower=value, upper=value)
    agrees = not binding or rule.grade(alone) == status
    return status, replace(measure, value=value if agrees else math.nan)


def _about(deaths: Bounds, unit: CountryYear) -> int | None:
    """Deaths as one number: the least that they can be. One that is rounded may not be small."""
    if not unit.rounded:
        return round(deaths.low)
    return stated(deaths) or (
        STEP * int(deaths.low // STEP) if deaths.low >= SMALLEST_SHOWN else None
    )


def _commonest(codes: Mapping[str, Bounds]) -> list[str]:
    return sorted(codes, key=lambda code: (-codes[code].low, code))[:3]


def _examine(rule: Rule, unit: CountryYear) -> Outcome:
    if unit.rounded:
        status, measure = _regraded(rule, unit)
    else:
        status = rule.grade(measure := _MEASURES[rule.name](unit))
    figures, message = {name: getattr(measure, name) for name in FIGURES}, measure.sentence
    figures["affected"] = measure.affected and _about(measure.affected, unit)
    figures["base"] = measure.base and measure.base.middle
    more = dict(measure.figures)
    if rule.name in edits.VAGUE and (codes := _commonest(unit.codes.get(rule.name, {}))):
        more["codes"] = codes
        message += f" The commonest code{'s are' if codes[1:] else ' is'} {listing(codes)}."
    if not unit.scope.regions_of and (others := peers.of(unit.iso3, rule.name)):
        figures |= dict(zip(PEERS, others[:4], strict=True))
        message += f" The median of {others.name} is {rule.show(others.median)}."
    reason = "the rounded counts are too coarse to give it" if math.isnan(measure.lower) else None
    if status not in SEVERITIES:
        return Outcome(status, (), reason, figures)
    behind = {name: value for name, value in figures.items() if name != "base"} | more
    finding = Finding(rule.name, cast(Severity, status), unit.where, message, behind)
    return Outcome(status, (finding,), reason, figures)


def examined(units: Iterable[CountryYear]) -> Iterator[tuple[CountryYear, str, Outcome]]:
    """Every check's outcome in each of the units."""
    return ((unit, check.name, check.run(unit)) for unit in units for check in CHECKS)


CHECKS = [
    Check(name, rule.title, rule.measure, partial(_examine, rule)) for name, rule in RULES.items()
]

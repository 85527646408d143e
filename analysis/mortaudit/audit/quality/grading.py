"""A check's grade, from the true facts; and its figure and finding, from those that are shown."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from mortaudit.audit.quality import breaks, injuries, peers, plausibility, records
from mortaudit.audit.quality.facts import CountryYear
from mortaudit.audit.quality.measure import CHECKS, NOT_CHECKED, Check, Grade, Measure, Unanswered
from mortaudit.core.disclosure import Bounds
from mortaudit.core.finding import SEVERITIES, Finding, Severity

FIGURES = ["value", "lower", "upper"]
PEERS = ["peer_median", "peer_lower", "peer_upper", "peers"]
_FUNCTIONS: dict[str, Callable[[CountryYear], Measure]] = {
    name: getattr(module, name)
    for module in (records, plausibility, injuries, breaks)
    for name in CHECKS
    if hasattr(module, name)
}


def grades(unit: CountryYear) -> dict[str, Grade]:
    """Every check's grade, and nothing else of what it measured."""
    return {name: _graded(check, unit)[0] for name, check in CHECKS.items()}


def _graded(check: Check, unit: CountryYear) -> tuple[Grade, Measure | None]:
    try:
        measure = _FUNCTIONS[check.name](unit)
    except Unanswered as why:
        return Grade(NOT_CHECKED, str(why)), None
    return Grade(check.grade(measure), faults=measure.faults), measure


def _regraded(check: Check, unit: CountryYear) -> tuple[Grade, Measure | None]:
    """The grade that the true counts had, and the measure of the rounded ones.

    That has a value only if its bounds are narrow, and if the value earns the same grade.
    """
    if (grade := unit.grades[check.name]).status == NOT_CHECKED:
        return grade, None
    measure = _FUNCTIONS[check.name](unit)
    bounds, value = Bounds(measure.lower, measure.upper), measure.value
    if not check.ratio and bounds.narrow:
        value = bounds.middle
    # A ratio beyond a limit still passes if chance can explain it.
    binding = not check.ratio or grade.status in SEVERITIES
    alone = replace(measure, value=value, lower=value, upper=value)
    agrees = not binding or check.grade(alone) == grade.status
    return grade, replace(measure, value=value if agrees else math.nan)


def outcome(check: Check, unit: CountryYear) -> tuple[dict[str, Any], Finding | None]:
    """A row of ``Quality.figures``, and the finding if there is one."""
    (status, reason, _), measure = (_regraded if unit.rounded else _graded)(check, unit)
    row = {"iso3": unit.iso3, "year": unit.year, "check": check.name, "status": status}
    if measure is None:
        return row | {"reason": reason}, None
    figures, message = {name: getattr(measure, name) for name in FIGURES}, measure.sentence
    if others := peers.of(unit.iso3, check.name):
        figures |= dict(zip(PEERS, others[:4], strict=True))
        message += f" The median of {others.name} is {check.show(others.median)}."
    row |= figures
    if math.isnan(measure.lower):
        row["reason"] = "the rounded counts are too coarse to give it"
    if status not in SEVERITIES:
        return row, None
    severity = cast(Severity, status)
    return row, Finding(check.name, severity, unit.where, message, {**figures, **measure.figures})

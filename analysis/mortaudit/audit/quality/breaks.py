"""Breaks in a country's yearly counts, told from noise."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from mortaudit.audit import trends
from mortaudit.audit.quality.facts import CAUSES, CountryYear
from mortaudit.audit.quality.measure import Measure, Unanswered
from mortaudit.core.words import listing, percent

SERIES = {"all": 0.1, "suicide": 0.2, "external": 0.15, "undetermined": 0.4, "ill_defined": 0.3}
"""The causes that are followed, each with the least change that matters."""
FEWEST_YEARS = 6
REACH = 6
"""A year is set against this many on each side."""
FALSE_ALARMS = 0.01
"""The chance that an unbroken series is flagged, shared among its years."""
_FEWEST_DEATHS = 20


class Break(NamedTuple):
    """A count that is ``ratio`` times its trend, from a year on or, unless it ``lasts``, in it."""

    cause: str
    ratio: float
    lower: float
    upper: float
    lasts: bool | None


def counts(series: Mapping[int, CountryYear], cause: str) -> dict[int, int]:
    """The single years in which deaths from a cause are known, to within a twentieth."""
    found = {year: one.counts[cause] for year, one in series.items() if one.years[0] == year}
    return {
        year: least
        for year, (least, most, _, _) in found.items()
        if least is not None and most is not None and most <= 1.05 * least
    }


def series_break(unit: CountryYear) -> Measure:
    """The breaks that start in this year, and whether its list of causes is new."""
    followed = {cause: counts(unit.series, cause) for cause in SERIES}
    if not any(len(_near(known, unit.year)) >= FEWEST_YEARS for known in followed.values()):
        raise Unanswered(f"a break needs {FEWEST_YEARS} years close together")
    found = [one for cause, known in followed.items() for one in _breaks(cause, known, unit.year)]
    before = unit.series[max((y for y in unit.series if y < unit.year), default=unit.year)]
    if before.revision != unit.revision:
        change = f"the change from ICD-{before.revision} to ICD-{unit.revision}"
    elif before.lists != unit.lists:
        change = f"the change from list {listing(before.lists)} to {listing(unit.lists)}"
    else:
        change = ""
    sentence = " ".join(map(_sentence, found)) + (
        f" This coincides with {change}."
        if change
        else " The ICD revision and list are unchanged: the cause may be real, or new practice."
    )
    size = max((abs(one.ratio - 1) for one in found), default=0)
    figures = {"breaks": [one._asdict() for one in found], "coincides_with": change or None}
    return Measure.between(size, size, sentence, figures=figures)


def _sentence(one: Break) -> str:
    ends = map(percent, sorted(abs(ratio - 1) for ratio in (one.lower, one.upper)))
    when = {True: "from this year on", False: "in this year alone", None: "in this, the last, year"}
    return (
        f"Deaths from {CAUSES[one.cause].title} lie {percent(abs(one.ratio - 1))} "
        f"({' to '.join(ends)}) {'above' if one.ratio > 1 else 'below'} their trend "
        f"{when[one.lasts]}."
    )


def _near(known: Mapping[int, int], year: int) -> list[int]:
    return [other for other in known if abs(other - year) <= REACH] if year in known else []


def _breaks(cause: str, known: Mapping[int, int], year: int) -> Iterator[Break]:
    """Test a year whose jump from the last is large; most are not, and need no model."""
    years = np.array(_near(known, year))
    if len(years) < FEWEST_YEARS or (years < year).sum() < 2:
        return
    deaths, at = np.array([known[other] for other in years], float), int((years < year).sum())
    least = math.log1p(SERIES[cause])
    changes, gaps = np.diff(np.log(deaths + 0.5)), np.diff(years)
    jumps = changes - gaps * np.median(changes / gaps)
    jump = jumps[at - 1]
    chance = math.sqrt(1 / (deaths[at] + 0.5) + 1 / (deaths[at - 1] + 0.5))
    if abs(jump) < max(least, 3 * chance) or max(deaths[at - 1 : at + 1]) < _FEWEST_DEATHS:
        return
    if -jumps[at - 2] / jump > 0.6 and at > 1:  # The return from one odd year is no second break.
        return
    last = at == len(years) - 1
    shapes = {None: years == year} if last else {True: years >= year, False: years == year}
    fits = {lasts: trends.fit(years, deaths, shift=shift) for lasts, shift in shapes.items()}
    lasts = min(fits, key=lambda shape: fits[shape].deviance)
    best = fits[lasts]
    significant = best.p * len(shapes) * (len(known) - 2) < FALSE_ALARMS
    if significant and abs(math.log(best.ratio)) >= least:
        yield Break(cause, best.ratio, best.lower, best.upper, lasts)

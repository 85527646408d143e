"""Breaks in a country's yearly counts, told from noise."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from mortaudit.audit.quality.facts import CAUSES, CountryYear
from mortaudit.audit.quality.measure import Measure, Unanswered, is_small
from mortaudit.audit.trends import Ratio
from mortaudit.core.words import listing, percent

SERIES = {"all": 0.1, "suicide": 0.2, "external": 0.15, "undetermined": 0.4, "ill_defined": 0.3}
"""The causes that are followed, each with the least change that matters."""
FEWEST_YEARS = 6
REACH = 10
"""A year is set against this many on each side."""
SIGNIFICANCE = 0.01
_FEWEST_DEATHS = 20
_ANOTHER_BREAK = 5
"""A change this many times the usual one is not taken for noise."""


class Break(NamedTuple):
    """A count that jumps to ``ratio`` times its trend. ``lasts`` is None in the last year."""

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
    if not any(_near(known, unit.year) for known in followed.values()):
        raise Unanswered(f"a break needs a series of {FEWEST_YEARS} years, and cannot be its first")
    found = [one for cause, known in followed.items() for one in _breaks(cause, known, unit.year)]
    before = unit.series[max((y for y in unit.series if y < unit.year), default=unit.year)]
    ends = [one.counts[jump.cause].recorded for jump in found for one in (before, unit)]
    withheld = unit.protect and is_small(*ends)
    if before.revision != unit.revision:
        change = f"the change from ICD-{before.revision} to ICD-{unit.revision}"
    elif before.lists != unit.lists:
        change = f"the change from list {listing(before.lists)} to {listing(unit.lists)}"
    else:
        change = ""
    sentence = " ".join(_sentence(one, withheld) for one in found) + (
        f" This coincides with {change}."
        if change
        else " The ICD revision and list are unchanged: the cause may be real, or new practice."
    )
    size = max((abs(one.ratio - 1) for one in found), default=0)
    figures = {"causes": [one.cause for one in found], "coincides_with": change or None}
    return Measure.between(size, size, sentence, figures=figures, withheld=withheld)


def _sentence(one: Break, withheld: bool) -> str:
    ends = map(percent, sorted(abs(ratio - 1) for ratio in (one.lower, one.upper)))
    then = {True: "", False: ", and then return", None: ", in the last year held"}[one.lasts]
    size = "" if withheld else f" by {percent(abs(one.ratio - 1))} ({' to '.join(ends)})"
    moved = "rise" if one.ratio > 1 else "fall"
    return f"Deaths from {CAUSES[one.cause].title} {moved}{size} beyond their trend{then}."


def _near(known: Mapping[int, int], year: int) -> list[int]:
    """The years that this one is set against; none unless they are enough and one is earlier."""
    years = [other for other in known if abs(other - year) <= REACH]
    return years if year in years[1:] and len(years) >= FEWEST_YEARS else []


def _breaks(cause: str, known: Mapping[int, int], year: int) -> Iterator[Break]:
    """Test the change into a year against the changes between other years.

    Real series wander, so a line through the counts themselves would hide a break in its scatter.
    """
    if not (years := _near(known, year)):
        return
    at, deaths = years.index(year) - 1, np.array([known[other] for other in years]) + 0.5
    changes, gaps = np.diff(np.log(deaths)), np.diff(years)
    chance = np.sqrt(1 / deaths[1:] + 1 / deaths[:-1])
    jumps, least = changes - gaps * np.median(changes / gaps), math.log1p(SERIES[cause])
    if abs(jumps[at]) < max(least, 3 * chance[at]) or deaths[at : at + 2].max() < _FEWEST_DEATHS:
        return  # Most years end here, and need no model.
    undoes = np.abs(jumps + jumps[at]) < abs(jumps[at]) / 2
    if at and undoes[at - 1]:
        return  # The return from one odd year is no second break.
    lasts = None if at == len(jumps) - 1 else not undoes[at + 1]
    # Another break nearby is not noise, and must not widen the interval.
    scatter = np.abs(jumps) / chance
    kept = scatter < _ANOTHER_BREAK * max(float(np.median(scatter)), 1)
    kept[at : at + 2] = [True, lasts is not False][: len(kept) - at]
    if kept.sum() < FEWEST_YEARS - 2:
        return
    shift = _shift(changes[kept], gaps[kept], chance[kept], np.flatnonzero(kept) == at)
    if shift.p < SIGNIFICANCE and abs(math.log(shift.ratio)) >= least:
        yield Break(cause, shift.ratio, shift.lower, shift.upper, lasts)


def _shift(changes: np.ndarray, gaps: np.ndarray, chance: np.ndarray, at: np.ndarray) -> Ratio:
    from statsmodels.regression.linear_model import WLS

    model = WLS(changes, np.column_stack([gaps, at]), weights=chance**-2.0).fit()
    unscaled = math.sqrt(model.normalized_cov_params[-1, -1])
    return Ratio.of(model.params[-1], unscaled, model.scale, model.df_resid)

"""Breaks in a country's yearly counts, told from noise."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from mortaudit.audit.quality.facts import CAUSES, PART_OF_YEAR, CountryYear
from mortaudit.audit.quality.measure import Measure
from mortaudit.core.check import Unanswered
from mortaudit.core.disclosure import SMALLEST_SHOWN, Bounds
from mortaudit.core.words import listing, percent
from mortaudit.counts.ratios import Ratio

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
    """A count that jumps from its trend. ``lasts`` is None in the last year."""

    cause: str
    rises: bool
    lasts: bool | None


class _Changes(NamedTuple):
    """Changes in a count's logarithm between years; that numbered ``at`` is tested.

    ``chance`` is the standard error of each, and ``jumps`` what is left of each after the trend.
    """

    at: int
    changes: np.ndarray
    gaps: np.ndarray
    chance: np.ndarray
    jumps: np.ndarray


def counts(series: Mapping[int, CountryYear], cause: str) -> dict[int, Bounds]:
    """The single, whole years in which deaths from a cause are known, to within a twentieth."""
    return {
        year: one.counts[cause]
        for year, one in series.items()
        if one.years[0] == year and not one.partial and cause not in one.lacking
        if one.counts[f"{cause} spare"].low <= 0.05 * one.counts[cause].high
    }


def series_break(unit: CountryYear) -> Measure:
    """The breaks that start in this year, and whether its list of causes is new."""
    if unit.partial:
        raise Unanswered(PART_OF_YEAR)
    followed = {cause: counts(unit.series, cause) for cause in SERIES}
    if not any(_near(known, unit.year) for known in followed.values()):
        raise Unanswered(f"breaks are sought only in {FEWEST_YEARS} years or more, after the first")
    if unit.rounded:  # Rounding must neither make a break nor hide one.
        graded = unit.grades["series_break"].faults
        sizes = {one: _size(one, followed[one.cause], unit.year) for one in graded}
    else:
        sizes = dict(one for name in SERIES for one in _breaks(name, followed[name], unit.year))
    before = unit.series[max((y for y in unit.series if y < unit.year), default=unit.year)]
    if before.revision != unit.revision:
        change = f"the change from ICD-{before.revision} to ICD-{unit.revision}"
    elif before.lists != unit.lists:
        change = f"the change from list {listing(before.lists)} to {listing(unit.lists)}"
    else:
        change = ""
    sentence = " ".join(_sentence(one, size) for one, size in sizes.items()) + (
        f" This coincides with {change}."
        if change
        else " The ICD revision and list are unchanged: the cause may be real, or new practice."
    )
    largest = np.max([0, *(abs(size.ratio - 1) if size else np.nan for size in sizes.values())])
    figures = {"causes": [one.cause for one in sizes], "coincides_with": change or None}
    return Measure.between(
        Bounds.exact(float(largest)), sentence, figures=figures, faults=tuple(sizes)
    )


def _sentence(one: Break, size: Ratio | None) -> str:
    by = ""
    if size:
        ends = map(percent, sorted(abs(ratio - 1) for ratio in (size.lower, size.upper)))
        by = f" by {percent(abs(size.ratio - 1))} ({' to '.join(ends)})"
    then = {True: "", False: ", and then return", None: ", in the last year held"}[one.lasts]
    moved = "rise" if one.rises else "fall"
    return f"Deaths from {CAUSES[one.cause].title} {moved}{by} beyond their trend{then}."


def _near(known: Mapping[int, Bounds], year: int) -> list[int]:
    """The years that this one is set against; none unless they are enough and one is earlier."""
    years = [other for other in known if abs(other - year) <= REACH]
    return years if year in years[1:] and len(years) >= FEWEST_YEARS else []


def _changes(known: Mapping[int, Bounds], years: list[int], year: int) -> _Changes:
    deaths = np.array([known[other].middle for other in years]) + 0.5
    changes, gaps = np.diff(np.log(deaths)), np.diff(years)
    chance = np.sqrt(1 / deaths[1:] + 1 / deaths[:-1])
    jumps = changes - gaps * np.median(changes / gaps)
    return _Changes(years.index(year) - 1, changes, gaps, chance, jumps)


def _breaks(
    cause: str, known: Mapping[int, Bounds], year: int
) -> Iterator[tuple[Break, Ratio | None]]:
    """Test the change into a year against the changes between other years.

    Real series wander, so a line through the counts themselves would hide a break in its scatter.
    """
    if not (years := _near(known, year)):
        return
    series, least = _changes(known, years, year), math.log1p(SERIES[cause])
    at, jumps = series.at, series.jumps
    deaths = max(known[other].low for other in years[at : at + 2])
    if abs(jumps[at]) < max(least, 3 * series.chance[at]) or deaths < _FEWEST_DEATHS:
        return  # Most years end here, and need no model.
    undoes = np.abs(jumps + jumps[at]) < abs(jumps[at]) / 2
    if at and undoes[at - 1]:
        return  # The return from one odd year is no second break.
    lasts = None if at == len(jumps) - 1 else not undoes[at + 1]
    shift = _shift(series, lasts)
    if shift and shift.p < SIGNIFICANCE and abs(math.log(shift.ratio)) >= least:
        yield Break(cause, shift.ratio > 1, lasts), shift


def _size(one: Break, known: Mapping[int, Bounds], year: int) -> Ratio | None:
    """The size of a break in rounded counts, unless one at its ends is small or they blur it."""
    years = _near(known, year)
    series = _changes(known, years, year)
    if any(0 < known[other].high < SMALLEST_SHOWN for other in years[series.at : series.at + 2]):
        return None
    shift = _shift(series, one.lasts)
    return shift if shift and (shift.lower > 1 if one.rises else shift.upper < 1) else None


def _shift(series: _Changes, lasts: bool | None) -> Ratio | None:
    from statsmodels.regression.linear_model import WLS

    at, changes, gaps, chance, jumps = series
    # Another break nearby is not noise, and must not widen the interval.
    scatter = np.abs(jumps) / chance
    kept = scatter < _ANOTHER_BREAK * max(float(np.median(scatter)), 1)
    kept[at : at + 2] = [True, lasts is not False][: len(kept) - at]
    if kept.sum() < FEWEST_YEARS - 2:
        return None
    terms = np.column_stack([gaps[kept], np.flatnonzero(kept) == at])
    model = WLS(changes[kept], terms, weights=chance[kept] ** -2.0).fit()
    unscaled = math.sqrt(model.normalized_cov_params[-1, -1])
    return Ratio.of(model.params[-1], unscaled, model.scale, model.df_resid)

"""Checks of the deaths as a whole: their number, their causes, and their ages and sexes."""

from __future__ import annotations

import math
from functools import cache, reduce
from operator import and_
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mortaudit.audit.quality.facts import CountryYear
from mortaudit.audit.quality.measure import (
    NEEDS_FETCH,
    Measure,
    Unanswered,
    is_small,
    portion,
    share,
    span,
)
from mortaudit.codes import ages
from mortaudit.core.disclosure import SMALLEST_SHOWN
from mortaudit.core.result import TAILS
from mortaudit.core.words import number
from mortaudit.sources import reference
from mortaudit.sources.population import MAX_YEARS_PROJECTED

_Z = NormalDist().inv_cdf(TAILS[1])
_BANDS = ages.layout([5, 15, 25, 35, 45, 55, 65, 75])
_RISES_FROM = 35
"""From this age, mortality rises with each decade in every population."""
_FEWEST_DEATHS = 100


class UnFigures(NamedTuple):
    """The UN's figures for a country-year, which are those of ``year`` if it has none later."""

    population: float
    deaths: float
    year: int


@cache
def un_figures(iso3: str, year: int) -> UnFigures:
    """The UN's figures, carried a few years past its last."""
    known = _un_years(iso3)
    nearest = min(year, max(known, default=0))
    if nearest not in known or year > nearest + MAX_YEARS_PROJECTED:
        raise Unanswered("the UN has no estimate for this country and year")
    return UnFigures(*known[nearest], nearest)


@cache
def _un_years(iso3: str) -> dict[int, tuple[float, float]]:
    totals = reference.bundled("un_totals.parquet")
    rows = totals.filter(totals["iso3"] == iso3).select("year", "population", "deaths")
    return {year: (people, deaths) for year, people, deaths in rows.iter_rows() if deaths}


def completeness(unit: CountryYear) -> Measure:
    """Registered deaths over the UN's estimate."""
    unit.require_whole_country()
    least, most = unit.count("all")
    figures = [un_figures(unit.iso3, year) for year in range(unit.years[0], unit.year + 1)]
    expected = sum(one.deaths for one in figures)
    lower, upper = least / expected, most / expected
    dated = f" for {figures[-1].year}" * (figures[-1].year < unit.year)
    withheld = unit.protect and is_small(least)
    ratio = "under 10%" if withheld else span(share(lower), share(upper))
    sentence = (
        f"Registered deaths number {span(unit.say(least), unit.say(most))}, which is {ratio} of "
        f"the UN's estimate{dated} of {number(expected, 3)}."
    )
    details = {"deaths": least, "of": expected}
    return Measure.between(lower, upper, sentence, figures=details, withheld=withheld)


def ill_defined(unit: CountryYear) -> Measure:
    """The share of deaths in ICD's chapter of symptoms and unknown causes."""
    return _of_all(unit, "ill_defined", "are put down to a symptom or an unknown cause")


def ill_defined_wide(unit: CountryYear) -> Measure:
    """The share of deaths on the wide list, which adds such causes as heart failure and sepsis."""
    return _of_all(unit, "ill_defined_wide", "have a cause too vague to guide prevention")


def _of_all(unit: CountryYear, cause: str, predicate: str) -> Measure:
    total = unit.count("all")[0]
    if total < SMALLEST_SHOWN:
        raise Unanswered("there are too few deaths")
    return portion(*unit.count(cause), total, "deaths", predicate, unit.protect)


def usability(unit: CountryYear) -> Measure:
    """Completeness, up to 100%, times the share of deaths that have a well-defined cause."""
    registered, vague = completeness(unit), ill_defined_wide(unit)
    lower = min(registered.lower, 1) * (1 - vague.upper)
    upper = min(registered.upper, 1) * (1 - vague.lower)
    figure = "a share that is withheld" if vague.withheld else span(share(lower), share(upper))
    sentence = f"Deaths registered with a well-defined cause make up {figure} of the country's."
    return Measure.between(lower, upper, sentence, withheld=vague.withheld)


def by_age(unit: CountryYear, *sexes: str) -> tuple[int, np.ndarray, np.ndarray]:
    """A layout of broad bands, and the deaths and people in them with a row for each sex."""
    if unit.count("all")[0] < _FEWEST_DEATHS:
        raise Unanswered("there are too few deaths")
    sexes = sexes or tuple(sex for sex in unit.deaths if sex != "unknown")
    if not sexes or any(sex not in unit.people for sex in sexes):
        raise Unanswered("there is no population; give --country or --population")
    parts = [[held[sex] for sex in sexes] for held in (unit.deaths, unit.people)]
    layout = reduce(and_, (one.bands for part in parts for one in part), _BANDS)
    deaths, people = (ages.merge(np.array([one.cells for one in part]), layout) for part in parts)
    if not deaths.any() or len(ages.first_cells(layout)) < 4 or unit.data.ages != ages.FINEST:
        raise Unanswered("the deaths or the population lack ages")
    if not (people > 0).all():
        raise Unanswered("the population is zero at some ages")
    return layout, deaths, people


def age_pattern(unit: CountryYear) -> Measure:
    """The ratio of two ages' death rates that most clearly runs the wrong way."""
    if unit.data.summary:
        raise Unanswered(NEEDS_FETCH)
    layout, *by_sex = by_age(unit)
    deaths, people = (part.sum(axis=0) for part in by_sex)
    starts, labels = [ages.STARTS[cell] for cell in ages.first_cells(layout)], ages.labels(layout)
    pairs = [(band + 1, band) for band, age in enumerate(starts[:-1]) if age >= _RISES_FROM]
    pairs += [(0, 1)] if starts[:3] == [0, 5, 15] else []
    if not pairs:
        raise Unanswered("the deaths or the population lack ages")

    def compared(higher: int, lower: int) -> Measure:
        a, b = deaths[higher] + 0.5, deaths[lower] + 0.5
        ratio = (a / people[higher]) / (b / people[lower])
        withheld = unit.protect and is_small(deaths[higher], deaths[lower])
        size = "below" if withheld else f"{ratio:.2f} times"
        sentence = (
            f"The death rate at ages {labels[higher]} is {size} that at {labels[lower]}, though "
            "it should be the higher."
        )
        figures = {"ages": labels[higher], "against": labels[lower]}
        return Measure(*_interval(ratio, 1 / a + 1 / b), sentence, figures, withheld)

    return min((compared(*pair) for pair in pairs), key=lambda measure: measure.upper)


def sex_ratio(unit: CountryYear) -> Measure:
    """Mantel and Haenszel's ratio of men's death rate to women's, over bands of age."""
    if not {"male", "female"} <= set(unit.deaths):
        raise Unanswered("the data do not hold both sexes apart")
    _, (men, women), (males, females) = by_age(unit, "male", "female")
    people = males + females
    above, below = ((men * females / people).sum() + 0.5, (women * males / people).sum() + 0.5)
    variance = (males * females * (men + women) / people**2).sum() / (above * below)
    withheld = unit.protect and is_small(men.sum(), women.sum())
    size = "out of all proportion to" if withheld else f"{above / below:.2f} times"
    sentence = f"At the same ages, men's death rate is {size} women's."
    return Measure(*_interval(above / below, variance), sentence, withheld=withheld)


def _interval(ratio: float, log_variance: float) -> tuple[float, float, float]:
    factor = math.exp(_Z * math.sqrt(log_variance))
    return float(ratio), float(ratio / factor), float(ratio * factor)

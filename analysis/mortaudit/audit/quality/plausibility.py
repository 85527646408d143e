"""Checks of the deaths as a whole: their number, their causes, and their ages and sexes."""

import math
from dataclasses import replace
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mortaudit.audit.quality import adair_lopez
from mortaudit.audit.quality.facts import CountryYear, portion
from mortaudit.audit.quality.measure import NEEDS_FETCH, RULES, Measure, shares
from mortaudit.codes import ages
from mortaudit.core.check import Unanswered
from mortaudit.core.disclosure import SMALLEST_SHOWN, Bounds
from mortaudit.core.finding import SEVERITIES
from mortaudit.core.result import TAILS
from mortaudit.core.words import number
from mortaudit.counts import life_table
from mortaudit.sources import reference
from mortaudit.sources.population import MAX_YEARS_PROJECTED

_Z = NormalDist().inv_cdf(TAILS[1])
_HALF = Bounds.exact(0.5)
"""Added to a count, so that a ratio is finite where it is zero."""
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
    deaths = unit.count("all")
    figures = [un_figures(unit.iso3, year) for year in range(unit.years[0], unit.year + 1)]
    expected = sum(one.deaths for one in figures)
    ratio = deaths / Bounds.exact(expected)
    dated = f" for {figures[-1].year}" * (figures[-1].year < unit.year)
    sentence = (
        f"Registered deaths number {unit.written(deaths)}, which is {shares(ratio)} of the UN's "
        f"estimate{dated} of {number(expected, 3)}."
    )
    numbers = {"deaths": unit.stated(deaths), "of": expected}
    return Measure.between(ratio, sentence, figures=numbers, affected=deaths.gap(expected))


def completeness_modelled(unit: CountryYear) -> Measure:
    """Completeness from the registered death rate, the share of old people and child mortality."""
    if unit.under_five is None:
        whose = "--under-five" if not unit.scope.national else "an estimate"
        raise Unanswered(f"it needs {whose} for the mortality of children under five")
    unit.require_everyone()
    deaths = _all_deaths(unit, _FEWEST_DEATHS)
    unit["by age"]  # Which says why there is no population.
    layout, people = unit.people["by age"]
    if ages.layout([65]) & layout != ages.layout([65]):
        raise Unanswered("the deaths or the population lack ages")
    old = people[np.array(ages.first_cells(layout)) >= ages.STARTS.index(65)].sum() / people.sum()
    country, year = unit.scope.regions_of or unit.iso3, sum(unit.years) / 2
    share = Bounds(
        *(
            adair_lopez.predicted(1000 * n / people.sum(), old, unit.under_five, year, country)
            for n in (deaths.low, deaths.high)
        )
    )
    sentence = (
        f"For a population of these ages and this child mortality, the death rate suggests that "
        f"{shares(share)} of deaths are registered."
    )
    missing = deaths * Bounds(1 / share.high - 1, 1 / share.low - 1)
    return Measure.between(share, sentence, affected=missing)


def ill_defined(unit: CountryYear) -> Measure:
    """The share of deaths in ICD's chapter of symptoms and unknown causes."""
    return _of_all(unit, "ill_defined", "are put down to a symptom or an unknown cause")


def ill_defined_wide(unit: CountryYear) -> Measure:
    """The share of deaths on the wide list, which adds such causes as heart failure and sepsis."""
    return _of_all(unit, "ill_defined_wide", "have a cause too vague to guide prevention")


def _of_all(unit: CountryYear, cause: str, predicate: str) -> Measure:
    total = _all_deaths(unit, SMALLEST_SHOWN)
    return portion(unit, unit.count(cause), total, "deaths", predicate)


def _all_deaths(unit: CountryYear, fewest: int) -> Bounds:
    if (total := unit.count("all")).high < fewest:
        raise Unanswered("there are too few deaths")
    return total


def usability(unit: CountryYear) -> Measure:
    """Completeness, up to 100%, times the share of deaths that have a well-defined cause."""
    registered, vague = completeness(unit), ill_defined_wide(unit)
    usable = Bounds(
        min(registered.lower, 1) * (1 - vague.upper), min(registered.upper, 1) * (1 - vague.lower)
    )
    sentence = (
        f"Deaths registered with a well-defined cause make up {shares(usable)} of the country's."
    )
    return Measure.between(usable, sentence)


def age_pattern(unit: CountryYear) -> Measure:
    """The ratio of two ages' death rates that most clearly runs the wrong way."""
    if unit.scope.broad_ages:
        raise Unanswered(NEEDS_FETCH)
    _all_deaths(unit, _FEWEST_DEATHS)
    deaths, (layout, people) = unit["by age"] + _HALF, unit.people["by age"]
    starts, labels = [ages.STARTS[cell] for cell in ages.first_cells(layout)], ages.labels(layout)
    pairs = [(band + 1, band) for band, age in enumerate(starts[:-1]) if age >= _RISES_FROM]
    pairs += [(0, 1)] if starts[:3] == [0, 5, 15] else []
    if not pairs:
        raise Unanswered("the deaths or the population lack ages")
    check, rates = RULES["age_pattern"], deaths / Bounds.exact(people)

    def compared(higher: int, lower: int) -> Measure:
        ratio = rates[higher] / rates[lower]
        size = f"{check.show(ratio.low, ratio.high)} times" if ratio.high < 1 else "below"
        sentence = (
            f"The death rate at ages {labels[higher]} is {size} that at {labels[lower]}, though "
            "it should be the higher."
        )
        figures = {"ages": labels[higher], "against": labels[lower]}
        variance = 1 / deaths.low[higher] + 1 / deaths.low[lower]
        return Measure(*_interval(ratio, variance), sentence, figures)

    measures = {labels[pair[0]]: compared(*pair) for pair in pairs}
    if unit.rounded:  # Only the true counts can say which ages are at fault.
        faults = unit.grades["age_pattern"].faults
    else:
        faults = tuple(age for age, one in measures.items() if check.grade(one) in SEVERITIES)
    clearest = min((measures[age] for age in faults or measures), key=lambda one: one.upper)
    return replace(clearest, faults=faults)


def life_expectancy(unit: CountryYear) -> Measure:
    """Life expectancy at birth, which missing deaths raise beyond what any population has."""
    if unit.scope.broad_ages:
        raise Unanswered(NEEDS_FETCH)
    unit.require_everyone()
    total = _all_deaths(unit, _FEWEST_DEATHS)
    deaths, (layout, people) = unit["life table"], unit.people["life table"]
    aged = deaths.sum()
    if not life_table.is_fine(layout) or not deaths.low[-1] or 2 * aged.high < total.low:
        raise Unanswered("the deaths or the population lack ages")
    scaled = deaths * (total / aged)  # Which spreads the deaths of unknown age or sex.
    most, least = life_table.expectancy(np.array([scaled.low, scaled.high]), people, layout)[
        ..., 0
    ].T
    years, check = Bounds(least[0], most[0]), RULES["life_expectancy"]
    sentence = (
        f"These deaths give a life expectancy at birth of {check.show(years.low, years.high)} "
        "years, which is not plausible for a whole population."
    )
    value = years.middle if years.high - years.low < 1 else math.nan
    return Measure(float(value), float(least[1]), float(most[2]), sentence)


def sex_ratio(unit: CountryYear) -> Measure:
    """Mantel and Haenszel's ratio of men's death rate to women's, over bands of age."""
    if not {"male", "female"} <= unit.sexes:
        raise Unanswered("the data do not hold both sexes apart")
    _all_deaths(unit, _FEWEST_DEATHS)
    men, women = unit["male by age"], unit["female by age"]
    males, females = unit.people["male by age"].bands, unit.people["female by age"].bands
    people = males + females
    above = (men * Bounds.exact(females / people)).sum() + _HALF
    below = (women * Bounds.exact(males / people)).sum() + _HALF
    spread = ((men + women) * Bounds.exact(males * females / people**2)).sum()
    ratio, check = above / below, RULES["sex_ratio"]
    # Bounds that reach into the usual range would read as no fault.
    clear = check.grade(Measure.between(ratio, "")) in SEVERITIES
    size = f"{check.show(ratio.low, ratio.high)} times" if clear else "out of all proportion to"
    sentence = f"At the same ages, men's death rate is {size} women's."
    return Measure(*_interval(ratio, (spread / (above * below)).high), sentence)


def _interval(ratio: Bounds, log_variance: float) -> tuple[float, float, float]:
    factor = math.exp(_Z * math.sqrt(log_variance))
    value = ratio.middle if ratio.narrow else math.nan
    return float(value), float(ratio.low / factor), float(ratio.high * factor)

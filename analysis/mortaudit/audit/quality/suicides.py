"""An audited country's suicides by year and region, and its trends, as a page may show them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from mortaudit.audit.quality.report import Report
from mortaudit.causes.deaths import Deaths, deaths
from mortaudit.core.disclosure import SMALLEST_SHOWN, Bounds, rounded
from mortaudit.core.words import period
from mortaudit.core.years import Window
from mortaudit.counts import rates, trends
from mortaudit.sources.dataset import Dataset

SELF_HARM = "Self-harm"
TREND_YEARS = 10
REGION_YEARS = 3
MOST_REGIONS = 500
_PUBLIC = ["year", "years", "region", "population", "denominator"]
"""The columns of ``deaths`` that do not rest on a count."""

type _Count = Callable[..., pd.DataFrame]


@dataclass(frozen=True)
class Trend:
    """The recent trend in a cause's deaths.

    Attributes:
        change: The row that ``deaths --trend`` gives, if there can be one.
        recent_break: The year of a break that leaves too few years for it.
        small: Whether a small count rules it out.
    """

    cause: str
    change: pd.Series | None = None
    recent_break: int | None = None
    small: bool = False


@dataclass(frozen=True)
class Suicides:
    """Tables in the columns of ``deaths``. Those of a protected audit come from rounded counts.

    They then have no standardised rate, and bounds in place of each share.
    """

    years: pd.DataFrame
    trends: list[Trend]
    regions: pd.DataFrame | None


def gather(data: Dataset, report: Report, causes: pd.DataFrame) -> Suicides | None:
    """One country's tables, given its corrected ``causes``; None if its suicides are unknown."""
    count = partial(_count, partial(deaths, source=data, country=report.countries[0]), report)
    table = count("suicide", "year", report.years)
    table = table[table.deaths_min.notna()]
    if table.empty:
        return None
    table = table.assign(period=[period(*data.periods.get(y, (y, y))) for y in table.year])
    table = _with_correction(table, causes)
    first, last = report.years
    regions = data.slices.filter(iso3=report.countries[0])["region"]
    regional = report.own and 1 < regions.n_unique() <= MOST_REGIONS and "" not in regions
    return Suicides(
        years=table,
        trends=[_trend(count, report, cause) for cause in ("suicide", "all")],
        regions=_regions(count, (max(first, last - REGION_YEARS + 1), last)) if regional else None,
    )


def _count(
    tabulate: Callable[..., Deaths], report: Report, cause: str, by: str, years: Window
) -> pd.DataFrame:
    """The only way in which this module reads the data."""
    table = tabulate(cause, by, years=years).table
    return _rounded(table) if report.protected else table


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """The bounds of each count once it is rounded, and the crude rate that follows from them."""
    least, most = table.deaths_min.astype(float), table.deaths_max.astype(float)
    recorded = rounded(least.fillna(0))
    count = recorded + rounded((most - least).fillna(0))
    count = Bounds(
        np.where(least.isna(), np.nan, recorded.low), np.where(most.isna(), np.nan, count.high)
    )
    people = table.population.astype(float)
    per_person = rates.PER / people.where(people > 0)
    lower, upper = rates.poisson_interval(count.low, count.high)
    one_count = (count.high == recorded.high) & ((count.low == 0) | (count.low >= SMALLEST_SHOWN))
    return table.filter(_PUBLIC).assign(
        deaths=np.where(one_count, count.middle, np.nan),
        deaths_min=count.low,
        deaths_max=count.high,
        rate=np.where(one_count & count.narrow, count.middle, np.nan) * per_person,
        rate_lower=lower * per_person,
        rate_upper=upper * per_person,
    )


def _with_correction(table: pd.DataFrame, causes: pd.DataFrame) -> pd.DataFrame:
    suicides = causes[causes["cause"] == SELF_HARM][["year", "corrected", "lower", "upper"]]
    table = table.merge(suicides.astype({"year": int}), how="left")
    people = table.population.astype(float)
    per_person = rates.PER / people.where(people > 0)
    names = {"corrected": "corrected", "lower": "corrected_lower", "upper": "corrected_upper"}
    table = table.rename(columns=names).astype(dict.fromkeys(names.values(), float))
    return table.assign(
        **{
            name.replace("corrected", "corrected_rate"): table[name] * per_person
            for name in names.values()
        }
    )


def _trend(count: _Count, report: Report, cause: str) -> Trend:
    """The recent trend, from after the cause's last break."""
    year_of = {unit.where: unit.year for unit in report.units}
    broken = [
        year_of[finding.where]
        for finding in report.checks_failed.get("series_break", [])
        if cause in finding.figures["causes"]
    ]
    start, last = report.years
    first = max(start, last - TREND_YEARS + 1, *broken)
    whole = [unit.year for unit in report.units if unit.year >= first and not unit.partial]
    if len(whole) < trends.FEWEST_YEARS:
        return Trend(cause, recent_break=first if first in broken else None)
    table = count(cause, "year", (first, last))
    table = table[table.year.isin(whole)]
    # A trend without its lowest years would be biased, and so would one with a guess at them.
    if report.protected and table.deaths_max.between(1, SMALLEST_SHOWN - 1).any():
        return Trend(cause, small=True)
    if report.protected:  # A rate that the rounding leaves open still has its middle.
        table = table.assign(rate=rates.PER * table.deaths / table.population.astype(float))
    line = trends.fit(table.drop(columns="list", errors="ignore"), [], turns=0)
    change = line.segments.iloc[0]
    return Trend(cause, None if pd.isna(change.change) else change)


def _regions(count: _Count, years: Window) -> pd.DataFrame:
    table, total, vague = (count(c, "region", years) for c in ("suicide", "all", "ill_defined"))
    share = _bounds(vague) / _bounds(total)
    known = total.deaths_min.astype(float) > 0
    return table.assign(
        ill_defined_share=share.low.where(known & (share.low == share.high)),
        ill_defined_share_min=share.low.where(known & share.high.notna()),
        ill_defined_share_max=share.high.clip(upper=1).where(known & share.low.notna()),
    )


def _bounds(table: pd.DataFrame) -> Bounds:
    return Bounds(table.deaths_min.astype(float), table.deaths_max.astype(float))

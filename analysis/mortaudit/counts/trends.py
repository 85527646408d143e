"""Trends in a table of deaths by year: segments between turning points, and steps at revisions."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mortaudit.codes.lists import LISTS
from mortaudit.core import progress
from mortaudit.core.errors import InputError
from mortaudit.core.result import LEVEL
from mortaudit.core.words import periods
from mortaudit.counts import joinpoint
from mortaudit.counts.joinpoint import MOST_TURNS, Trend
from mortaudit.counts.ratios import Ratio

if TYPE_CHECKING:
    import pandas as pd

FEWEST_YEARS = 4
FEWEST_DEATHS = 20
FEWEST_A_YEAR = 10
"""With fewer in a typical year, the log of a rate is too rough to place a turn."""
MEASURES = {"asr": "age-standardised rate", "rate": "crude rate", "deaths": "count"}
MOST_LOST = 0.5
_CHANGE = ["change", "change_lower", "change_upper"]
_AVERAGE = ["average", "average_lower", "average_upper"]


class Trends(NamedTuple):
    """The ``segments``, the ``steps``, and the ``years`` with their ``fitted`` values."""

    segments: pd.DataFrame
    steps: pd.DataFrame
    years: pd.DataFrame


def fit(
    table: pd.DataFrame, keys: list[str], turns: int = MOST_TURNS, listed: bool = False
) -> Trends:
    """Fit each series, which has its own value of the keys. Changes are in percent a year.

    ``listed`` says that the data may have no row for a year with no deaths.
    """
    import pandas as pd

    if table.year.nunique() < FEWEST_YEARS:
        raise InputError(f"A trend needs {FEWEST_YEARS} years or more; ask for a longer window.")
    table = table.reset_index(drop=True)
    groups = table.groupby(keys, sort=False, dropna=False) if keys else [((), table)]
    segments: list[dict[str, Any]] = []
    steps, fitted, measures = [], np.full(len(table), np.nan), np.full(len(table), None)
    stepped = np.zeros(len(table), bool)
    for key, series in progress.bar(groups, label="Fitting trends"):
        named, exact = dict(zip(keys, key, strict=True)), series[series.deaths.notna()]
        if reason := _refusal(series, exact, listed):
            segments.append(named | {"years": periods(exact.year), "reason": reason})
            continue
        measure, used = _measured(exact)
        trend, reason = _fitted(used, measure, turns)
        fitted[used.index], measures[series.index] = trend.fitted, measure
        stepped[used.index] = used.year.isin(trend.steps)
        shared: dict[str, Any] = {
            "years": periods(used.year),
            "measure": MEASURES[measure],
            "reason": "; ".join(filter(None, [reason, *_left_out(series, used, measure)])) or None,
        }
        shared |= dict(zip(_AVERAGE, trend.average.percent, strict=True))
        for start, end, ratio in zip(trend.ends, trend.ends[1:], trend.segments, strict=False):
            change = dict(zip(_CHANGE, ratio.percent, strict=True))
            segments.append(named | shared | {"start": start, "end": end, **change})
        revised = _revised(used)
        steps += [[*key, year, revised[year], *r.percent] for year, r in trend.steps.items()]
    columns = [*keys, "start", "end", *_CHANGE, *_AVERAGE, "years", "measure", "reason"]
    return Trends(
        pd.DataFrame(segments, columns=columns).astype({"start": "Int64", "end": "Int64"}),
        pd.DataFrame(steps, columns=[*keys, "year", "revision", *_CHANGE]),
        table.assign(fitted=fitted, measure=measures, step=stepped),
    )


def _refusal(series: pd.DataFrame, exact: pd.DataFrame, listed: bool) -> str | None:
    if "areas" in exact and exact.areas.nunique() > 1:
        return "the areas that report differ between years; name the countries"
    if len(exact) < FEWEST_YEARS:
        return f"fewer than {FEWEST_YEARS} years have an exact count"
    if (exact.deaths > 0).sum() < FEWEST_YEARS or exact.deaths.sum() < FEWEST_DEATHS:
        return "too few deaths"
    # Without its lowest years, a trend would be biased.
    hidden = series[series.deaths.isna() & (series.deaths_max.astype(float) < 2 * FEWEST_A_YEAR)]
    if len(hidden):
        return f"small counts are not exact in {periods(hidden.year)}; choose other --years"
    steps = np.diff(series.year.dropna())
    if listed and exact.deaths.min() < FEWEST_A_YEAR and steps.max() > steps.min():
        return "a year with no row may have had no deaths; give counts, with a 0 for it"
    return None


def _left_out(series: pd.DataFrame, used: pd.DataFrame, measure: str) -> Iterator[str]:
    rest = series.drop(used.index).dropna(subset="year")
    for why, rows in rest.groupby(np.where(rest.deaths.isna(), "exact count", MEASURES[measure])):
        yield f"there is no {why} for {periods(rows.year)}"
    if measure == "deaths" and "rate" in used and used.rate.count():
        yield "most years have no rate, so this ignores any change of population"


def _revised(series: pd.DataFrame) -> dict[int, int]:
    """Each year in which all or part of the series changes revision, and its newest revision."""
    if "list" not in series:
        return {}
    held = [{LISTS[name].revision for name in names.split()} for names in series["list"]]
    years = zip(series.year.iloc[1:], held, held[1:], strict=False)
    return {int(year): max(now) for year, before, now in years if now != before}


def _measured(exact: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """The best measure that most of the years have, and those years."""
    for measure in (name for name in ("asr", "rate") if name in exact):
        known = exact[exact[measure].notna()]
        if len(known) >= max((1 - MOST_LOST) * len(exact), FEWEST_YEARS):
            return measure, known
    return "deaths", exact


def _fitted(series: pd.DataFrame, measure: str, turns: int) -> tuple[Trend, str]:
    years = series.year.to_numpy(int)
    deaths, values = (series[name].to_numpy(float) for name in ("deaths", measure))
    steps = [*_revised(series)]
    untested = len(steps) > max(len(years) // 3 - 1, 0)
    reasons = ["too few years to allow for a change of revision"] * untested
    steps *= not untested
    if not deaths.all() or np.median(deaths) < FEWEST_A_YEAR:
        few = (
            "too few deaths a year"
            if deaths.all()
            else "a year has no deaths, so it is not possible"
        )
        reasons += [f"{few} to look for turning points"] * bool(turns)
        return _poisson_line(years, deaths, values, steps), "; ".join(reasons)
    standardised = measure == "asr" and "asr_error" in series
    errors = series.asr_error.to_numpy(float) if standardised else values / np.sqrt(deaths)
    return joinpoint.fit(years, values, errors, turns, steps), "; ".join(reasons)


def _poisson_line(
    years: np.ndarray, deaths: np.ndarray, values: np.ndarray, steps: list[int]
) -> Trend:
    """One line by quasi-Poisson regression, which can take small counts and zeros."""
    from statsmodels.genmod.families import Poisson
    from statsmodels.genmod.generalized_linear_model import GLM

    # The population that would give each year's deaths its rate; for a zero, its neighbours'.
    some = deaths > 0
    exposure = np.interp(years, years[some], deaths[some] / values[some])
    terms = np.column_stack([np.ones(len(years)), years - years.mean(), years[:, None] >= steps])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A series that the line fits exactly is no fault.
        model = GLM(deaths, terms, Poisson(), exposure=exposure).fit()
    freedom = model.df_resid
    _, slope, *jumps = (
        Ratio.of(size, error, model.pearson_chi2 / freedom, freedom)
        for size, error in zip(model.params, model.bse, strict=True)
    )
    kept = {y: one for y, one in zip(steps, jumps, strict=True) if one.p < (1 - LEVEL) / len(steps)}
    if len(kept) < len(steps):
        return _poisson_line(years, deaths, values, [*kept])
    return Trend([years[0], years[-1]], [slope], slope, kept, np.exp(terms @ model.params))

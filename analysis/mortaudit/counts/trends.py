"""Trends in a table of deaths by year: segments between turning points, and steps at revisions."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mortaudit.core import progress
from mortaudit.core.errors import InputError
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
_MOST_LOST = 0.2
_CHANGE = ["change", "change_lower", "change_upper"]
_AVERAGE = ["average", "average_lower", "average_upper"]


class Trends(NamedTuple):
    """The ``segments``, the ``steps``, and the ``years`` with their ``fitted`` values."""

    segments: pd.DataFrame
    steps: pd.DataFrame
    years: pd.DataFrame


def fit(table: pd.DataFrame, keys: list[str], turns: int = MOST_TURNS) -> Trends:
    """Fit each series, which has its own value of the keys. Changes are in percent a year."""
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
        if reason := _refusal(exact):
            segments.append(named | {"years": periods(exact.year), "reason": reason})
            continue
        measure, used = _measured(exact)
        trend, reason = _fitted(used, measure, turns)
        fitted[used.index], measures[series.index] = trend.fitted, measure
        stepped[used.index] = used.year.isin(trend.steps)
        shared: dict[str, Any] = {
            "years": periods(used.year),
            "measure": MEASURES[measure],
            "reason": reason,
        }
        shared |= dict(zip(_AVERAGE, trend.average.percent, strict=True))
        for start, end, ratio in zip(trend.ends, trend.ends[1:], trend.segments, strict=False):
            change = dict(zip(_CHANGE, ratio.percent, strict=True))
            segments.append(named | shared | {"start": start, "end": end, **change})
        revisions = dict(zip(used.year, used.get("revision", ()), strict=False))
        steps += [[*key, year, revisions[year], *r.percent] for year, r in trend.steps.items()]
    columns = [*keys, "start", "end", *_CHANGE, *_AVERAGE, "years", "measure", "reason"]
    return Trends(
        pd.DataFrame(segments, columns=columns).astype({"start": "Int64", "end": "Int64"}),
        pd.DataFrame(steps, columns=[*keys, "year", "revision", *_CHANGE]),
        table.assign(fitted=fitted, measure=measures, step=stepped),
    )


def _refusal(exact: pd.DataFrame) -> str | None:
    if "areas" in exact and exact.areas.nunique() > 1:
        return "the areas that report differ between years; name the countries"
    if (exact.deaths > 0).sum() < FEWEST_YEARS or exact.deaths.sum() < FEWEST_DEATHS:
        return "too few deaths, or too few years with an exact count"
    return None


def _measured(exact: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """The best measure that nearly all the years have, and those years."""
    for measure in (name for name in ("asr", "rate") if name in exact):
        known = exact[exact[measure].notna()]
        if len(known) >= max((1 - _MOST_LOST) * len(exact), FEWEST_YEARS):
            return measure, known
    return "deaths", exact


def _fitted(series: pd.DataFrame, measure: str, turns: int) -> tuple[Trend, str | None]:
    years = series.year.to_numpy(int)
    deaths, values = (series[name].to_numpy(float) for name in ("deaths", measure))
    if not deaths.all() or np.median(deaths) < FEWEST_A_YEAR:
        line = _poisson_line(years, deaths, values)
        return line, "too few deaths a year to look for turning points" if turns else None
    standardised = measure == "asr" and "asr_error" in series
    errors = series.asr_error.to_numpy(float) if standardised else values / np.sqrt(deaths)
    revisions = series.get("revision", series.year * 0).astype(float).ffill().to_numpy()
    return joinpoint.fit(
        years, values, errors, turns, years[1:][np.diff(revisions) > 0].tolist()
    ), None


def _poisson_line(years: np.ndarray, deaths: np.ndarray, values: np.ndarray) -> Trend:
    """One line by quasi-Poisson regression, which can take small counts and zeros."""
    from statsmodels.genmod.families import Poisson
    from statsmodels.genmod.generalized_linear_model import GLM

    # The population that would give each year's deaths its rate; for a zero, its neighbours'.
    some = deaths > 0
    exposure = np.interp(years, years[some], deaths[some] / values[some])
    terms = np.column_stack([np.ones(len(years)), years - years.mean()])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A series that the line fits exactly is no fault.
        model = GLM(deaths, terms, Poisson(), exposure=exposure).fit()
    freedom = model.df_resid
    ratio = Ratio.of(model.params[-1], model.bse[-1], model.pearson_chi2 / freedom, freedom)
    return Trend([years[0], years[-1]], [ratio], ratio, {}, np.exp(terms @ model.params))

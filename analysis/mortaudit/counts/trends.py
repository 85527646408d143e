"""Trends in yearly counts, by quasi-Poisson regression."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mortaudit.core.errors import InputError
from mortaudit.core.result import TAILS
from mortaudit.core.words import periods

if TYPE_CHECKING:
    import pandas as pd

FEWEST_YEARS = 4
FEWEST_DEATHS = 20


class Ratio(NamedTuple):
    """A ratio, its interval, and the p-value of its being 1."""

    ratio: float
    lower: float
    upper: float
    p: float

    @staticmethod
    def of(log_ratio: float, poisson_error: float, dispersion: float, freedom: float) -> Ratio:
        """Years scatter more than chance makes them, so the error is scaled up, but never down."""
        from scipy.special import stdtr, stdtrit

        error = poisson_error * np.sqrt(max(dispersion, 1))
        with np.errstate(over="ignore"):
            ratio, lower, upper = np.exp(
                log_ratio + error * np.array([0, *stdtrit(freedom, TAILS)])
            )
        p = 2 * stdtr(freedom, -abs(log_ratio / error))
        return Ratio(float(ratio), float(lower), float(upper), float(p))


def fit(years: np.ndarray, deaths: np.ndarray, exposure: np.ndarray | None = None) -> Ratio:
    """The ratio of each year's rate to the last."""
    from statsmodels.genmod.families import Poisson
    from statsmodels.genmod.generalized_linear_model import GLM

    terms = np.column_stack([np.ones(len(years)), years - years.mean()])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A series that the line fits exactly is no fault.
        model = GLM(deaths, terms, Poisson(), exposure=exposure).fit()
    freedom = model.df_resid
    return Ratio.of(model.params[-1], model.bse[-1], model.pearson_chi2 / freedom, freedom)


def yearly_change(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """For each series in a table of ``deaths`` by year, the average change a year in percent.

    It is the change in the age-standardised rate if every year has one, else in the crude rate,
    else in the count.
    """
    import pandas as pd

    if table.year.nunique() < FEWEST_YEARS:
        raise InputError(f"A trend needs {FEWEST_YEARS} years or more; ask for a longer window.")
    groups = table.groupby(keys, sort=False, dropna=False) if keys else [((), table)]
    rows = [dict(zip(keys, key, strict=True)) | _change(series) for key, series in groups]
    figures = ["change", "change_lower", "change_upper"]
    return pd.DataFrame(rows, columns=[*keys, "years", "measure", *figures, "reason"])


def _change(series: pd.DataFrame) -> dict[str, object]:
    series = series[series.deaths.notna()]
    deaths, years = series.deaths.to_numpy(float), series.year.to_numpy(float)
    found: dict[str, object] = {"years": periods(series.year)}
    if "areas" in series and series.areas.nunique() > 1:
        return found | {"reason": "the areas that report differ between years; name the countries"}
    if (deaths > 0).sum() < FEWEST_YEARS or deaths.sum() < FEWEST_DEATHS:
        return found | {"reason": "too few deaths, or too few years with an exact count"}
    measure, exposure = "count", None
    if "asr" in series and (series.asr > 0).all():
        # The population that would give each year's deaths its standardised rate.
        measure, exposure = "age-standardised rate", deaths / series.asr.to_numpy(float)
    elif "population" in series and (series.population.fillna(0) > 0).all():
        measure, exposure = "crude rate", series.population.to_numpy(float)
    change, lower, upper = (100 * (ratio - 1) for ratio in fit(years, deaths, exposure)[:3])
    return found | {
        "measure": measure,
        "change": change,
        "change_lower": lower,
        "change_upper": upper,
    }

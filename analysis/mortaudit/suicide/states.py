"""The Member States, and the ways in which one can resemble another."""

from functools import cache

import numpy as np
import pandas as pd

from mortaudit.core.frames import to_pandas
from mortaudit.core.years import Window
from mortaudit.sources import reference

COVARIATES = {
    "agriculture": "Share of workers in agriculture",
    "urban": "Share of people in towns",
    "gdp": "GDP per person, US dollars",
    "firearms": "Civilian firearms per 100 people",
    "pesticide_use": "Pesticide use, kg per hectare of cropland",
}
GROUPINGS = ("region", "subregion", "income", "religion")
EFFECTS = (
    *(*COVARIATES, *GROUPINGS),
    *("near", "far", "alike", "alike_and_far", "country"),
)
SHARED = (*COVARIATES, "trend")
"""The terms that follow the states' own log-odds: each covariate's slope, and a decade's trend."""
MODELLED = [
    *(*COVARIATES, *GROUPINGS, "latitude", "longitude"),
    *("suicides", "female", "lower", "upper"),
]
"""The columns of `member_states` that bear on an estimate."""

_EARTH_RADIUS_KM = 6371
_NEAR_KM, _FAR_KM = 1000, 4000
_ALIKE = 3.0
"""The reach of resemblance in standardised covariates: about the distance of a typical pair."""


@cache
def covariate_history() -> pd.DataFrame:
    """By ``iso3`` and ``year``, the `COVARIATES`, each with the year that it is ``_from``.

    That year is missing where the figure is the median of the state's peers.
    """
    return to_pandas(reference.bundled("suicide/covariates.parquet")).set_index(["iso3", "year"])


@cache
def _states() -> pd.DataFrame:
    states = reference.member_states().set_index("iso3")
    for name in ("places", "intervals"):
        states = states.join(to_pandas(reference.bundled(f"suicide/{name}.csv")).set_index("iso3"))
    who = reference.estimated_suicides()
    estimated = who.pivot(index="iso3", columns="sex", values="suicides").astype(float)
    by_sex = estimated[["male", "female"]]
    usual = by_sex["female"].sum() / by_sex.sum(axis=None)
    states["suicides"] = estimated["all"]
    # Shares by sex need some of each sex, which the smallest states' rounded estimates lack.
    states["female"] = (by_sex["female"] / by_sex.sum(axis=1))[by_sex.min(axis=1) > 0]
    return states.fillna({"female": usual, **states[["lower", "upper"]].median()})


def member_states(window: Window | None = None) -> pd.DataFrame:
    """By ``iso3``: names, groupings, WHO's estimated ``suicides``, and a window's covariates.

    ``female`` is women's share of the suicides, and ``lower`` and ``upper`` are the ends of WHO's
    interval for 2019 as multiples of its estimate. By default the covariates are the latest.
    """
    return with_covariates(_states(), window or (_years()[-1],) * 2)


def covered_years() -> Window:
    """The first and last year that have covariates."""
    return int(_years()[0]), int(_years()[-1])


def with_covariates(states: pd.DataFrame, window: Window) -> pd.DataFrame:
    """The states with their mean covariates in the window.

    ``imputed`` names each that the window lacks, with the year or the ``peers`` that stand in.
    """
    years = np.arange(window[0], window[1] + 1).clip(*_years()[[0, -1]])
    rows = covariate_history().loc[pd.MultiIndex.from_product([states.index, years])]
    by_state = rows.groupby(level=0, sort=False)
    sources = by_state.max().filter(like="_from")
    lacking = sources.isna() | (sources < window[0]) | (by_state.min()[sources.columns] > window[1])
    marks = [
        ", ".join(
            f"{name.removesuffix('_from')} ({'peers' if pd.isna(year) else int(year)})"
            for name, year in zip(sources.columns[lacks], held[lacks], strict=True)
        )
        for held, lacks in zip(sources.to_numpy(float), lacking.to_numpy(bool), strict=True)
    ]
    return states.assign(**by_state[list(COVARIATES)].mean(), imputed=marks)


def standardised(rows: pd.DataFrame) -> pd.DataFrame:
    """The covariates as the model sees them: in the latest year, of mean 0 and deviation 1."""
    latest = _transformed(covariate_history().xs(_years()[-1], level="year"))
    return (_transformed(rows) - latest.mean()) / latest.std()


def paths(states: pd.Index, years: np.ndarray) -> np.ndarray:
    """Standardised covariates ``[state, year, covariate]``, constant beyond the years held."""
    wanted = pd.MultiIndex.from_product([states, years.clip(*_years()[[0, -1]])])
    values = standardised(covariate_history().reindex(wanted)).to_numpy()
    return values.reshape(len(states), len(years), -1)


def kernels(states: pd.DataFrame, apart: np.ndarray) -> np.ndarray:
    """``[effect, term, term]``: the covariance that each of `EFFECTS` has at size 1.

    The terms are the states and then `SHARED`. States have no covariance unless their names in
    ``apart`` are the same, and only those with an empty name have any with the slopes.
    """
    covariates = standardised(states).to_numpy()
    groups = [np.equal.outer(*[pd.factorize(states[name])[0]] * 2) for name in GROUPINGS]
    near, far = (_matern(globe(states) * _EARTH_RADIUS_KM / reach) for reach in (_NEAR_KM, _FAR_KM))
    alike = _matern(covariates / _ALIKE)
    of_states = np.stack([*groups, near, far, alike, alike * far, np.eye(len(states))])
    loadings = np.vstack([covariates, np.eye(len(SHARED), len(COVARIATES))])  # [term, covariate]
    slopes = [np.outer(values, values) for values in loadings.T]
    padded = np.pad(of_states, [(0, 0), *[(0, len(SHARED))] * 2])
    names = np.array([*apart, *[""] * len(SHARED)])
    return np.concatenate([slopes, padded]) * (names[:, None] == names)


def globe(states: pd.DataFrame) -> np.ndarray:
    """Each state's place ``[state, axis]`` on a sphere of radius 1."""
    north, east = np.radians(states[["latitude", "longitude"]].to_numpy().T)
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], 1)


def _years() -> np.ndarray:
    return covariate_history().index.levels[1].to_numpy()


def _transformed(rows: pd.DataFrame) -> pd.DataFrame:
    # The offsets keep a few near-zero values from dominating a logarithm.
    return pd.DataFrame(
        {
            "agriculture": np.log((rows["agriculture"] + 0.01) / (1 - rows["agriculture"])),
            "urban": rows["urban"],
            "gdp": np.log(rows["gdp"]),
            "firearms": np.log(rows["firearms"] + 0.2),
            "pesticide_use": np.log(rows["pesticide_use"] + 0.1),
        }
    )


def _matern(points: np.ndarray) -> np.ndarray:
    """The Matérn 3/2 correlation of points whose unit is its length scale."""
    distance = np.sqrt(3) * np.linalg.norm(points[:, None] - points, axis=-1)
    return (1 + distance) * np.exp(-distance)

"""The Member States, and the ways in which one can resemble another."""

from functools import cache

import numpy as np
import pandas as pd

from mortaudit.core.frames import to_pandas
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
def _states() -> pd.DataFrame:
    states = reference.member_states().set_index("iso3")
    for name in ("covariates", "intervals"):
        states = states.join(to_pandas(reference.bundled(f"suicide/{name}.csv")).set_index("iso3"))
    who = reference.estimated_suicides()
    estimated = who.pivot(index="iso3", columns="sex", values="suicides").astype(float)
    by_sex = estimated[["male", "female"]]
    usual = by_sex["female"].sum() / by_sex.sum(axis=None)
    states["suicides"] = estimated["all"]
    # Shares by sex need some of each sex, which the smallest states' rounded estimates lack.
    states["female"] = (by_sex["female"] / by_sex.sum(axis=1))[by_sex.min(axis=1) > 0]
    return states.fillna({"female": usual, **states[["lower", "upper"]].median()})


def member_states() -> pd.DataFrame:
    """By ``iso3``: names, groupings, covariates, and WHO's estimated ``suicides``.

    ``female`` is women's share of those, and ``lower`` and ``upper`` are the ends of WHO's
    interval for 2019 as multiples of its estimate.
    """
    return _states().copy()


def standardised(states: pd.DataFrame) -> pd.DataFrame:
    """The covariates as the model sees them, with mean 0 and standard deviation 1."""
    # The offsets keep a few near-zero values from dominating a logarithm.
    scaled = pd.DataFrame(
        {
            "agriculture": np.log((states["agriculture"] + 0.01) / (1 - states["agriculture"])),
            "urban": states["urban"],
            "gdp": np.log(states["gdp"]),
            "firearms": np.log(states["firearms"] + 0.2),
            "pesticide_use": np.log(states["pesticide_use"] + 0.1),
        }
    )
    return (scaled - scaled.mean()) / scaled.std()


def kernels(states: pd.DataFrame) -> np.ndarray:
    """``[effect, state, state]``: the covariance that each of `EFFECTS` has at size 1."""
    covariates = standardised(states).to_numpy()
    slopes = [np.outer(values, values) for values in covariates.T]
    groups = [np.equal.outer(*[pd.factorize(states[name])[0]] * 2) for name in GROUPINGS]
    north, east = np.radians(states[["latitude", "longitude"]].to_numpy().T)
    globe = np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], 1)
    near, far = (_matern(globe * _EARTH_RADIUS_KM / reach) for reach in (_NEAR_KM, _FAR_KM))
    alike = _matern(covariates / _ALIKE)
    return np.stack([*slopes, *groups, near, far, alike, alike * far, np.eye(len(states))])


def _matern(points: np.ndarray) -> np.ndarray:
    """The Matérn 3/2 correlation of points whose unit is its length scale."""
    distance = np.sqrt(3) * np.linalg.norm(points[:, None] - points, axis=-1)
    return (1 + distance) * np.exp(-distance)

"""Small worlds drawn from the priors, as the tables of deaths and studies that they would give.

This is written from the methods page, and imports nothing of the model, so that a slip in either
one shows in the calibration.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

YEARS = np.arange(2000, 2024)
WINDOW = (2021, 2023)
_REGISTERED = [(20, [2021, 2022, 2023]), (200, [2022]), (2000, [2004, 2010, 2016, 2021])]
"""Deaths a year, and the years, that the reporting states have in turn."""
_STUDY_SIZE = 150
_STUDIES = [
    ("police", "", [(2003, 2003), (2012, 2014)], ["pesticide", "hanging"]),
    ("mortuary series", "A town", [(2013, 2013)], ["pesticide+drugs+other_poisoning", "hanging"]),
    ("mortuary series", "A town", [(2018, 2019)], ["hanging"]),
]
"""Kind, place, years and groups, for the states that follow the reporting ones."""
_IS_POISONING = np.array([1, 0, 0, 1, 0, 0, 0])


class World(NamedTuple):
    """The truth, and what is seen of it.

    Attributes:
        shares: By state, each method's in the window.
        z: By effect, the standard normal that gives its size at the first split.
        counts: Registered deaths by ``iso3``, ``year`` and ``method``.
        studies: A table of studies, as a user would give it.
    """

    shares: pd.DataFrame
    z: pd.Series
    counts: pd.DataFrame
    studies: pd.DataFrame


def simulate(
    states: pd.DataFrame,
    history: pd.DataFrame,
    reporting: int,
    assumed: Mapping[str, Any],
    rng: np.random.Generator,
) -> World:
    """A world in which the first ``reporting`` states register deaths, every other one weakly.

    Args:
        states: Their groupings and positions.
        history: Every Member State's covariates, by ``iso3`` and ``year``.
        reporting: How many report.
        assumed: The priors, by name.
        rng: The source of chance.
    """
    paths = _covariates(history, states.index)
    splits = [_one_split(states, paths, assumed, rng) for _ in _IS_POISONING]
    logits = np.stack([logit for logit, _ in splits], axis=-1)  # [state, year, split]

    def mean(state: int, first: int, last: int) -> np.ndarray:
        return logits[state, first - YEARS[0] : last - YEARS[0] + 1].mean(axis=0)

    def error(size: float) -> np.ndarray:
        return rng.normal(0, size, len(_IS_POISONING))

    counts, studies = [], []
    for state, iso3 in enumerate(states.index[:reporting]):
        (size, years), weak = _REGISTERED[state % len(_REGISTERED)], state % 2 == 1
        lasting = error(weak * assumed["weak"])
        for year in years:
            deaths = _deaths(mean(state, year, year) + lasting, size, rng)
            counts += [(iso3, year, method, count, weak) for method, count in deaths.items()]
    bias = {name: error(kind["bias"]) for name, kind in assumed["sources"].items()}
    for state, (source, place, spans, groups) in enumerate(_STUDIES, reporting):
        kind = assumed["sources"][source]
        lasting = bias[source] + kind["lean"] * _IS_POISONING + error(kind["noise"])
        lasting += error(bool(place) * assumed["local"])
        for span in spans:
            deaths = _deaths(
                mean(state, *span) + lasting + error(assumed["report_noise"]), _STUDY_SIZE, rng
            )
            about = states.index[state], source, place, not place, *span, _STUDY_SIZE
            studies += [
                (*about, group, sum(map(deaths.__getitem__, group.split("+")))) for group in groups
            ]
    about_study = ["iso3", "source_type", "place", "national", "first_year", "last_year"]
    return World(
        pd.DataFrame([_shares(mean(state, *WINDOW)) for state in range(len(states))], states.index),
        splits[0][1],
        pd.DataFrame(counts, columns=["iso3", "year", "method", "deaths", "weak"]),
        pd.DataFrame(studies, columns=[*about_study, "of_suicides", "method", "deaths"]),
    )


def _one_split(
    states: pd.DataFrame, paths: np.ndarray, assumed: Mapping[str, Any], rng: np.random.Generator
) -> tuple[np.ndarray, pd.Series]:
    """Log-odds ``[state, year]``, and the ``z`` of the effects that are not slopes."""

    def size(z: Any) -> Any:
        return assumed["effect_scale"] * np.log(1 + np.exp(1.5 * z))

    def from_window(path: np.ndarray) -> np.ndarray:
        return path - path[:, WINDOW[0] <= YEARS].mean(axis=1, keepdims=True)

    apart, now = states.index.isin(assumed["apart"]), paths[:, WINDOW[0] <= YEARS].mean(axis=1)
    correlations = _correlations(states, now)
    z = pd.Series(rng.normal(size=len(correlations)), list(correlations))
    slope_sizes = size(rng.normal(size=now.shape[1]))
    logits = np.full((len(states), len(YEARS)), rng.normal(0, assumed["intercept"]))
    for members in (~apart, apart):  # Each side draws every effect for itself.
        slopes, level = rng.normal(0, slope_sizes), np.zeros(members.sum())
        for name, correlation in correlations.items():
            own = correlation[np.ix_(members, members)]
            level += size(z[name]) * rng.multivariate_normal(np.zeros(len(own)), own)
        logits[members] += (level + now[members] @ slopes)[:, None]
        if members is apart:
            logits[members] += rng.normal(0, assumed["apart_effect"])
        else:
            logits[members] += from_window(
                paths[members] @ slopes + rng.normal(0, assumed["trend"]) * YEARS / 10
            )

    time, power = YEARS - YEARS[0] + 1, assumed["persistence"]
    brownian = (time[:, None] ** power + time**power - abs(time[:, None] - time) ** power) / 2
    drift = assumed["drift"] * np.exp(rng.normal(0, 0.5))
    own_path = drift * rng.multivariate_normal(np.zeros(len(YEARS)), brownian, len(states))
    return logits + from_window(own_path + rng.normal(0, assumed["fluctuation"], logits.shape)), z


def _covariates(history: pd.DataFrame, states: pd.Index) -> np.ndarray:
    """``[state, year, covariate]``, on the scale of all Member States in the last year."""
    columns = [
        np.log(history["agriculture"] + 0.01) - np.log(1 - history["agriculture"]),
        history["urban"],
        np.log(history["gdp"]),
        np.log(history["firearms"] + 0.2),
        np.log(history["pesticide_use"] + 0.1),
    ]
    wide = [column.unstack("year") for column in columns]
    scaled = [
        (one.loc[states, YEARS] - one[YEARS[-1]].mean()) / one[YEARS[-1]].std() for one in wide
    ]
    return np.stack(scaled, axis=-1)


def _correlations(states: pd.DataFrame, covariates: np.ndarray) -> dict[str, np.ndarray]:
    def matern(distance: np.ndarray) -> np.ndarray:
        return (1 + 3**0.5 * distance) / np.exp(3**0.5 * distance)

    north, east = (
        np.radians(states["latitude"].to_numpy()),
        np.radians(states["longitude"].to_numpy()),
    )
    haversine = np.sin(np.subtract.outer(north, north) / 2) ** 2
    haversine += (
        np.outer(np.cos(north), np.cos(north)) * np.sin(np.subtract.outer(east, east) / 2) ** 2
    )
    chord_km = 2 * 6371 * np.sqrt(haversine)
    alike = matern(np.sqrt(((covariates[:, None] - covariates) ** 2).sum(axis=-1)) / 3)
    dummies = {
        name: pd.get_dummies(states[name]).to_numpy(float)
        for name in ("region", "subregion", "income", "religion")
    }
    return {name: member @ member.T for name, member in dummies.items()} | {
        "near": matern(chord_km / 1000),
        "far": matern(chord_km / 4000),
        "alike": alike,
        "alike_and_far": alike * matern(chord_km / 4000),
        "country": np.eye(len(states)),
    }


def _shares(logits: np.ndarray) -> dict[str, float]:
    pesticide, firearm, hanging, poisoning, drugs, jumping, drowning = 1 / (1 + np.exp(-logits))
    rest = (1 - pesticide) * (1 - firearm) * (1 - hanging)
    return {
        "pesticide": pesticide,
        "firearm": (1 - pesticide) * firearm,
        "hanging": (1 - pesticide) * (1 - firearm) * hanging,
        "drugs": rest * poisoning * drugs,
        "other_poisoning": rest * poisoning * (1 - drugs),
        "jumping": rest * (1 - poisoning) * jumping,
        "drowning": rest * (1 - poisoning) * (1 - jumping) * drowning,
        "other": rest * (1 - poisoning) * (1 - jumping) * (1 - drowning),
    }


def _deaths(logits: np.ndarray, size: int, rng: np.random.Generator) -> dict[str, int]:
    shares = _shares(logits)
    return dict(zip(shares, rng.multinomial(size, list(shares.values())).tolist(), strict=True))

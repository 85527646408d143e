"""From draws for each state to figures for states, regions, income groups and the world."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from mortaudit.core.result import TAILS
from mortaudit.sources.reference import WHO_REGIONS
from mortaudit.suicide.tree import METHODS

WORLD = "world"
MIXED = "mixed"
_WHO_INTERVAL_Z = NormalDist().inv_cdf(0.975)


def groups(states: pd.DataFrame) -> pd.DataFrame:
    """By area (the world, regions, income groups) and state: whether the one holds the other."""
    parts = [pd.get_dummies(states[name]).T for name in ("region", "income")]
    held = pd.concat([pd.DataFrame(True, [WORLD], states.index), *parts])
    return held[held @ states["suicides"].fillna(0) > 0].rename_axis("area")


def described(states: pd.DataFrame) -> pd.DataFrame:
    """By ``area``, groups first: its ``name`` and ``kind``."""
    names = {WORLD: "World", **WHO_REGIONS, **states["name"]}
    kinds = {WORLD: WORLD} | dict.fromkeys(states["region"], "region")
    kinds |= dict.fromkeys(states["income"], "income") | dict.fromkeys(states.index, "country")
    areas = [*groups(states).index, *states.index]
    columns = {"name": [names.get(a, a) for a in areas], "kind": [kinds[a] for a in areas]}
    return pd.DataFrame(columns, pd.Index(areas, name="area"))


def total_draws(
    states: pd.DataFrame, correlation: float, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Suicides ``[draw, state]``: WHO's estimate is the median, and its interval the 95% range."""
    shared, own = rng.standard_normal((count, 1)), rng.standard_normal((count, len(states)))
    z = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    end = np.where(z < 0, states["lower"], states["upper"])
    return states["suicides"].fillna(0).to_numpy() * end ** (abs(z) / _WHO_INTERVAL_Z)


def summarise(
    states: pd.DataFrame, shares: np.ndarray, totals: np.ndarray, estimated: np.ndarray
) -> pd.DataFrame:
    """Shares and deaths with their intervals, by ``area`` and ``method``.

    The central figures are posterior means of the shares times WHO's own totals, because only
    those add up: to 1 over methods, and over states to their groups.

    Args:
        states: The states.
        shares: ``[draw, state, method]``.
        totals: ``[draw, state]``.
        estimated: WHO's suicides for each state; NaN where it has none, which gives shares only.
    """
    members = groups(states).to_numpy(float)
    deaths = shares * totals[..., None]
    grouped = members @ deaths
    share_draws = np.concatenate([grouped / grouped.sum(axis=-1, keepdims=True), shares], axis=1)
    mean = shares.mean(axis=0)
    central = mean * estimated[:, None]
    central_grouped = members @ np.nan_to_num(central)
    central = np.concatenate([central_grouped, central])
    share = np.concatenate([central_grouped / central_grouped.sum(axis=1, keepdims=True), mean])
    lower, upper = _interval(share_draws)
    fewest, most = np.where(np.isnan(central), np.nan, _interval(np.hstack([grouped, deaths])))
    columns = {"share": share, "lower": lower, "upper": upper, "deaths": central}
    columns |= {"deaths_lower": fewest, "deaths_upper": most}
    index = pd.MultiIndex.from_product([described(states).index, METHODS], names=["area", "method"])
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)


def basis_of_areas(states: pd.DataFrame, basis: pd.DataFrame) -> pd.DataFrame:
    """By area and method, each state's basis, and each group's if its states all have the same."""
    members = {area: basis[held] for area, held in groups(states).iterrows()}
    shared = {
        area: rows.iloc[0].where((rows == rows.iloc[0]).all(), MIXED)
        for area, rows in members.items()
    }
    return pd.concat([pd.DataFrame(shared).T, basis])


def _interval(draws: np.ndarray) -> np.ndarray:
    # Sorting along a contiguous axis first is several times quicker than a strided partition.
    ordered = np.sort(np.ascontiguousarray(np.moveaxis(draws, 0, -1), np.float32))
    return np.stack([ordered[..., round(tail * (len(draws) - 1))] for tail in TAILS], dtype=float)

"""How a record's years differ from the window: in covariates, by the trend, and by drift."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mortaudit.core.years import Window
from mortaudit.suicide.assumptions import Assumptions
from mortaudit.suicide.records import Record
from mortaudit.suicide.states import paths

_DECADE = 10


def design(
    records: Sequence[Record], apart: pd.Series, window: Window, until: int | None = None
) -> np.ndarray:
    """``[record, term]``: each measures its state in the window, plus the change to its years.

    Args:
        records: Any records.
        apart: By state, the name of its group if that is kept apart, and so follows no trend.
        window: The years estimated.
        until: A year after which nothing changes.
    """
    years, weights = _contrasts(records, window)
    years = np.minimum(years, until or years)
    codes, states = pd.factorize(pd.Index([record.iso3 for record in records]))
    at = apart.index.get_indexer(states)[codes]
    shared = np.column_stack(
        [np.vecmat(weights, paths(states, years)[codes]), weights @ years / _DECADE]
    )
    return np.hstack([np.eye(len(apart))[at], shared * (apart.to_numpy() == "")[at, None]])


def covariances(
    records: Sequence[Record], window: Window, assumed: Assumptions
) -> tuple[np.ndarray, np.ndarray]:
    """``[record, record]``: that of the years' fluctuation, and that of a drift of size 1.

    The drift is a fractional Brownian motion, so a change tends to go on in its direction.
    """
    years, weights = _contrasts(records, window)
    states = np.array([record.iso3 for record in records])
    same = states[:, None] == states
    variogram = abs(years[:, None] - years) ** assumed.persistence
    fluctuation = assumed.fluctuation**2 * weights @ weights.T
    return same * fluctuation, same * (weights @ variogram @ weights.T) / -2


def _contrasts(records: Sequence[Record], window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Some years, and weights ``[record, year]`` that give a record's mean less the window's."""
    first = min(window[0], *(record.years[0] for record in records))
    years = np.arange(first, max(window[1], *(record.years[-1] for record in records)) + 1)
    inside = (window[0] <= years) & (years <= window[1])
    weights = np.tile(inside / -inside.sum(), (len(records), 1))
    for row, record in zip(weights, records, strict=True):
        row[np.subtract(record.years, first)] += 1 / len(record.years)
    return years, weights

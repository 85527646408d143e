"""Death rates per 100,000, crude and age-standardised, with intervals."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from mortaudit.codes import ages
from mortaudit.core.result import TAILS
from mortaudit.counts.standards import MIN_BANDS, Standard

PER = 100_000
FEW_DEATHS = 20
"""A rate on fewer deaths is flagged, as the NCHS does."""
MAX_UNKNOWN_AGE = 0.2
"""Deaths of unknown age are spread over the known ages, unless they are over this share."""


def poisson_interval(least: np.ndarray, most: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Garwood's exact interval for the mean of a count that lies between two bounds."""
    return np.where(least == 0, 0, _gamma(least, TAILS[0])), _gamma(most + 1, TAILS[1])


def standardised(
    deaths: np.ndarray,
    spare: np.ndarray,
    population: np.ndarray,
    bands: np.ndarray,
    standard: Standard,
    of_deaths: bool = True,
    totals: np.ndarray | None = None,
) -> np.ndarray:
    """Rates standardised directly to a standard population, with Fay and Feuer's interval.

    Args:
        deaths: A row of age cells for each rate.
        spare: The most that each cell may lack.
        population: The matching cells of person-years.
        bands: The layout that each row's deaths and population share.
        standard: The population whose ages weight the rates.
        of_deaths: Whether the cells are deaths, which cannot far outnumber people.
        totals: The least and the most ``[row, 2]`` that each row's cells can add up to.

    Returns:
        The rate, which is NaN unless every cell is exact; its limits; and its standard error.
    """
    bands = bands & standard.layout
    results = np.full((4, len(bands)), np.nan)
    for layout in np.unique(bands):
        if len(ages.first_cells(layout)) < MIN_BANDS:
            continue
        rows = bands == layout
        people = ages.merge(population[rows], layout)
        with np.errstate(divide="ignore", invalid="ignore"):
            weights = (
                PER * ages.merge(standard.weights, layout) / np.where(people > 0, people, np.nan)
            )
            if of_deaths:
                weights[ages.merge(deaths[rows], layout) > 2 * people + FEW_DEATHS] = np.nan
            rate, variance = _weighted(deaths[rows], weights, layout)
            least, most = (0, np.inf) if totals is None else totals[rows].T
            placed = partial(_placed, deaths[rows], spare[rows], layout)
            floor, floor_variance = _weighted(placed(weights, least), weights, layout)
            top, top_variance = _weighted(placed(-weights, most), weights, layout)
            largest = weights.max(axis=1)
            results[:, rows] = (
                np.where(spare[rows].any(axis=1), np.nan, rate),
                np.where(floor == 0, 0, _matched_gamma(floor, floor_variance, TAILS[0])),
                _matched_gamma(top + largest, top_variance + largest**2, TAILS[1]),
                np.sqrt(variance),
            )
    return results


def _placed(
    known: np.ndarray, spare: np.ndarray, layout: int, ranks: np.ndarray, total: ArrayLike
) -> np.ndarray:
    """The cells, with what they lack of a total put first in the bands of least rank.

    Deaths of unknown age are spread over the rest, so they rank as the average known death does.
    """
    if not spare.any():
        return known
    band = np.searchsorted(ages.first_cells(layout), np.arange(ages.UNKNOWN), "right") - 1
    counts = ages.merge(known, layout) + 1e-9
    order = np.column_stack([ranks[:, band], np.average(ranks, 1, counts)]).argsort(axis=1)
    room, placed = np.take_along_axis(spare, order, 1), np.zeros(spare.shape)
    left = (total - known.sum(axis=1))[:, None] - (room.cumsum(axis=1) - room)
    np.put_along_axis(placed, order, np.clip(left, 0, room), 1)
    return known + placed


def _weighted(cells: np.ndarray, weights: np.ndarray, layout: int) -> tuple[np.ndarray, np.ndarray]:
    unknown_share = cells[:, ages.UNKNOWN] / np.maximum(cells.sum(axis=1), 1)
    spread = np.where(unknown_share <= MAX_UNKNOWN_AGE, 1 / (1 - unknown_share), np.nan)
    counts = ages.merge(cells, layout) * spread[:, None]
    return (weights * counts).sum(axis=1), (weights**2 * counts).sum(axis=1)


def _matched_gamma(mean: np.ndarray, variance: np.ndarray, tail: float) -> np.ndarray:
    return np.asarray(_gamma(mean**2 / variance, tail) * variance / mean)


def _gamma(shape: np.ndarray, tail: float) -> np.ndarray:
    from scipy.special import gammaincinv

    return np.asarray(gammaincinv(shape, tail))

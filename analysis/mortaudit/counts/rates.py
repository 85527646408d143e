"""Death rates per 100,000, crude and age-standardised, with intervals."""

import numpy as np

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
) -> np.ndarray:
    """Rates standardised directly to a standard population, with Fay and Feuer's interval.

    Args:
        deaths: A row of age cells for each rate.
        spare: The most that each cell may lack.
        population: The matching cells of person-years.
        bands: The layout that each row's deaths and population share.
        standard: The population whose ages weight the rates.
        of_deaths: Whether the cells are deaths, which cannot far outnumber people.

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
            top, top_variance = _weighted(deaths[rows] + spare[rows], weights, layout)
            largest = weights.max(axis=1)
            results[:, rows] = (
                np.where(spare[rows].any(axis=1), np.nan, rate),
                np.where(rate == 0, 0, _matched_gamma(rate, variance, TAILS[0])),
                _matched_gamma(top + largest, top_variance + largest**2, TAILS[1]),
                np.sqrt(variance),
            )
    return results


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

"""Intervals at the package's one level, from counts and from draws."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mortaudit.core.result import TAILS


class Interval(NamedTuple):
    """An estimate and its 95% interval."""

    estimate: float
    lower: float
    upper: float


def from_draws(draws: np.ndarray) -> Interval:
    """The median and the equal-tailed interval."""
    return Interval(*map(float, np.quantile(draws, [0.5, *TAILS])))


def exact_limits(events: ArrayLike, total: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's limits for proportions. Counts may be effective, so not whole."""
    from scipy.special import betaincinv

    hits = np.asarray(events, float)
    misses = np.asarray(total, float) - hits
    lower = np.where(hits > 0, betaincinv(hits, misses + 1, TAILS[0]), 0.0)
    return lower, np.where(misses > 0, betaincinv(hits + 1, misses, TAILS[1]), 1.0)


def weighted_proportion(events: np.ndarray, total: np.ndarray, weights: np.ndarray) -> Interval:
    """A weighted sum of proportions, with exact limits on its effective sample.

    This is Korn and Graubard's interval. For one proportion it is Clopper and Pearson's.
    """
    scale = weights.sum()
    shares, rates = weights / scale, events / total
    mean = shares @ rates
    variance = shares**2 @ (rates * (1 - rates) / total)
    effective = mean * (1 - mean) / variance if variance else 1 / (shares**2 @ (1 / total))
    lower, upper = exact_limits(mean * effective, effective)
    return Interval(float(scale * mean), float(scale * lower), float(scale * upper))


def count_upper_limit(count: ArrayLike) -> np.ndarray:
    """The exact upper limit of a Poisson mean."""
    from scipy.special import gammaincinv

    return np.asarray(gammaincinv(np.asarray(count, float) + 1, TAILS[1]))

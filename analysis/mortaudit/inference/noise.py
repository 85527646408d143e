"""Monte Carlo noise: how far a figure could move if only the seed changed."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

BATCHES = 10
FALSE_ALARM = 0.001
"""The chance that noise alone passes for a shift. It is small, since a table has many shifts."""


def batches(draws: np.ndarray) -> list[np.ndarray]:
    """Runs of consecutive draws, each long enough to be nearly independent of the others."""
    return np.array_split(draws, BATCHES)


def noise_of(by_batch: ArrayLike) -> np.ndarray:
    """The margin of a figure's Monte Carlo error, from its value in each batch along axis 0."""
    values = np.asarray(by_batch, float)
    standard_error = values.std(axis=0, ddof=1) / np.sqrt(len(values))
    return np.asarray(stdtrit(len(values) - 1, 1 - FALSE_ALARM / 2) * standard_error)


def beyond_noise(shift: ArrayLike, noise: ArrayLike) -> np.ndarray:
    """Each shift, or NaN where noise alone could have given it."""
    return np.where(np.abs(shift) >= np.asarray(noise), shift, np.nan)

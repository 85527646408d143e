"""What an imperfect reviewer's verdicts say about the truth."""

import numpy as np
from numpy.typing import ArrayLike

from mortaudit.core.errors import InputError


def true_prevalence(
    apparent: ArrayLike, sensitivity: ArrayLike, specificity: ArrayLike
) -> np.ndarray:
    """Rogan and Gladen's correction, held between 0 and 1. Any argument may be an array of draws.

    Args:
        apparent: The share of cases that the reviewer flags.
        sensitivity: The share of true cases that are flagged.
        specificity: The share of other cases that are not.
    """
    flagged, found, cleared = _shares(apparent, sensitivity, specificity)
    if (found + cleared <= 1).any():
        raise InputError(
            "Sensitivity and specificity must sum to more than 1, or the verdicts tell nothing."
        )
    return np.asarray(np.clip((flagged - (1 - cleared)) / (found - (1 - cleared)), 0, 1))


def predictive_value(
    prevalence: ArrayLike, sensitivity: ArrayLike, specificity: ArrayLike
) -> np.ndarray:
    """The share of flagged cases that are true, at a given prevalence; NaN if none is flagged."""
    present, found, cleared = _shares(prevalence, sensitivity, specificity)
    true = present * found
    with np.errstate(invalid="ignore"):
        return np.asarray(true / (true + (1 - present) * (1 - cleared)))


def _shares(*values: ArrayLike) -> list[np.ndarray]:
    arrays = [np.asarray(value, float) for value in values]
    if not all(((array >= 0) & (array <= 1)).all() for array in arrays):
        raise InputError("Prevalence, sensitivity and specificity are shares from 0 to 1.")
    return arrays

"""A ratio of rates, with an interval that allows for overdispersion."""

from typing import NamedTuple

import numpy as np

from mortaudit.core.result import TAILS


class Ratio(NamedTuple):
    """A ratio, its interval, and the p-value of its being 1."""

    ratio: float
    lower: float
    upper: float
    p: float

    @staticmethod
    def of(log_ratio: float, poisson_error: float, dispersion: float, freedom: float) -> Ratio:
        """Years scatter more than chance makes them, so the error is scaled up, but never down."""
        from scipy.special import stdtr, stdtrit

        error = poisson_error * np.sqrt(max(dispersion, 1))
        with np.errstate(over="ignore"):
            ratio, lower, upper = np.exp([log_ratio, *log_ratio + error * stdtrit(freedom, TAILS)])
        p = 2 * stdtr(freedom, -abs(log_ratio / error))
        return Ratio(float(ratio), float(lower), float(upper), float(p))

    @property
    def percent(self) -> list[float]:
        """The change and its interval, in percent."""
        return [100 * (ratio - 1) for ratio in self[:3]]

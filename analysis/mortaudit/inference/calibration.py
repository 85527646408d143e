"""Simulation-based calibration: does a model recover truths drawn from its own prior?

If it does, the rank of each truth among the posterior's draws is uniform (Talts et al. 2018).
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mortaudit.core import progress
from mortaudit.core.result import SEED
from mortaudit.inference.sampling import FitRefusedError

FALSE_ALARM = 0.01
"""The chance that a sound model fails, over all its quantities and both tests."""
MAX_REFUSED_SHARE = 0.05
"""Refused fits are not a random sample, so more than a few would bias the ranks."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """The outcome of a calibration.

    Attributes:
        ranks: For each run and quantity, the share of draws below the truth.
        refused: Runs left out because their fit was refused.
    """

    ranks: pd.DataFrame
    refused: int

    @property
    def table(self) -> pd.DataFrame:
        """By ``quantity``: ``runs``, ``refused``, ``coverage_50``, ``coverage_90``, ``p_value``.

        The p-value joins two Kolmogorov-Smirnov tests: of the ranks, which finds bias, and of
        their distance from the middle, which finds intervals that are too wide or too narrow.
        """
        from scipy.stats import kstest

        off_centre = (2 * self.ranks - 1).abs()
        p_values = [kstest(values, "uniform", axis=0).pvalue for values in (self.ranks, off_centre)]
        return pd.DataFrame(
            {
                "quantity": self.ranks.columns,
                "runs": len(self.ranks),
                "refused": self.refused,
                "coverage_50": (off_centre <= 0.5).mean().to_numpy(),
                "coverage_90": (off_centre <= 0.9).mean().to_numpy(),
                "p_value": np.minimum(1, 2 * np.min(p_values, axis=0)),
            }
        )

    @property
    def passed(self) -> bool:
        """Whether few fits were refused and every quantity's ranks look uniform."""
        if self.refused > MAX_REFUSED_SHARE * (self.refused + len(self.ranks)):
            return False
        return bool(self.table["p_value"].min() >= FALSE_ALARM / self.ranks.shape[1])


def calibrate[Data](
    simulate: Callable[[np.random.Generator], tuple[Mapping[str, ArrayLike], Data]],
    fit: Callable[[Data, int], Mapping[str, np.ndarray]],
    *,
    runs: int,
    seed: int = 2014,
) -> Calibration:
    """Fit many simulated data sets and rank each truth among its posterior's draws.

    Args:
        simulate: Draws the truths from the prior, then data given them, and returns both. Write
            it apart from the model, so that a slip in either one shows. A truth may be an array.
        fit: Takes that data and a seed, and returns draws along axis 0 under the truths' names:
            usually ``sampler.fit(data, settings=replace(settings, seed=seed), cache=False).draws``.
        runs: How many data sets.
        seed: The seed of the simulated data. The fits' seeds also follow the default seed.
    """
    rows, refused = [], 0
    for rng in progress.bar(np.random.default_rng(seed).spawn(runs), label="Calibrating"):
        truths, data = simulate(rng)
        try:
            draws = fit(data, int(rng.integers(2**31)) + SEED)
        except FitRefusedError:
            refused += 1
            continue
        row = {}
        for name, truth in truths.items():
            for place, rank in np.ndenumerate(rank_of(truth, draws[name], rng)):
                row[f"{name}{list(place)}" if place else name] = rank
        rows.append(row)
    return Calibration(pd.DataFrame(rows), refused)


def rank_of(truth: ArrayLike, draws: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The share of ``draws`` (axis 0) below ``truth``, with ties split at random."""
    below, tied = (draws < truth).sum(axis=0), (draws == truth).sum(axis=0)
    return np.asarray((below + rng.random(np.shape(below)) * (tied + 1)) / (len(draws) + 1))

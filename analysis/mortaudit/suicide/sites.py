"""Counts as Gaussian evidence on log-odds, so that every effect can be integrated out.

Large counts are Gaussian already. Small counts, zeros, and studies that give only sums of methods
are not, and expectation propagation (Minka 2001) finds the Gaussian "site" that moves the
posterior's mean and variance as each of them does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from mortaudit.suicide import tree
from mortaudit.suicide.records import Record, Tally

_SWEEPS = 10
_DAMPING = 0.7
_GRID = np.linspace(-6, 6, 49)
_LEAST_PRECISION = 0.02
"""As a share of the cavity's. A site that would widen the posterior only shifts it."""
_LARGEST_TALLY = 300
"""Importance sampling needs a likelihood with some width; a source's noise is wider still."""


@dataclass(frozen=True, eq=False)
class Sites:
    """Gaussian evidence ``[split, record]``. A precision of zero is no evidence."""

    value: np.ndarray
    precision: np.ndarray


def level_sites(records: Sequence[Record], covariance: np.ndarray) -> Sites:
    """Each record's evidence on its country's log-odds for both sexes, less its lean.

    Args:
        records: The evidence.
        covariance: A prior covariance of the log-odds that the records measure. It only sets
            where each likelihood is approximated.
    """
    first, second = np.stack([record.sides[0] for record in records]).T
    lean = np.stack([record.lean for record in records]).T
    counted = first + second > 0
    precision = counted / (1 / (first + 0.5) + 1 / (second + 0.5))
    pull = precision * (np.log((first + 0.5) / (second + 0.5)) - lean)
    partial = {row: _Proposal(r.tally) for row, r in enumerate(records) if r.tally.entangled.any()}

    for sweep in range(_SWEEPS):
        centre, variance = _cavities(covariance, precision, pull)
        guess = 1 / (1 / variance + precision)
        near = guess * (centre / variance + pull) + lean
        mean, spread = _binomial_moments(first, second, centre + lean, variance, near, guess)
        informed = counted.copy()
        # Tempering lets each proposal follow its likelihood as that narrows.
        size = _LARGEST_TALLY * min(1, 3.0 ** (sweep - _SWEEPS // 2 + 1))
        for row, proposal in partial.items():
            at = proposal.splits, row
            mean[at], spread[at] = proposal.moments(centre[at] + lean[at], variance[at], size)
            informed[at] = True
        wanted = informed * np.maximum(1 / spread - 1 / variance, _LEAST_PRECISION / variance)
        wanted_pull = informed * ((mean - lean) * (wanted + 1 / variance) - centre / variance)
        precision += _DAMPING * (wanted - precision)
        pull += _DAMPING * (wanted_pull - pull)
    return Sites(pull / np.where(precision > 0, precision, 1), precision)


def contrast_sites(records: Sequence[Record]) -> Sites:
    """Each record's log odds ratios of women against men."""
    cells = np.stack([record.sides[1:] for record in records]).transpose(1, 3, 2, 0)
    by_sex = cells.sum(axis=1, keepdims=True)
    informed = (by_sex > 0).all(axis=(0, 1)) & (cells.sum(axis=0) > 0).all(axis=0)
    # Adding a half to each cell would favour the rarer sex (Sweeting et al. 2004).
    cells = np.where(informed, cells + by_sex / np.maximum(by_sex.sum(axis=0), 1e-9), 1.0)
    male, female = np.log(cells[:, 0] / cells[:, 1])
    return Sites(female - male, informed / (1 / cells).sum(axis=(0, 1)))


def _cavities(
    covariance: np.ndarray, precision: np.ndarray, pull: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of what each record measures, given all the other records."""
    floored = np.maximum(precision, 1e-7)
    inverse = np.linalg.inv(covariance + np.eye(len(covariance)) / floored[:, None])
    value, diagonal = pull / floored, np.einsum("sii->si", inverse)
    return value - np.matvec(inverse, value) / diagonal, 1 / diagonal - 1 / floored


def _binomial_moments(
    first: np.ndarray,
    second: np.ndarray,
    centre: np.ndarray,
    variance: np.ndarray,
    near: np.ndarray,
    guess: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of a normal times a binomial, on a grid about the last answer."""
    logit = near + np.sqrt(guess) * _GRID[:, None, None]
    log_density = first * logit - (first + second) * np.logaddexp(0, logit)
    log_density -= (logit - centre) ** 2 / (2 * variance)
    weight = np.exp(log_density - log_density.max(axis=0))
    mean = np.average(logit, axis=0, weights=weight)
    spread = np.average((logit - mean) ** 2, axis=0, weights=weight)
    return mean, np.maximum(spread, guess / 16)


class _Proposal:
    """Adaptive importance sampling of the splits that one tally entangles."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.splits = np.flatnonzero(tally.entangled)
        self.last: tuple[np.ndarray, np.ndarray] | None = None

    def moments(
        self, centre: np.ndarray, variance: np.ndarray, size: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Means and variances under the cavity times the likelihood of at most ``size`` deaths."""
        mean, covariance = self.last or (centre, np.diag(variance))
        normal = _normal_points()[:, : len(self.splits)]
        points = mean + normal @ np.linalg.cholesky(1.5 * covariance + 0.02 * np.diag(variance)).T
        # The other splits factor out of the likelihood, so any value will do for them.
        logits = np.zeros((len(points), tree.SPLITS))
        logits[:, self.splits] = points
        deaths = self.tally.deaths * min(1, size / self.tally.deaths.sum())
        log_weight = np.log(tree.shares_of(logits) @ self.tally.groups.T) @ deaths
        log_weight += (normal**2 - (points - centre) ** 2 / variance).sum(axis=1) / 2
        weight = np.exp(log_weight - log_weight.max())
        weight /= weight.sum()
        mean = weight @ points
        covariance = (weight * (points - mean).T) @ (points - mean)
        self.last = mean, covariance
        return mean, np.maximum(np.diag(covariance), 1 / size)


@cache
def _normal_points() -> np.ndarray:
    from scipy.stats import qmc

    return qmc.MultivariateNormalQMC(np.zeros(tree.SPLITS), rng=0).random(2048)

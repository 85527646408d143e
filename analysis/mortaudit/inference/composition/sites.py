"""Counts as Gaussian evidence on log-odds, so that every effect can be integrated out.

Large counts are Gaussian already. Small counts, zeros, and records that give only sums of
categories are not, and expectation propagation (Minka 2001) finds the Gaussian "site" that moves
the posterior's mean and variance as each of them does.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from mortaudit.inference.composition.observations import Observations, Sites, Weighed
from mortaudit.inference.composition.tree import Tally
from mortaudit.inference.sampling import FitRefusedError

MAX_SWEEPS = 60
TOLERANCE = 0.01
"""Sweeps end once no record's posterior mean or spread moves by this share of its spread."""
_STRICT_SWEEPS, _SLACK = 20, 5
"""Two sums of the same categories leave a ridge, along which their sites can creep for ever. So
after this many sweeps, the tolerance is this many times wider."""
_TEMPERED_SWEEPS = 4
_ADAPTING_SWEEPS = 4
"""After these, a proposal's points stay put. It could otherwise swing between two for ever."""
_DAMPING = 0.7
_GRID = np.linspace(-6, 6, 25)
_LEAST_PRECISION = 0.02
"""As a share of the cavity's. A site that would widen the posterior only shifts it."""
_LARGEST_TALLY = 300
"""Importance sampling needs a likelihood with some width; a source's noise is wider still."""


class _Normal(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray


def level_sites(seen: Observations, prior: np.ndarray, drift: np.ndarray) -> Sites:
    """Each record's evidence on the log-odds that it measures, less its lean.

    Args:
        seen: The records.
        prior: A covariance ``[term, term]``, which only sets where each likelihood is approximated.
        drift: Its size at each split, for the same purpose.

    Raises:
        FitRefusedError: If the sweeps do not converge.
    """
    (first, second), lean = seen.sides.T, seen.lean.T  # From here, every array is [split, record].
    counted = first + second > 0
    # A site is held in its natural parameters: precision, and precision times mean.
    precision = counted / (1 / (first + 0.5) + 1 / (second + 0.5))
    weighted_mean = precision * (np.log((first + 0.5) / (second + 0.5)) - lean)
    proposals = {
        row: _Proposal(tally) for row, tally in enumerate(seen.tallies) if tally.entangled.any()
    }

    for sweep in range(MAX_SWEEPS):
        sites = Sites(weighted_mean / np.where(precision > 0, precision, 1), precision)
        cavity = _Normal(*Weighed(seen, sites, drift).cavities(prior))
        variance = 1 / (1 / cavity.variance + precision)
        current = _Normal(
            variance * (cavity.mean / cavity.variance + weighted_mean) + lean, variance
        )
        leaning = _Normal(cavity.mean + lean, cavity.variance)
        tilted, informed = _times_binomial(leaning, first, second, current), counted.copy()
        # Tempering lets each proposal follow its likelihood as that narrows.
        size = _LARGEST_TALLY * min(1, 3.0 ** (sweep - _TEMPERED_SWEEPS))
        for row, proposal in proposals.items():
            at = proposal.splits, row
            own = proposal.moments(_Normal(leaning.mean[at], leaning.variance[at]), size)
            tilted.mean[at], tilted.variance[at], informed[at] = *own, True
        matched = informed * np.maximum(
            1 / tilted.variance - 1 / cavity.variance, _LEAST_PRECISION / cavity.variance
        )
        matched_mean = (tilted.mean - lean) * (matched + 1 / cavity.variance)
        matched_mean = informed * (matched_mean - cavity.mean / cavity.variance)
        change = np.maximum(
            informed * abs(tilted.mean - current.mean) / np.sqrt(variance),
            abs(matched - precision) * variance / 2,
        )
        precision += _DAMPING * (matched - precision)
        weighted_mean += _DAMPING * (matched_mean - weighted_mean)
        if sweep > _TEMPERED_SWEEPS and change.max() < TOLERANCE * (
            1 if sweep < _STRICT_SWEEPS else _SLACK
        ):
            return Sites(weighted_mean / np.where(precision > 0, precision, 1), precision)
    raise FitRefusedError(
        f"The model was refused: after {MAX_SWEEPS} sweeps, its approximation of the counts had "
        "not converged. Look for sources that contradict one another."
    )


def contrast_sites(sides: np.ndarray) -> Sites:
    """Log odds ratios of one subgroup against another, from ``[record, subgroup, split, side]``."""
    cells = sides.transpose(1, 3, 2, 0)  # [subgroup, side, split, record]
    sizes = cells.sum(axis=1, keepdims=True)
    informed = (sizes > 0).all(axis=(0, 1)) & (cells.sum(axis=0) > 0).all(axis=0)
    # Adding a half to each cell would favour the smaller subgroup (Sweeting et al. 2004).
    cells = np.where(informed, cells + sizes / np.maximum(sizes.sum(axis=0), 1e-9), 1.0)
    reference, other = np.log(cells[:, 0] / cells[:, 1])
    return Sites(other - reference, informed / (1 / cells).sum(axis=(0, 1)))


def _times_binomial(
    cavity: _Normal, first: np.ndarray, second: np.ndarray, current: _Normal
) -> _Normal:
    """The moments of the cavity times a binomial, on a grid about the ``current`` posterior."""
    logit = current.mean + np.sqrt(current.variance) * _GRID[:, None, None]  # [node, split, record]
    log_density = first * logit - (first + second) * np.logaddexp(0, logit)
    log_density -= (logit - cavity.mean) ** 2 / (2 * cavity.variance)
    weight = np.exp(log_density - log_density.max(axis=0))
    mean = np.average(logit, axis=0, weights=weight)
    variance = np.average((logit - mean) ** 2, axis=0, weights=weight)
    return _Normal(mean, np.maximum(variance, current.variance / 16))


class _Proposal:
    """Adaptive importance sampling of the splits that one tally entangles."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.splits = np.flatnonzero(tally.entangled)
        self.last: tuple[np.ndarray, np.ndarray] | None = None
        self.full_sweeps = 0

    def moments(self, cavity: _Normal, size: float) -> _Normal:
        """The moments ``[split]`` of the cavity times the likelihood of at most ``size`` deaths."""
        if self.full_sweeps < _ADAPTING_SWEEPS:
            self.points, self.log_ratio = self._proposed(cavity, size)
        points = self.points
        log_weight = self.log_ratio - (points - cavity.mean) ** 2 @ (0.5 / cavity.variance)
        weight = np.exp(log_weight - log_weight.max())
        weight /= weight.sum()
        mean = weight @ points
        covariance = (weight * (points - mean).T) @ (points - mean)
        self.last, self.full_sweeps = (
            (mean, covariance),
            self.full_sweeps + (size == _LARGEST_TALLY),
        )
        return _Normal(mean, np.maximum(np.diag(covariance), 1 / size))

    def _proposed(self, cavity: _Normal, size: float) -> tuple[np.ndarray, np.ndarray]:
        """Points ``[point, split]``, and the log of their likelihood over their density."""
        tree, widths = self.tally.tree, np.diag(cavity.variance)
        mean, covariance = self.last or (cavity.mean, widths)
        normal = _normal_points(len(tree.splits))[:, : len(self.splits)]
        points = mean + normal @ np.linalg.cholesky(1.5 * covariance + 0.02 * widths).T
        # The other splits factor out of the likelihood, so any value will do for them.
        logits = np.zeros((len(points), len(tree.splits)))
        logits[:, self.splits] = points
        deaths = self.tally.deaths * min(1, size / self.tally.deaths.sum())
        likelihood = np.log(tree.shares_of(logits) @ self.tally.groups.T) @ deaths
        return points, likelihood + np.vecdot(normal, normal) / 2


@cache
def _normal_points(dimensions: int) -> np.ndarray:
    from scipy.stats import qmc

    return qmc.MultivariateNormalQMC(np.zeros(dimensions), rng=0).random(2048)

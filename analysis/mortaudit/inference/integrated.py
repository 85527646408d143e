"""The posterior of the binomial-normal model, by numerical integration and with no sampling.

    events[i] ~ Binomial(total[i], expit(mean + tau * z[i]))
    z[i] ~ Normal(0, 1)

By default, mean ~ Flat and tau ~ Exponential(mean PRIOR_TAU). A `Prior` gives others.

Each z is integrated out by adaptive Gauss-Hermite quadrature. Then tau has a grid, and each tau
has a grid of means around its own peak.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr

from mortaudit.inference.likelihood import log_joint, modes

PRIOR_TAU = 1.5
"""The prior mean of tau. Two or three studies say little about tau, so this decides how unlike
they may be before the interval fails: it covers 92% or more up to a tau of 1.5."""

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_LOG_WEIGHTS = np.log(_WEIGHTS) + _NODES**2 / 2
_LARGEST_TAU = 20.0
_NEGLIGIBLE = 12.0
"""A log density this far below its peak adds nothing to an integral."""
_OFFSETS = 1.5 * np.sinh(np.linspace(-2.6, 2.6, 15))
"""Where the mean's density is computed, in standard deviations from its peak."""
_FINE = 1.5 * np.sinh(np.linspace(-2.6, 2.6, 241))
type _Curve = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Prior:
    """Priors on the scale of log-odds.

    Attributes:
        centre: The prior mean of the typical study's log-odds.
        spread: Its standard deviation. 5 allows anything from 1 in 18,000 to its complement.
        tau_scale: The scale of the half-normal prior of tau. With 1, a study's odds may well be
            several times the typical study's.
    """

    centre: float = 0.0
    spread: float = 5.0
    tau_scale: float = 1.0


@dataclass(frozen=True, eq=False)
class Posterior:
    """The posterior's mass in the cells of a grid.

    Attributes:
        tau_edges: ``[tau + 1]``.
        taus: ``[tau]``, a value within each cell.
        mean_edges: ``[tau, mean + 1]``.
        mass: ``[tau, mean]``, which sums to 1.
    """

    tau_edges: np.ndarray
    taus: np.ndarray
    mean_edges: np.ndarray
    mass: np.ndarray

    def typical(self, levels: Sequence[float]) -> np.ndarray:
        """Quantiles of the typical study's log-odds."""
        points = np.sort(self.mean_edges, axis=None)
        cumulative = np.pad(self.mass.cumsum(axis=1), [(0, 0), (1, 0)])
        rows = zip(self.mean_edges, cumulative, strict=True)
        return np.interp(levels, sum(np.interp(points, *row) for row in rows), points)

    def new_setting(self, level: float) -> float:
        """A quantile of the log-odds in a setting that no study has seen."""
        means, taus = _middles(self.mean_edges), self.taus[:, None]
        ends = means.min() - 5 * taus.max(), means.max() + 5 * taus.max()
        return float(brentq(lambda x: np.vdot(self.mass, ndtr((x - means) / taus)) - level, *ends))

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Independent draws of ``mean`` and ``tau``. Like posteriors give like draws."""
        tau_level, mean_level = rng.random((2, count))
        cumulative = np.pad(self.mass.sum(axis=1).cumsum(), (1, 0))
        rows, mean = np.searchsorted(cumulative[1:-1], tau_level), np.empty(count)
        for row in np.unique(rows):
            within = np.pad(self.mass[row].cumsum(), (1, 0)) / self.mass[row].sum()
            mean[rows == row] = np.interp(mean_level[rows == row], within, self.mean_edges[row])
        return {"mean": mean, "tau": np.interp(tau_level, cumulative, self.tau_edges)}

    @property
    def standard_deviation(self) -> float:
        """That of the typical study's log-odds."""
        means = _middles(self.mean_edges)
        return float(np.sqrt(np.vdot(self.mass, (means - np.vdot(self.mass, means)) ** 2)))

    @property
    def median_tau(self) -> float:
        """The median of tau."""
        return float(np.interp(0.5, [0, *self.mass.sum(axis=1).cumsum()], self.tau_edges))


def integrate(
    events: np.ndarray, total: np.ndarray, prior: Prior | None = None, cells: int = 24
) -> Posterior:
    """The posterior, on ``cells`` values of tau. The default needs an event and a non-event."""
    observed = logit((events + 0.5) / (total + 1))
    centre, precision = (prior.centre, prior.spread**-2) if prior else (0, 0)

    def log_density(means: np.ndarray, taus: np.ndarray) -> _Curve:
        value, slope, information = _likelihood(means, taus, events, total, observed)
        pull = precision * (means - centre)
        return value - pull * (means - centre) / 2, slope - pull, information + precision

    # Steps in tau are even below the best study's standard error, and geometric above it.
    unit = min(0.5, (total * expit(observed) * expit(-observed)).max() ** -0.5)
    span = 0.0, np.arcsinh(_LARGEST_TAU / unit)
    taus, peaks = np.zeros(1), observed.mean(keepdims=True)
    while True:
        edges, before = np.linspace(*span, cells + 1), taus
        taus = unit * np.sinh(_middles(edges))
        peaks, spreads, heights = _peaks(np.interp(taus, before, peaks), taus, log_density)
        log_prior = -((taus / prior.tau_scale) ** 2) / 2 if prior else -taus / PRIOR_TAU
        log_mass = heights + np.log(spreads) + log_prior + np.log(np.cosh(_middles(edges)))
        first, last = np.flatnonzero(log_mass > log_mass.max() - _NEGLIGIBLE)[[0, -1]]
        if last - first >= cells // 2:
            break
        span = edges[max(first - 1, 0)], edges[min(last + 2, cells)]

    around = np.array([log_density(peaks + x * spreads, taus)[0] for x in _OFFSETS])
    # The signed root of the fall from the peak is nearly straight, so it interpolates well.
    roots = np.sign(_OFFSETS) * np.sqrt(np.maximum(heights - around, 0).T)
    falls = np.array([np.interp(_middles(_FINE), _OFFSETS, root) for root in roots]) ** 2
    mass = np.exp((log_mass - log_mass.max())[:, None] - falls) * np.diff(_FINE)
    mean_edges = peaks[:, None] + spreads[:, None] * _FINE
    return Posterior(unit * np.sinh(edges), taus, mean_edges, mass / mass.sum())


def _peaks(
    means: np.ndarray, taus: np.ndarray, log_density: Callable[[np.ndarray, np.ndarray], _Curve]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each tau: the likeliest mean, its standard deviation, and the log density there."""
    step, reach = np.zeros_like(means), 2 + 2 * taus
    for _ in range(200):
        means = means + step
        heights, slopes, information = log_density(means, taus)
        if (slopes**2 / information).max() < 1e-4:
            break
        # Newton's steps, within a reach that halves whenever one has passed the peak.
        reach = np.where(slopes * step < 0, abs(step) / 2, reach)
        step = np.clip(slopes / information, -reach, reach)
    return means, information**-0.5, heights


def _likelihood(
    means: np.ndarray, taus: np.ndarray, events: np.ndarray, total: np.ndarray, observed: np.ndarray
) -> _Curve:
    """For each pair of mean and tau: the log likelihood, its slope in the mean, and its curvature.

    The arrays within are ``[pair, study]`` and ``[node, pair, study]``.
    """
    mean, tau = means[:, None], taus[:, None]
    mode, scale = modes(mean, tau, events, total, observed)
    z = mode + scale * _NODES[:, None, None]
    log_terms = log_joint(mean + tau * z, z, events, total, observed) + _LOG_WEIGHTS[:, None, None]
    peak = log_terms.max(axis=0)
    terms = np.exp(log_terms - peak)
    mass = terms.sum(axis=0)
    expected = mode + scale * np.tensordot(_NODES, terms, 1) / mass
    value = (peak + np.log(mass * scale)).sum(axis=1)
    # The curvature only sets steps and the grid's scale, so Laplace's approximation serves.
    information = np.maximum((1 - scale**2).sum(axis=1) / taus**2, 1e-4)
    return value, expected.sum(axis=1) / taus, information


def _middles(edges: np.ndarray) -> np.ndarray:
    return (edges[..., 1:] + edges[..., :-1]) / 2

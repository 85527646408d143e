"""The binomial-normal model by maximum likelihood.

events[i] ~ Binomial(total[i], expit(mean + tau * z[i])), z[i] ~ Normal(0, 1). Each z is integrated
out by adaptive Gauss-Hermite quadrature, and the same nodes give the gradient and the Hessian.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from mortaudit.core.errors import MortauditError

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(101)
_LOG_WEIGHTS = np.log(_WEIGHTS) + _NODES**2 / 2
_CONVERGED = 1e-3
"""The largest squared distance to the maximum that is accepted, in standard errors."""


@dataclass(frozen=True)
class Maximum:
    """The mean log-odds, its Wald standard error, and the variance between studies."""

    mean: float
    standard_error: float
    tau2: float


def maximise(events: np.ndarray, total: np.ndarray) -> Maximum:
    """Fit the model. Some study must have both events and non-events, or no maximum exists."""
    observed = logit((events + 0.5) / (total + 1))

    @lru_cache(maxsize=1)
    def at(mean: float, tau: float) -> tuple[float, np.ndarray, np.ndarray]:
        return _negative_log_likelihood(mean, tau, events, total, observed)

    # The likelihood is even in tau, so zero is an ordinary point, and a poor one to start from.
    found = minimize(
        lambda x: at(*x)[:2],
        [observed.mean(), max(observed.std(), 0.1)],
        jac=True,
        hess=lambda x: at(*x)[2],
        method="trust-exact",
        options={"gtol": 1e-6},
    )
    _, gradient, information = at(*found.x)
    covariance = np.linalg.pinv(information)
    if not (covariance[0, 0] > 0 and abs(gradient @ covariance @ gradient) < _CONVERGED):
        raise MortauditError("Maximum likelihood did not converge; use the method 'bayes'.")
    mean, tau = found.x
    return Maximum(float(mean), float(np.sqrt(covariance[0, 0])), round(float(tau) ** 2, 10))


def _negative_log_likelihood(
    mean: float, tau: float, events: np.ndarray, total: np.ndarray, observed: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Up to a constant, with its gradient and Hessian in (mean, tau), by Louis's identity."""
    mode, scale = modes(mean, tau, events, total, observed)
    z = mode[:, None] + scale[:, None] * _NODES
    y, n, log_odds = events[:, None], total[:, None], mean + tau * z
    p = expit(log_odds)

    log_terms = log_joint(log_odds, z, y, n, observed[:, None]) + _LOG_WEIGHTS
    peak = log_terms.max(axis=1, keepdims=True)
    terms = np.exp(log_terms - peak)
    mass = terms.sum(axis=1, keepdims=True)
    posterior = terms / mass

    design = np.stack([np.ones_like(z), z])
    score = design * (y - n * p)
    expected = (score * posterior).sum(axis=2, keepdims=True)
    complete = np.einsum("aij,bij->ab", design * (posterior * n * p * (1 - p)), design)
    missing = np.einsum("aij,bij->ab", (score - expected) * posterior, score - expected)
    value = (peak + np.log(mass)).sum() + np.log(scale).sum()
    return -float(value), -expected.sum(axis=(1, 2)), complete - missing


def log_joint(
    log_odds: np.ndarray, z: np.ndarray, events: np.ndarray, total: np.ndarray, observed: np.ndarray
) -> np.ndarray:
    """The log density of a study's count and its z, up to a constant."""
    # Measured from each study's own log-odds, so that huge samples lose no digits.
    gap = log_odds - observed
    growth = np.log1p(expit(observed) * np.expm1(np.minimum(gap, 700)))
    return events * gap - total * growth - z**2 / 2


def modes(
    mean: float | np.ndarray,
    tau: float | np.ndarray,
    events: np.ndarray,
    total: np.ndarray,
    observed: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each z's mode and curvature scale, by Newton steps of at most one unit of log-odds."""
    precision = total * expit(observed) * expit(-observed)
    z = tau * precision * (observed - mean) / (1 + tau**2 * precision)
    for _ in range(100):
        p = expit(mean + tau * z)
        curvature = 1 + tau**2 * total * p * (1 - p)
        step = (tau * (events - total * p) - z) / curvature
        z += step / np.maximum(1, np.abs(tau * step))
        if (step**2 * curvature).max() < 1e-12:
            break
    return z, curvature**-0.5

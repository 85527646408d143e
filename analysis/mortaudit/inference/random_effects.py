"""The binomial-normal model with proper priors: as draws, and in PyMC."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from mortaudit.core.result import SEED
from mortaudit.inference.integrated import Prior, integrate

if TYPE_CHECKING:
    import pymc as pm

DRAWS = 10_000
type Draws = dict[str, np.ndarray]


def posterior(
    events: ArrayLike,
    total: ArrayLike,
    prior: Prior | None = None,
    draws: int = DRAWS,
    seed: int = SEED,
) -> Draws:
    """Independent draws of ``mean`` and ``tau``. A sample may be effective, and so not whole."""
    grid = integrate(np.asarray(events, float), np.asarray(total, float), prior or Prior(), 64)
    return grid.draw(draws, np.random.default_rng([seed, *b"pool"]))


def new_study(fit: Draws, rng: np.random.Generator) -> np.ndarray:
    """Draws of the log-odds in a setting that no study has seen."""
    return rng.normal(fit["mean"], fit["tau"])


def average_rate(mean: np.ndarray, tau: np.ndarray) -> np.ndarray:
    """Draws of the mean proportion over all settings, by Gauss-Hermite quadrature."""
    from scipy.special import expit

    if not tau.any():
        return np.asarray(expit(mean))
    nodes, weights = np.polynomial.hermite_e.hermegauss(41)
    return np.asarray(expit(mean[:, None] + tau[:, None] * nodes) @ weights / weights.sum())


def pymc_model(
    studies: Sequence[str], events: ArrayLike, total: ArrayLike, prior: Prior | None = None
) -> pm.Model:
    """The model in PyMC, for prior and posterior predictive checks."""
    import pymc as pm

    prior = prior or Prior()
    with pm.Model(coords={"study": studies}) as binomial_normal:
        mean = pm.Normal("mean", prior.centre, prior.spread)
        tau = pm.HalfNormal("tau", prior.tau_scale)
        z = pm.Normal("z", dims="study")
        pm.Binomial("events", total, logit_p=mean + tau * z, observed=events, dims="study")
    return binomial_normal

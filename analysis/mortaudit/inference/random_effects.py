"""The binomial-normal model, sampled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from mortaudit.inference.sampling import Density, Fit, Sampler, Settings

if TYPE_CHECKING:
    import pymc as pm

SETTINGS = Settings(draws=2500, tune=400, target_accept=0.9)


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


def posterior(
    events: ArrayLike,
    total: ArrayLike,
    *,
    prior: Prior | None = None,
    settings: Settings = SETTINGS,
    cache: bool = True,
) -> Fit:
    """Draws of ``mean`` and ``tau``.

    Args:
        events: Each study's events.
        total: Each study's sample, which may be an effective one, and so not whole.
        prior: The priors; weak by default.
        settings: How to sample.
        cache: Whether to use the result cache.
    """
    studies, prior = np.array([events, total], float), prior or Prior()
    sampler = Sampler(
        "pooling", lambda: density(studies, prior), [studies, prior], settings, ["mean", "tau"]
    )
    return sampler.fit(cache=cache)


def new_study(fit: Fit, rng: np.random.Generator) -> np.ndarray:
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


def density(counts: np.ndarray, prior: Prior) -> Density:
    """The same posterior of events and totals ``(2, study)``, as `log_density` has it."""
    from mortaudit.inference.random_effects_density import log_density

    events, total = counts
    rate = (events + 0.5) / (total + 1)
    # A study with no events bounds its rate on one side only, which no normal curve mimics.
    precision = np.where((events > 0) & (events < total), total * rate * (1 - rate), 0.0)
    studies = np.array([events, total, np.log(rate / (1 - rate)), precision])
    priors = np.array(astuple(prior), float)

    def variables(points: np.ndarray) -> dict[str, np.ndarray]:
        mean = np.apply_along_axis(lambda p: log_density(p, studies, priors)[2], -1, points)
        return {"mean": mean, "tau": np.logaddexp(0, points[..., 0])}

    return Density(
        lambda point: log_density(point, studies, priors)[:2],
        np.zeros(len(events) + 2),
        variables,
    )

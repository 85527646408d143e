"""The binomial-normal model in PyMC.

    events[i] ~ Binomial(total[i], expit(mean + tau * z[i]))
    z[i] ~ Normal(0, 1),  mean ~ Normal(centre, spread),  tau ~ HalfNormal(tau_scale)

Studies and priors are all ``pm.Data``, so one compiled model serves every pool of its size.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mortaudit.inference.sampling import Fit, Sampler, Settings

if TYPE_CHECKING:
    import pymc as pm

SETTINGS = Settings(draws=2500, tune=400, target_accept=0.9)
_SLOTS = 8
"""Pools are padded with empty studies to a multiple of this, to share a compiled model."""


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
    studies = np.array([events, total], float)
    padded = np.pad(studies, [(0, 0), (0, -studies.shape[1] % _SLOTS)])
    data = _data(padded, prior or Prior())
    return _sampler(padded.shape[1]).fit(data, settings=settings, cache=cache)


def new_study(fit: Fit, rng: np.random.Generator) -> np.ndarray:
    """Draws of the log-odds in a setting that no study has seen."""
    return rng.normal(fit["mean"], fit["tau"])


def average_rate(fit: Fit) -> np.ndarray:
    """Draws of the mean proportion over all settings, by Gauss-Hermite quadrature."""
    from scipy.special import expit

    nodes, weights = np.polynomial.hermite_e.hermegauss(41)
    rates = expit(fit["mean"][:, None] + fit["tau"][:, None] * nodes)
    return np.asarray(rates @ weights / weights.sum())


@cache
def _sampler(slots: int) -> Sampler:
    return Sampler("pooling", partial(_model, slots), slots, keep=["mean", "tau"])


def _data(studies: np.ndarray, prior: Prior) -> dict[str, Any]:
    events, total = studies
    rate = (events + 0.5) / (total + 1)
    return {
        "events": events,
        "total": total,
        "guess": np.log(rate / (1 - rate)),
        # A study with no events bounds its rate on one side only, which no normal curve mimics.
        "precision": np.where((events > 0) & (events < total), total * rate * (1 - rate), 0.0),
        **{name: float(value) for name, value in asdict(prior).items()},
    }


def _model(slots: int) -> pm.Model:
    """The model, in coordinates in which its posterior is nearly a standard normal.

    Large studies make a funnel of the non-centred form, and small ones of the centred form. So
    ``mean`` and ``z`` are measured from where a normal approximation of each study puts them
    given tau. With its Jacobian this is a change of variables, and approximates nothing.
    """
    import pymc as pm
    import pytensor.tensor as pt

    with pm.Model() as model:
        blank = _data(np.zeros((2, slots)), Prior())
        events, total, guess, precision, centre, spread, tau_scale = (
            pm.Data(name, value, shape=np.shape(value)) for name, value in blank.items()
        )
        tau = pm.HalfNormal(
            "tau", tau_scale, default_transform=pm.distributions.transforms.log_exp_m1
        )

        z_variance = 1 / (1 + tau**2 * precision)
        weight = precision * z_variance
        mean_variance = 1 / (weight.sum() + spread**-2)
        likely_mean = mean_variance * ((weight * guess).sum() + centre * spread**-2)
        mean = pm.Deterministic("mean", likely_mean + pt.sqrt(mean_variance) * pm.Flat("u"))
        z = tau * weight * (guess - mean) + pt.sqrt(z_variance) * pm.Flat("v", shape=slots)
        pm.Potential("jacobian", (pt.log(mean_variance) + pt.log(z_variance).sum()) / 2)

        log_odds = mean + tau * z
        pm.Potential("priors", -(((mean - centre) / spread) ** 2 + (z**2).sum()) / 2)
        pm.Potential("binomial", (events * log_odds - total * pt.softplus(log_odds)).sum())
    return model

"""The posterior of one split's effect sizes, by the cheapest route that proves reliable.

The routes are reweighting a like posterior, adaptive importance sampling, and NUTS. Importance
weights are Pareto-smoothed, and judged by their tail (Vehtari et al., JMLR 2024).
"""

from __future__ import annotations

from dataclasses import asdict, replace
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from mortaudit.core.cache import Parts, cached
from mortaudit.inference.composition.regression import SPREAD, Posterior, Problem
from mortaudit.inference.sampling import MIN_EFFECTIVE_DRAWS, Diagnostics, Sampler, Settings

if TYPE_CHECKING:
    import pymc as pm

SAMPLING = Settings(draws=1000, tune=200, chains=2, target_accept=0.85)
MAX_PARETO_K = 0.7
"""Above this, importance weights are unreliable."""
MIN_REWEIGHTED_DRAWS = 150

_KEPT = 600
_ROUNDS = 30
_EFFECTIVE_SHARE = 0.2
"""Of the draws that the settings ask for, how many must be effective. A round makes as many."""
_ADAPTING_DRAWS = 100
_ONE_SAMPLER = Lock()
"""NUTS fills the cores itself, and its model is compiled once."""
_DEGREES = 12
"""Of the Student's t that proposes sizes, whose tails are heavier than the posterior's."""


def posterior(
    problem: Problem, settings: Settings, near: Parts | None = None, cache: bool = True
) -> Posterior:
    """The posterior of ``problem``, from a ``near`` one's `drawn` parts if that is reliable."""
    if near is not None and (reweighted := _reweighted(near, problem)):
        return reweighted

    start = None if near is None else near["z"]

    def compute() -> Parts:
        return _by_importance(problem, settings, start) or by_nuts(problem, settings)

    key = [problem.data, settings, start]
    return _restored(problem, cached("composition", key, compute) if cache else compute())


def drawn(fitted: Posterior) -> Parts:
    """What reweighting needs of a posterior, in a form that can be cached."""
    kept = {name: getattr(fitted, name) for name in ("z", "log_density", "by", "pareto_k")}
    return kept | {"diagnostics": asdict(fitted.diagnostics)}


def _restored(problem: Problem, parts: Parts) -> Posterior:
    weights = np.full(len(parts["z"]), 1 / len(parts["z"]))
    rest = {name: part for name, part in parts.items() if name != "diagnostics"}
    return Posterior(
        problem, weights=weights, diagnostics=Diagnostics(**parts["diagnostics"]), **rest
    )


def _reweighted(near: Parts, problem: Problem) -> Posterior | None:
    start = _restored(problem, near)
    log_ratio = problem.log_posterior(start.z) - start.log_density
    if np.ptp(log_ratio) < 1e-4:  # The same posterior, and no tail to fit.
        return start
    weights, pareto_k = _smoothed(log_ratio)
    if pareto_k > MAX_PARETO_K or _effective(weights) < MIN_REWEIGHTED_DRAWS:
        return None
    return replace(start, weights=weights, by="reweighting", pareto_k=pareto_k)


def _by_importance(problem: Problem, settings: Settings, start: np.ndarray | None) -> Parts | None:
    """Fit each round's proposal to all the draws so far, from the prior or the draws ``start``.

    Draws are weighted as if from the mixture of all the proposals (Cornuet et al. 2012).
    """
    from scipy.special import logsumexp
    from scipy.stats import multivariate_t

    rng, effects = np.random.default_rng([settings.seed, *b"sizes"]), len(problem.effects)
    mean, shape = (np.zeros(effects), np.eye(effects))
    if start is not None:
        mean, shape = start.mean(axis=0), np.cov(start.T).reshape(effects, effects)
    wanted = max(MIN_EFFECTIVE_DRAWS, _EFFECTIVE_SHARE * settings.draws * settings.chains)
    proposals, z, density = [], np.empty((0, effects)), np.empty(0)
    for _ in range(_ROUNDS):
        proposals.append(multivariate_t(mean, shape, _DEGREES))
        new = proposals[-1].rvs(count := round(wanted), rng).reshape(count, effects)
        z, density = np.vstack([z, new]), np.append(density, problem.log_posterior(new))
        log_ratio = density - logsumexp([proposal.logpdf(z) for proposal in proposals], axis=0)
        if _effective(_normalised(log_ratio)) >= wanted:
            weights, pareto_k = _smoothed(log_ratio)
            if pareto_k <= MAX_PARETO_K and _effective(weights) >= wanted:
                kept = np.searchsorted(weights.cumsum(), (np.arange(_KEPT) + rng.random()) / _KEPT)
                return {
                    "z": z[kept],
                    "log_density": density[kept],
                    "by": "importance sampling",
                    "diagnostics": asdict(Diagnostics(0, np.nan, _effective(weights), len(z))),
                    "pareto_k": pareto_k,
                }
        tempering = 1.0
        # Moments that rest on a few draws would be noise, so take a shorter step.
        while _effective(weights := _normalised(tempering * log_ratio)) < _ADAPTING_DRAWS:
            tempering *= 0.8
        mean = weights @ z
        shape = (shape + 2 * (weights * (z - mean).T) @ (z - mean)) / 3
    return None


def by_nuts(problem: Problem, settings: Settings) -> Parts:
    """The fields of a posterior, from NUTS."""
    with _ONE_SAMPLER:
        fit = _sampler(problem.effects).fit(problem.data, settings=settings, cache=False)
    z = fit["raw_size"][np.unique(np.linspace(0, len(fit["raw_size"]) - 1, _KEPT).astype(int))]
    return {
        "z": z,
        "log_density": problem.log_posterior(z),
        "by": "NUTS",
        "diagnostics": asdict(fit.diagnostics),
        "pareto_k": np.nan,
    }


@cache
def _sampler(effects: tuple[str, ...]) -> Sampler:
    """Its data are placeholders, so one compilation serves every fit."""

    def collapsed() -> pm.Model:
        import pymc as pm
        import pytensor.tensor as pt

        with pm.Model(coords={"effect": effects}) as model:
            kernels = pm.Data("kernels", np.zeros((len(effects), 4)))
            known = pm.Data("known", np.eye(2))
            raw_size = pm.Normal("raw_size", dims="effect")
            variances = pt.softplus(SPREAD * raw_size) ** 2
            covariance = known + (variances @ kernels).reshape(known.shape)
            pm.MvNormal("evidence", 0, cov=covariance, observed=pm.Data("value", np.zeros(2)))
        return model

    return Sampler("composition", collapsed, effects, SAMPLING)


def _smoothed(log_ratio: np.ndarray) -> tuple[np.ndarray, float]:
    from arviz_stats.base import array_stats

    # psislw expects the log-likelihood of what is left out, so it negates its argument.
    log_weights, pareto_k = array_stats.psislw(-log_ratio)
    return _normalised(log_weights), float(pareto_k)


def _normalised(log_weights: np.ndarray) -> np.ndarray:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _effective(weights: np.ndarray) -> float:
    return float(1 / (weights @ weights))

"""The hierarchical regression at one split, with its Gaussian effects integrated out.

NUTS sees only the effects' sizes. Given those, every unit's log-odds is Gaussian and
is drawn exactly.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mortaudit.inference.sampling import Diagnostics, Sampler, Settings

if TYPE_CHECKING:
    import pymc as pm

SAMPLING = Settings(draws=1000, tune=200, chains=2, target_accept=0.85)
SPREAD = 1.5
"""An effect's size is ``scale * softplus(SPREAD * z)`` for a standard normal ``z``. That is close
to a half-normal, and has no long tail towards zero for the sampler to explore."""
MAX_PARETO_K = 0.7
"""Above this, importance weights are unreliable (Vehtari et al., JMLR 2024)."""
MIN_REWEIGHTED_DRAWS = 100

_POOL = 600
_MOMENT_MATCHES = 8


def sizes_of(z: np.ndarray, scale: float) -> np.ndarray:
    """The effects' standard deviations."""
    return scale * np.logaddexp(0, SPREAD * z)


@cache
def sampler(effects: tuple[str, ...]) -> Sampler:
    """The sampler of one split. Its data are placeholders, so one compilation serves every fit."""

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


class Prior(NamedTuple):
    """The scale of the effects' sizes, and the standard deviation of the level that all share."""

    effect_scale: float
    intercept: float


@dataclass(frozen=True, eq=False)
class Problem:
    """Gaussian evidence at one split.

    Attributes:
        effects: Their names.
        kernels: ``[effect, unit, unit]``, for all units.
        units: The position of each record's unit.
        value: Each record's log-odds.
        error: The covariance of their errors.
        prior: On the log-odds.
    """

    effects: tuple[str, ...]
    kernels: np.ndarray
    units: np.ndarray
    value: np.ndarray
    error: np.ndarray
    prior: Prior

    @cached_property
    def data(self) -> dict[str, np.ndarray]:
        """The values of the model's ``pm.Data``."""
        kernels = self.kernels[:, self.units[:, None], self.units] * self.prior.effect_scale**2
        known = self.error + self.prior.intercept**2
        return {"kernels": kernels.reshape(len(kernels), -1), "known": known, "value": self.value}

    def covariance(self, z: np.ndarray) -> np.ndarray:
        """The covariance of the records' values, for each ``z``."""
        effects = sizes_of(z, 1.0) ** 2 @ self.data["kernels"]
        return effects.reshape(*z.shape[:-1], *self.error.shape) + self.data["known"]

    def log_posterior(self, z: np.ndarray) -> np.ndarray:
        """The log density of each ``z``, up to a constant."""
        densities = []
        for batch in np.array_split(z, max(1, len(z) // 20)):
            for covariance in self.covariance(batch):
                factor, whitened = _whiten(covariance, self.value)
                densities.append(-whitened @ whitened / 2 - np.log(factor.diagonal()).sum())
        return np.array(densities) - (z**2).sum(axis=1) / 2


@dataclass(frozen=True, eq=False)
class Posterior:
    """Weighted draws of the effects' sizes.

    Attributes:
        problem: The evidence.
        z: ``[draw, effect]``: see `SPREAD`.
        weights: Equal after sampling, and importance weights after reweighting.
        diagnostics: Of the sampler's run that gave the draws.
        pareto_k: Of the importance weights; None after sampling.
        sampled: The posterior that the draws came from, if not this one.
        picked: How many of the draws a prediction is spread over.
    """

    problem: Problem
    z: np.ndarray
    weights: np.ndarray
    diagnostics: Diagnostics
    pareto_k: float | None = None
    sampled: Posterior | None = None
    picked: int = 200

    @cached_property
    def log_posterior(self) -> np.ndarray:
        """At each draw."""
        return self.problem.log_posterior(self.z)

    def draw(
        self, targets: np.ndarray, count: int, rng: np.random.Generator, widen: Any = 1.0
    ) -> np.ndarray:
        """Joint draws ``[draw, target]`` of units' log-odds, each spread ``widen`` times wider."""
        problem, records = self.problem, len(self.problem.value)
        everyone = np.concatenate([problem.units, targets])
        kernels = problem.kernels[:, everyone[:, None], everyone].reshape(len(problem.effects), -1)
        known = problem.prior.intercept**2 + 1e-8 * np.eye(len(everyone))
        known[:records, :records] += problem.error
        steps = (np.arange(self.picked) + 0.5) / self.picked
        variances = (
            sizes_of(
                self.z[np.searchsorted(self.weights.cumsum(), steps)], problem.prior.effect_scale
            )
            ** 2
        )
        normal = rng.standard_normal((len(steps), -(-count // len(steps)), len(targets)))
        draws = []
        for start in range(0, len(steps), 10):
            batch = (variances[start : start + 10] @ kernels).reshape(-1, *known.shape) + known
            for covariance, noise in zip(batch, normal[start:], strict=False):
                factor, whitened = _whiten(covariance, problem.value)
                spread = noise @ factor[records:, records:].T
                draws.append(factor[records:, :records] @ whitened + widen * spread)
        # Shuffled, so that no two splits pair their sizes in the same way.
        return rng.permutation(np.concatenate(draws))[:count]

    def surprise(self, groups: np.ndarray) -> float:
        """The root mean square z-score of the records, each predicted without its whole group."""
        inverse = np.linalg.inv(self.problem.covariance(self.weights @ self.z))
        weighted, squares = inverse @ self.problem.value, []
        for group in np.unique(groups):
            inside = groups == group
            covariance = np.linalg.inv(inverse[np.ix_(inside, inside)])
            squares.extend((covariance @ weighted[inside]) ** 2 / covariance.diagonal())
        return float(np.sqrt(np.mean(squares)))


def posterior(
    problem: Problem, settings: Settings, near: Posterior | None = None, cache: bool = True
) -> Posterior:
    """The posterior of ``problem``: by reweighting ``near`` if that is reliable, else by NUTS."""
    if near is not None and (reweighted := _reweight(near.sampled or near, problem)):
        return reweighted
    fit = sampler(problem.effects).fit(problem.data, settings=settings, cache=cache)
    z = fit["raw_size"][np.unique(np.linspace(0, len(fit["raw_size"]) - 1, _POOL).astype(int))]
    return Posterior(problem, z, np.full(len(z), 1 / len(z)), fit.diagnostics)


def _reweight(near: Posterior, problem: Problem) -> Posterior | None:
    """Pareto-smoothed importance sampling, with moment matching (Paananen et al. 2021).

    While the weights are unreliable, the draws are shifted and stretched towards their weighted
    moments. An affine map's Jacobian is constant, so it drops out of the weights.
    """
    from arviz_stats.base import array_stats

    z = near.z
    for _ in range(_MOMENT_MATCHES + 1):
        log_ratio = problem.log_posterior(z) - near.log_posterior
        if np.ptp(log_ratio) < 1e-6:  # The same posterior, and no tail to fit.
            return Posterior(problem, z, near.weights, near.diagnostics, 0.0, near)
        # psislw expects the log-likelihood of what is left out, so it negates its argument.
        log_weights, pareto_k = array_stats.psislw(-log_ratio)
        weights = _normalised(log_weights)
        if pareto_k <= MAX_PARETO_K and 1 / (weights @ weights) >= MIN_REWEIGHTED_DRAWS:
            return Posterior(problem, z, weights, near.diagnostics, float(pareto_k), near)
        # Moments that rest on a few draws would be noise, so take a shorter step.
        while 1 / (weights @ weights) < MIN_REWEIGHTED_DRAWS:
            weights = _normalised(log_ratio := 0.8 * log_ratio)
        mean = weights @ z
        z = mean + (z - z.mean(axis=0)) * np.sqrt(weights @ (z - mean) ** 2) / z.std(axis=0)
    return None


def _normalised(log_weights: np.ndarray) -> np.ndarray:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _whiten(covariance: np.ndarray, value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Cholesky factor, and ``value`` solved against its leading block."""
    # LAPACK directly: at this size the checks of the wrappers cost as much as the work.
    from scipy.linalg import lapack

    factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The covariance is not positive definite.")
    return factor, lapack.dtrtrs(factor[: len(value), : len(value)], value, lower=True)[0]

"""The hierarchical regression at one split, with its Gaussian effects integrated out.

Only the effects' sizes need sampling. Given those, every unit's log-odds is Gaussian and is drawn
exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mortaudit.inference.noise import BATCHES
from mortaudit.inference.sampling import Diagnostics

SPREAD = 1.5
"""An effect's size is ``scale * softplus(SPREAD * z)`` for a standard normal ``z``. That is close
to a half-normal, and has no long tail towards zero for the sampler to explore."""
_SIZES_IN_A_BATCH = 12
_CELLS_AT_ONCE = 300_000
_CORNER = 1e30
"""Large enough to keep any bordered covariance positive definite."""


def sizes_of(z: np.ndarray, scale: float) -> np.ndarray:
    """The effects' standard deviations."""
    return scale * np.logaddexp(0, SPREAD * z)


class Reading(NamedTuple):
    """The value of each measured term, and the covariance of their errors."""

    value: np.ndarray
    error: np.ndarray


@dataclass(frozen=True, eq=False)
class Problem:
    """Gaussian evidence at one split.

    Attributes:
        effects: Their names.
        kernels: ``[effect, term, term]``, for all terms.
        effect_scale: The scale of the prior on the effects' sizes.
        known: The covariance ``[term, term]`` of the effects whose sizes are not learned.
        measured: The positions of the terms on which there is evidence.
        readings: Ways to read that evidence, which get equal parts of the draws. The sizes are
            learned from the first.
        drift: The size of the units' change over time, for which the errors allow.
    """

    effects: tuple[str, ...]
    kernels: np.ndarray
    effect_scale: float
    known: np.ndarray
    measured: np.ndarray
    readings: Sequence[Reading]
    drift: float = 0.0

    @cached_property
    def data(self) -> dict[str, np.ndarray]:
        """All that the sizes' posterior depends on, as the values of a model's ``pm.Data``."""
        at, (value, error) = self.measured, self.readings[0]
        kernels = self.kernels[:, at[:, None], at] * self.effect_scale**2
        known = error + self.known[np.ix_(at, at)]
        return {"kernels": kernels.reshape(len(kernels), -1), "known": known, "value": value}

    def covariance(self, z: np.ndarray) -> np.ndarray:
        """The covariance of the measured terms' values, for each ``z``."""
        return self._bordered(z)[..., :-1, :-1]

    def log_posterior(self, z: np.ndarray) -> np.ndarray:
        """The log density of each ``z``, up to a constant."""
        z, copies = np.unique(z, axis=0, return_inverse=True)
        density = -np.vecdot(z, z) / 2
        at_once = max(1, _CELLS_AT_ONCE // self._border[1].size)
        for start in range(0, len(z), at_once):
            rows = slice(start, start + at_once)
            factor = np.linalg.cholesky(self._bordered(z[rows]).mT)
            whitened, diagonal = factor[:, -1, :-1], factor.diagonal(0, 1, 2)[:, :-1]
            density[rows] -= np.vecdot(whitened, whitened) / 2 + np.log(diagonal).sum(axis=1)
        return density[copies]

    def _bordered(self, z: np.ndarray) -> np.ndarray:
        kernels, known = self._border
        effects = (sizes_of(z, 1.0) ** 2 @ kernels).reshape(*z.shape[:-1], *known.shape)
        effects += known
        return effects

    @cached_property
    def _border(self) -> tuple[np.ndarray, np.ndarray]:
        """The covariance's parts, with the values as a last row, which factorising whitens.

        NumPy factorises on any thread, but has no triangular solver.
        """
        kernels, known, value = (self.data[name] for name in ("kernels", "known", "value"))
        kernels = np.pad(kernels.reshape(-1, *known.shape), [(0, 0), (0, 1), (0, 1)])
        known = np.block([[known, value[:, None]], [value, _CORNER]])
        return kernels.reshape(len(kernels), -1), known


@dataclass(frozen=True, eq=False)
class Posterior:
    """Weighted draws of the effects' sizes.

    Attributes:
        problem: The evidence.
        z: ``[draw, effect]``: see `SPREAD`.
        log_density: That of the posterior from which each was drawn, up to a constant.
        weights: Equal after sampling, and importance weights after reweighting.
        by: ``importance sampling``, ``NUTS`` or ``reweighting``.
        diagnostics: Of the run that gave the draws.
        pareto_k: Of the last importance weights; NaN after NUTS.
    """

    problem: Problem
    z: np.ndarray
    log_density: np.ndarray
    weights: np.ndarray
    by: str
    diagnostics: Diagnostics
    pareto_k: float

    def draw(
        self, targets: np.ndarray, count: int, rng: np.random.Generator, widen: Any = 1.0
    ) -> np.ndarray:
        """Joint draws ``[draw, target]`` of terms, each spread ``widen`` times wider.

        Each of the `BATCHES` runs of draws rests on other draws of the sizes, so their scatter is
        the simulation's noise. A draw's position gives its reading, the same at every split.
        """
        from scipy.linalg import solve_triangular

        problem, readings = self.problem, self.problem.readings
        measured, everyone = len(problem.measured), np.concatenate([problem.measured, targets])
        kernels = problem.kernels[:, everyone[:, None], everyone].reshape(len(problem.effects), -1)
        known = problem.known[np.ix_(everyone, everyone)] + 1e-8 * np.eye(len(everyone))
        each = -(-_SIZES_IN_A_BATCH // len(readings))
        shape = BATCHES, each, len(readings)
        picks = np.searchsorted(
            self.weights.cumsum(), (np.arange(np.prod(shape)) + 0.5) / np.prod(shape)
        )
        variances = (
            sizes_of(self.z[picks], problem.effect_scale).reshape(BATCHES, -1, len(kernels)) ** 2
        )
        draws = rng.standard_normal((*shape, -(-count // np.prod(shape)), len(targets)))
        for batch, noises in zip(variances, draws, strict=True):
            covariances = (batch @ kernels).reshape(each, len(readings), *known.shape)
            for at in np.ndindex(each, len(readings)):
                (value, error), covariance = readings[at[1]], covariances[at]
                covariance += known
                covariance[:measured, :measured] += error
                factor = np.linalg.cholesky(covariance.T)
                whitened = solve_triangular(
                    factor[:measured, :measured], value, lower=True, check_finite=False
                )
                spread = noises[at] @ factor[measured:, measured:].T
                noises[at] = factor[measured:, :measured] @ whitened + widen * spread
        draws = draws.swapaxes(2, 3).reshape(BATCHES, -1, len(readings), len(targets))
        # Shuffled, so that no two splits pair their sizes in the same way.
        draws = rng.permutation(draws, axis=1).reshape(BATCHES, -1, len(targets))
        return draws[:, : -(-count // BATCHES)].reshape(-1, len(targets))[:count]

    def surprise(self, groups: np.ndarray) -> float:
        """The root mean square z-score of the measured terms, each predicted without its group.

        A term whose group is empty is never hidden.
        """
        inverse = np.linalg.inv(self.problem.covariance(self.weights @ self.z))
        weighted, squares = inverse @ self.problem.data["value"], []
        for group in np.unique(groups[groups != ""]):
            inside = groups == group
            covariance = np.linalg.inv(inverse[np.ix_(inside, inside)])
            squares.extend((covariance @ weighted[inside]) ** 2 / covariance.diagonal())
        return float(np.sqrt(np.mean(squares or 1)))

"""The compositional model: a regression at each split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from mortaudit.core.cache import Parts
from mortaudit.inference import cores
from mortaudit.inference.composition import regression, sites, sizes
from mortaudit.inference.composition.observations import Observations, Sites, Weighed
from mortaudit.inference.composition.regression import Posterior, Problem, Reading
from mortaudit.inference.composition.tree import Tree
from mortaudit.inference.sampling import Settings

DRIFT_SPREAD = 0.5
"""The standard deviation of the prior on the logarithm of the drift's size."""
_TYPICAL_Z = 0.65
"""The ``z`` at which an effect's variance is its prior mean."""
_DRIFT_Z = np.linspace(-3.6, 3.6, 7)
_LEAST_INFORMATION = 1e-4


class Prior(NamedTuple):
    """On the log-odds at every split.

    Attributes:
        effect_scale: The scale of the effects' sizes.
        intercept: The standard deviation of the level that all units share.
        drift: The median size of a unit's own change over time.
    """

    effect_scale: float
    intercept: float
    drift: float = 0.0


class Alternative(NamedTuple):
    """Another way to read the records: a further lean ``[record, split]``, and their design."""

    lean: np.ndarray
    design: np.ndarray


@dataclass(frozen=True, eq=False)
class Composition:
    """All that a fit needs but its evidence.

    Attributes:
        tree: The categories and their splits.
        regions: Indexed by the units to estimate: groups of them that are missing together.
        kernels: By effect, the covariance ``[term, term]`` that it has at size 1. The units'
            log-odds are the first terms. Any others, such as a trend, are shared.
        totals: Each unit's events in all categories, ``[unit]`` or ``[draw, unit]``.
        prior: On the log-odds at every split.
        fixed: The covariance ``[term, term]`` of any effects whose sizes are given.
    """

    tree: Tree
    regions: pd.Series
    kernels: Mapping[str, np.ndarray]
    totals: np.ndarray
    prior: Prior
    fixed: np.ndarray | float = 0.0

    @cached_property
    def stacked_kernels(self) -> np.ndarray:
        """``[effect, term, term]``."""
        return np.stack(list(self.kernels.values()))

    @cached_property
    def known(self) -> np.ndarray:
        """The covariance ``[term, term]`` that the level and the fixed effects give."""
        is_unit = np.arange(self.stacked_kernels.shape[1]) < len(self.regions)
        return self.prior.intercept**2 * np.outer(is_unit, is_unit) + self.fixed

    def overall(self, shares: np.ndarray) -> np.ndarray:
        """The mix of all units together, ``[draw, category]``, from ``[draw, unit, category]``."""
        return np.vecmat(self.totals, shares) / self.totals.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Fitted:
    """The posterior at each split."""

    composition: Composition
    splits: tuple[Posterior, ...]

    @cached_property
    def widening(self) -> np.ndarray:
        """For each split, how much too narrow the model is for regions that it has not seen.

        It is found within this fit's own evidence, so a validation never scores what set it.
        """
        region = self.composition.regions.reset_index(drop=True)
        hidden = (region.reindex(s.problem.measured, fill_value="") for s in self.splits)
        return np.maximum(
            1, [s.surprise(h.to_numpy(str)) for s, h in zip(self.splits, hidden, strict=True)]
        )

    def logits(
        self,
        count: int,
        rng: np.random.Generator,
        extrapolated: np.ndarray,
        targets: np.ndarray | None = None,
    ) -> np.ndarray:
        """Joint draws ``[draw, target, split]``, widened for the targets that are extrapolated.

        The targets are positions among the terms; by default, the first of them.
        """
        targets = np.arange(len(extrapolated)) if targets is None else targets
        streams, widening = rng.spawn(len(self.splits)), self.widening

        def draw(n: int) -> np.ndarray:
            widen = np.where(extrapolated, widening[n], 1.0)
            return self.splits[n].draw(targets, count, streams[n], widen)

        draws = cores.each(draw, range(len(self.splits)))
        return np.stack(draws, axis=-1)


@cores.one_thread()
def level_problems(
    composition: Composition, seen: Observations, alternatives: Sequence[Alternative] = ()
) -> list[Problem]:
    """The evidence at each split on the log-odds, with the drift that the records show."""
    prior = composition.prior
    typical = regression.sizes_of(np.array(_TYPICAL_Z), prior.effect_scale) ** 2
    covariance = composition.known + typical * composition.stacked_kernels.sum(axis=0)
    drift = np.full(len(composition.tree.splits), prior.drift)
    evidence = sites.level_sites(seen, covariance, drift)
    if prior.drift:
        drift = _learned(seen, evidence, covariance, drift)
    return problems(composition, seen, evidence, drift, alternatives)


def _learned(
    seen: Observations, evidence: Sites, covariance: np.ndarray, median: np.ndarray
) -> np.ndarray:
    """The drift's size at each split: the root of its posterior mean square."""
    from scipy.interpolate import CubicSpline

    tried = (Weighed(seen, evidence, median * np.exp(DRIFT_SPREAD * z)) for z in _DRIFT_Z)
    z = np.linspace(_DRIFT_Z[0], _DRIFT_Z[-1], 145)
    density = CubicSpline(_DRIFT_Z, [one.log_likelihood(covariance) for one in tried])(z).T
    weights = np.exp(density - density.max(axis=1, keepdims=True) - z**2 / 2)
    return median * np.sqrt(weights @ np.exp(2 * DRIFT_SPREAD * z) / weights.sum(axis=1))


@cores.one_thread()
def problems(
    composition: Composition,
    seen: Observations,
    evidence: Sites,
    drift: np.ndarray,
    alternatives: Sequence[Alternative] = (),
) -> list[Problem]:
    """A regression for each split, on the terms that its records measure."""
    weighed = [
        Weighed(seen, evidence._replace(value=evidence.value - lean.T), drift, design)
        for lean, design in alternatives or [Alternative(0 * seen.lean, seen.design)]
    ]
    readings, by_split = [one.least_squares() for one in weighed], []
    for split, information in enumerate(np.einsum("sii->si", weighed[0].information)):
        # The sampler needs a row; one with no information leaves the prior as it is.
        used = information >= min(_LEAST_INFORMATION, information.max())
        by_split.append(
            Problem(
                effects=tuple(composition.kernels),
                kernels=composition.stacked_kernels,
                effect_scale=composition.prior.effect_scale,
                known=composition.known,
                measured=seen.terms[used],
                readings=[
                    Reading(v[split, used], e[split][np.ix_(used, used)]) for v, e in readings
                ],
                drift=drift[split],
            )
        )
    return by_split


def fit(
    composition: Composition,
    by_split: Sequence[Problem],
    sampling: Settings = sizes.SAMPLING,
    near: Sequence[Parts] | None = None,
    cache: bool = True,
) -> Fitted:
    """Fit each split, reweighting its `sizes.drawn` parts in ``near`` where that is reliable."""
    starts: Sequence[Parts | None] = near or [None] * len(by_split)
    splits = cores.each(
        lambda pair: sizes.posterior(pair[0], sampling, pair[1], cache),
        zip(by_split, starts, strict=True),
        "" if near else "Fitting splits",
    )
    return Fitted(composition, tuple(splits))

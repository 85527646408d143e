"""The compositional model: a regression at each split."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from mortaudit.core import progress
from mortaudit.inference.composition import regression, sites
from mortaudit.inference.composition.regression import Posterior, Prior, Problem
from mortaudit.inference.composition.tree import Tally, Tree
from mortaudit.inference.sampling import Settings

_TYPICAL_Z = 0.65
"""The ``z`` at which an effect's variance is its prior mean."""
_NO_EVIDENCE = 1e6


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  It has a BLAS of its own, which must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _one_thread() -> Iterator[None]:
    """On matrices this small, BLAS's threads only wait for each other and crowd the chains."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@dataclass(frozen=True, eq=False)
class Composition:
    """All that a fit needs but its evidence.

    Attributes:
        tree: The categories and their splits.
        regions: Indexed by the units to estimate: groups of them that are missing together.
        kernels: By effect, the covariance ``[unit, unit]`` that it has at size 1.
        totals: Each unit's events in all categories, ``[unit]`` or ``[draw, unit]``.
        prior: On the log-odds at every split.
    """

    tree: Tree
    regions: pd.Series
    kernels: Mapping[str, np.ndarray]
    totals: np.ndarray
    prior: Prior

    @cached_property
    def stacked_kernels(self) -> np.ndarray:
        """``[effect, unit, unit]``."""
        return np.stack(list(self.kernels.values()))

    def overall(self, shares: np.ndarray) -> np.ndarray:
        """The mix of all units together, ``[draw, category]``, from ``[draw, unit, category]``."""
        return np.vecmat(self.totals, shares) / self.totals.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Observations:
    """Records of some units' counts. A unit may have several.

    Attributes:
        units: The position of each record's unit.
        tallies: Each record's counts, as it groups them.
        sides: Its counts ``[record, split, side]``; zero at the splits that it does not count.
        lean: The error expected in its log-odds, ``[record, split]``.
        error: The covariance ``[record, record]`` of the other errors, sampling aside.
    """

    units: np.ndarray
    tallies: Sequence[Tally]
    sides: np.ndarray
    lean: np.ndarray
    error: np.ndarray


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
        region = self.composition.regions.to_numpy(str)
        return np.maximum(1, [s.surprise(region[s.problem.units]) for s in self.splits])

    @_one_thread()
    def logits(
        self,
        count: int,
        rng: np.random.Generator,
        extrapolated: np.ndarray,
        targets: np.ndarray | None = None,
    ) -> np.ndarray:
        """Joint draws ``[draw, target, split]``, widened for the targets that are extrapolated."""
        targets = np.arange(len(self.composition.regions)) if targets is None else targets
        draws = [
            split.draw(targets, count, rng, np.where(extrapolated, widen, 1.0))
            for split, widen in zip(self.splits, self.widening, strict=True)
        ]
        return np.stack(draws, axis=-1)


@_one_thread()
def level_problems(composition: Composition, seen: Observations) -> list[Problem]:
    """The evidence at each split on the units' log-odds."""
    prior, kernel = composition.prior, composition.stacked_kernels.sum(axis=0)
    typical = regression.sizes_of(np.array(_TYPICAL_Z), prior.effect_scale) ** 2
    covariance = prior.intercept**2 + typical * kernel[np.ix_(seen.units, seen.units)] + seen.error
    evidence = sites.level_sites(seen.sides, seen.tallies, seen.lean, covariance)
    return problems(composition, seen.units, evidence, seen.error, prior)


def problems(
    composition: Composition,
    units: np.ndarray,
    evidence: sites.Sites,
    error: np.ndarray,
    prior: Prior,
) -> list[Problem]:
    """A regression for each split, on the records that bear on it."""
    by_split = []
    for value, precision in zip(evidence.value, evidence.precision, strict=True):
        used = precision > 0
        if used.any():
            noise = error[np.ix_(used, used)] + np.diag(1 / precision[used])
            rows = units[used], value[used], noise
        else:  # The sampler needs a row; this one leaves the prior as it is.
            rows = units[:1], np.zeros(1), np.full((1, 1), _NO_EVIDENCE)
        by_split.append(
            Problem(tuple(composition.kernels), composition.stacked_kernels, *rows, prior)
        )
    return by_split


@_one_thread()
def fit(
    composition: Composition,
    by_split: Sequence[Problem],
    sampling: Settings = regression.SAMPLING,
    near: Fitted | None = None,
    cache: bool = True,
) -> Fitted:
    """Fit each split, reusing the draws of ``near`` where importance sampling allows."""
    starts = near.splits if near else [None] * len(by_split)
    pairs = list(zip(by_split, starts, strict=True))
    splits = [
        regression.posterior(problem, sampling, start, cache)
        for problem, start in (pairs if near else progress.bar(pairs, label="Fitting splits"))
    ]
    return Fitted(composition, tuple(splits))

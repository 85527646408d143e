"""The compositional model: a regression at each split, of the level and of the sex contrast."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from mortaudit.core import progress
from mortaudit.inference.sampling import Settings
from mortaudit.suicide import regression, sites
from mortaudit.suicide.assumptions import Assumptions
from mortaudit.suicide.records import Record, error_covariance
from mortaudit.suicide.regression import Posterior, Problem
from mortaudit.suicide.states import kernels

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
class Design:
    """All that a fit needs but its evidence.

    Attributes:
        states: The states to estimate, as `states.member_states` gives them.
        assumptions: The priors.
        sampling: The sampler's effort and seed.
        cache: Whether fits go through the result cache.
    """

    states: pd.DataFrame
    assumptions: Assumptions
    sampling: Settings = regression.SAMPLING
    cache: bool = True

    @cached_property
    def kernels(self) -> np.ndarray:
        """``[effect, state, state]``."""
        return kernels(self.states)

    def positions(self, records: Sequence[Record]) -> np.ndarray:
        """Where each record's country is in ``states``."""
        return self.states.index.get_indexer([record.iso3 for record in records])


@dataclass(frozen=True, eq=False)
class Fitted:
    """The posterior at each split."""

    design: Design
    splits: tuple[Posterior, ...]

    @cached_property
    def widening(self) -> np.ndarray:
        """For each split, how much too narrow the model is for regions that it has not seen.

        It is found within this fit's own evidence, so a validation never scores what set it.
        """
        region = self.design.states["region"].to_numpy(str)
        return np.maximum(1, [s.surprise(region[s.problem.states]) for s in self.splits])

    @_one_thread()
    def logits(
        self,
        count: int,
        rng: np.random.Generator,
        extrapolated: np.ndarray,
        targets: np.ndarray | None = None,
    ) -> np.ndarray:
        """Joint draws ``[draw, target, split]``, widened for the targets that are extrapolated."""
        targets = np.arange(len(self.design.states)) if targets is None else targets
        draws = [
            split.draw(targets, count, rng, np.where(extrapolated, widen, 1.0))
            for split, widen in zip(self.splits, self.widening, strict=True)
        ]
        return np.stack(draws, axis=-1)


@_one_thread()
def level_problems(design: Design, records: Sequence[Record]) -> list[Problem]:
    """The evidence at each split on the log-odds of both sexes together."""
    assumed = design.assumptions
    error = error_covariance(records, assumed)
    at = design.positions(records)
    typical = regression.sizes_of(np.array(_TYPICAL_Z), assumed.effect_scale) ** 2
    prior = assumed.intercept**2 + typical * design.kernels.sum(axis=0)[np.ix_(at, at)]
    evidence = sites.level_sites(records, prior + error)
    return _problems(design, at, evidence, error, assumed.effect_scale, assumed.intercept)


def contrast_problems(design: Design, records: Sequence[Record]) -> list[Problem]:
    """The evidence at each split on the log odds ratio of women against men."""
    assumed = design.assumptions
    error = error_covariance(records, assumed) * assumed.sex_error_share**2
    at, evidence = design.positions(records), sites.contrast_sites(records)
    return _problems(design, at, evidence, error, assumed.sex_effect_scale, assumed.sex_intercept)


@_one_thread()
def fit(design: Design, problems: Sequence[Problem], near: Fitted | None = None) -> Fitted:
    """Fit each split, reusing the draws of ``near`` where importance sampling allows."""
    starts = near.splits if near else [None] * len(problems)
    pairs = list(zip(problems, starts, strict=True))
    splits = [
        regression.posterior(problem, design.sampling, start, design.cache)
        for problem, start in (pairs if near else progress.bar(pairs, label="Fitting splits"))
    ]
    return Fitted(design, tuple(splits))


def _problems(
    design: Design,
    at: np.ndarray,
    evidence: sites.Sites,
    error: np.ndarray,
    scale: float,
    intercept: float,
) -> list[Problem]:
    problems = []
    for value, precision in zip(evidence.value, evidence.precision, strict=True):
        used = precision > 0
        if used.any():
            noise = error[np.ix_(used, used)] + np.diag(1 / precision[used])
            rows = at[used], value[used], noise
        else:  # The sampler needs a row; this one leaves the prior as it is.
            rows = at[:1], np.zeros(1), np.full((1, 1), _NO_EVIDENCE)
        problems.append(Problem(design.kernels, *rows, scale, intercept))
    return problems

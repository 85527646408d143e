"""How much of a target population resembles what was observed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class StratumOverlap:
    """A source population against a target, both divided into the same strata.

    Attributes:
        table: By stratum: ``source_share``, ``target_share`` and ``observed``.
        unobserved_share: The share of the target in strata that the source lacks.
        distance: The total-variation distance: 0 for the same mix, 1 for nothing in common.
        effective_share: Kish's effective sample size, as a share of the source, once the source
            is weighted to the observed part of the target.
    """

    table: pd.DataFrame
    unobserved_share: float
    distance: float
    effective_share: float


@dataclass(frozen=True, eq=False)
class CovariateOverlap:
    """Source units against target units, both described by the same numeric covariates.

    Attributes:
        units: By target unit: ``outside_range`` (some covariate is beyond every source unit's),
            ``leverage`` (squared Mahalanobis distance from the source's centre, over the largest
            of any source unit) and ``extrapolated`` (outside the range, or leverage above 1).
        balance: By covariate: the weighted ``source_mean`` and ``target_mean``, and the
            ``outside_share`` of the target that is beyond the source's range.
        unobserved_share: The weighted share of the target that is extrapolated.
    """

    units: pd.DataFrame
    balance: pd.DataFrame
    unobserved_share: float


def stratum_overlap(source: pd.Series, target: pd.Series) -> StratumOverlap:
    """Compare two populations, each given as counts or shares indexed by stratum."""
    strata = target.index.union(source.index, sort=False)
    sizes = np.nan_to_num([side.reindex(strata).to_numpy(float) for side in (source, target)])
    if (sizes < 0).any() or not sizes.any(axis=1).all():
        raise ValueError("Each population needs sizes of zero or more, with a positive total.")
    held, wanted = sizes / sizes.sum(axis=1, keepdims=True)
    seen = held > 0
    reached, spread = wanted[seen].sum(), (wanted[seen] ** 2 / held[seen]).sum()
    table = {"target_share": wanted, "source_share": held, "observed": seen}
    return StratumOverlap(
        table=pd.DataFrame(table, index=strata),
        unobserved_share=float(wanted[~seen].sum()),
        distance=total_variation(held, wanted),
        effective_share=float(reached**2 / spread) if reached else 0.0,
    )


def total_variation(shares: np.ndarray, others: np.ndarray) -> float:
    """The share of one population that must change stratum to match another."""
    return float(np.abs(shares - others).sum() / 2)


def covariate_overlap(
    source: pd.DataFrame,
    target: pd.DataFrame,
    *,
    source_weights: ArrayLike | None = None,
    target_weights: ArrayLike | None = None,
) -> CovariateOverlap:
    """Find the target units for which a regression on the source must extrapolate.

    A unit can be within the range of each covariate and still be a combination never seen, so
    leverage is tested too (Cook's independent-variable hull).

    Args:
        source: A row for each observed unit and a column for each covariate.
        target: The same columns, for the units to predict.
        source_weights: The size of each source unit, such as its deaths; equal by default.
        target_weights: The same for the target.
    """
    seen = source.to_numpy(float)
    wanted = target[source.columns].to_numpy(float)
    if not (np.isfinite(seen).all() and np.isfinite(wanted).all()):
        raise ValueError("Every covariate must be known for every unit.")
    outside = (wanted < seen.min(axis=0)) | (wanted > seen.max(axis=0))

    centre, spread = seen.mean(axis=0), seen.std(axis=0)
    scale = np.where(spread > 0, spread, 1.0)
    whiten = np.linalg.pinv((seen - centre) / scale)

    def hat(rows: np.ndarray) -> np.ndarray:
        return np.square((rows - centre) / scale @ whiten).sum(axis=1)

    leverage = hat(wanted) / (hat(seen).max() or 1.0)
    extrapolated = outside.any(axis=1) | (leverage > 1 + 1e-9)
    units = {
        "outside_range": outside.any(axis=1),
        "leverage": leverage,
        "extrapolated": extrapolated,
    }
    balance = {
        "source_mean": _mean(seen, source_weights),
        "target_mean": _mean(wanted, target_weights),
        "outside_share": _mean(outside, target_weights),
    }
    return CovariateOverlap(
        units=pd.DataFrame(units, index=target.index),
        balance=pd.DataFrame(balance, index=source.columns),
        unobserved_share=float(_mean(extrapolated, target_weights)),
    )


def _mean(values: np.ndarray, weights: ArrayLike | None) -> np.ndarray:
    return np.average(values, axis=0, weights=None if weights is None else np.asarray(weights))

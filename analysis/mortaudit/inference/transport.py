"""Carrying a rate from the population that was observed to the one that is wanted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mortaudit.core.errors import InputError
from mortaudit.core.result import TAILS
from mortaudit.inference.overlap import StratumOverlap, stratum_overlap

UNOBSERVED_DOUBT = 10.0
"""An assumption: an unobserved stratum's odds are within this factor of the best guess."""


@dataclass(frozen=True, eq=False)
class Transported:
    """Draws of a count in the target.

    Attributes:
        observed: The part in strata that the source holds.
        assumed: The part in strata that it lacks.
        overlap: How the two populations compare.
    """

    observed: np.ndarray
    assumed: np.ndarray
    overlap: StratumOverlap

    @property
    def total(self) -> np.ndarray:
        """Draws of the whole count."""
        return np.asarray(self.observed + self.assumed)


def transport(
    rates: pd.DataFrame,
    source: pd.Series,
    target: pd.Series,
    rng: np.random.Generator,
    *,
    doubt: float = UNOBSERVED_DOUBT,
) -> Transported:
    """Reweight a posterior from the source's strata to the target's.

    A stratum that the source lacks is centred on its column of ``rates``, if a model has guessed
    one, and else on the source's overall rate. Either way its odds are then made uncertain by
    ``doubt``. All such strata err together, so dividing them finely cannot average the doubt away.

    Args:
        rates: A row for each draw and a column for each stratum, holding proportions.
        source: The size of each stratum in the source.
        target: The size of each stratum in the target.
        rng: The source of random draws.
        doubt: The factor within which an unobserved stratum's odds lie, with 95% probability.
    """
    if not 1 < doubt < np.inf:
        raise InputError("doubt must be above 1: an unobserved stratum is not known exactly.")
    if ((rates < 0) | (rates > 1)).any(axis=None):
        raise InputError("rates must be proportions from 0 to 1; divide a rate per 1,000 by 1,000.")
    for name, strata in (("target", target.index), ("rates", rates.columns)):
        if len(lacking := source.index[source > 0].difference(strata)):
            raise InputError(
                f"The source has the stratum {lacking[0]!r}, which {name} lacks; spell it alike."
            )
    if len(strange := rates.columns.difference([*target.index, *source.index])):
        raise InputError(
            f"rates has the stratum {strange[0]!r}, which target lacks; spell it alike."
        )
    overlap = stratum_overlap(source, target)
    strata = overlap.table
    sizes = target.reindex(strata.index, fill_value=0)
    seen, unseen = strata.index[strata["observed"]], strata.index[~strata["observed"]]

    known = rates[seen].to_numpy()
    overall = known @ strata.loc[seen, "source_share"].to_numpy()
    guesses = rates.reindex(columns=unseen).to_numpy(float)
    guesses = np.where(np.isnan(guesses), overall[:, None], guesses)
    assumed = scale_odds(guesses, doubt_factor(doubt, len(rates), rng)[:, None])
    return Transported(known @ sizes[seen].to_numpy(), assumed @ sizes[unseen].to_numpy(), overlap)


def relative_risks(risk: pd.Series, population: pd.Series, elasticity: float) -> pd.Series:
    """Each stratum's rate over the population's, where only the overall rate was measured.

    Args:
        risk: A known risk in each stratum, such as its mortality from all causes.
        population: The size of each stratum.
        elasticity: The outcome varies as ``risk`` to this power: 0 for the same rate everywhere,
            1 for a rate in proportion to the risk.
    """
    weights = risk**elasticity
    return weights / ((weights * population).sum() / population.sum())


def doubt_factor(factor: float, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Log-normal draws with median 1, of which 95% are within ``factor`` either way."""
    from scipy.special import ndtri

    return np.asarray(factor ** (rng.standard_normal(draws) / ndtri(TAILS[1])))


def scale_odds(share: np.ndarray, factor: np.ndarray | float) -> np.ndarray:
    """The share whose odds are ``factor`` times as high."""
    return np.asarray(share * factor / (1 - share + share * factor))

"""The model behind ``extrapolate``: a rate for each stratum, seen through an imperfect test.

`model` states it in PyMC. `posterior` samples the same density, written out with its gradient so
that nothing is compiled when it runs.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import helmert
from scipy.special import expit, logit

from mortaudit.inference.base_rate import Share
from mortaudit.inference.sampling import Density, Fit, Sampler, Settings

if TYPE_CHECKING:
    import pymc as pm

TYPICAL_SD = 5.0
"""The typical stratum's log-odds may be anything from 1 in 18,000 to its complement."""
STRATUM_SD = (np.log(1.3), 0.5)
"""Log-normal, from 0.5 to 3.5: strata are chosen because they differ, so they borrow little."""
STUDY_SD = (np.log(0.3), 0.8)
"""Log-normal, from 0.06 to 1.4: a study's odds are typically within a third of the average."""
SETTINGS = Settings(draws=1000, tune=400, target_accept=0.9)


@dataclass(frozen=True, eq=False)
class Cells:
    """The counts of each study in each stratum. Every array has the shape ``(cell,)``.

    Attributes:
        stratum: Each cell's position in ``strata``.
        study: Its position in ``studies``.
        events: Those whom the test flagged.
        total: Those who were tested.
    """

    strata: list[str]
    studies: list[str]
    stratum: np.ndarray
    study: np.ndarray
    events: np.ndarray
    total: np.ndarray
    sensitivity: Share
    specificity: Share


def model(cells: Cells) -> pm.Model:
    """The model, for prior and posterior predictive checks."""
    import pymc as pm

    coords = {"stratum": cells.strata, "study": cells.studies, "cell": range(len(cells.total))}
    with pm.Model(coords=coords) as stratified:
        typical = pm.Normal("typical", 0, TYPICAL_SD)
        stratum_sd = pm.LogNormal("stratum_sd", *STRATUM_SD)
        log_odds = pm.Normal("log_odds", typical, stratum_sd, dims="stratum")[cells.stratum]
        if len(cells.studies) > 1:
            study_sd = pm.LogNormal("study_sd", *STUDY_SD)
            log_odds += pm.ZeroSumNormal("study_effect", study_sd, dims="study")[cells.study]
        sensitivity, specificity = (
            pm.Beta(name, *share.beta) if share.beta else share.value
            for name, share in _accuracy(cells).items()
        )
        rate = pm.math.invlogit(log_odds)
        flagged = rate * sensitivity + (1 - rate) * (1 - specificity)
        pm.Binomial("events", cells.total, flagged, observed=cells.events, dims="cell")
    return stratified


def posterior(cells: Cells, *, cache: bool = True) -> Fit:
    """Draws of the model's variables. With one study, ``study_effect`` is zero."""
    return Sampler("extrapolation", lambda: density(cells), cells, SETTINGS).fit(cache=cache)


def _accuracy(cells: Cells) -> dict[str, Share]:
    return {"sensitivity": cells.sensitivity, "specificity": cells.specificity}


def density(cells: Cells) -> Density:
    """The posterior, in the coordinates that `kernels.stratified` describes."""
    from mortaudit.inference import kernels

    strata, shares = len(cells.strata), _accuracy(cells)
    basis = np.ascontiguousarray(helmert(len(cells.studies)).T)  # (study, study - 1), orthonormal
    betas = np.array([share.beta or (0.0, 0.0) for share in shares.values()])
    values = np.array([share.value for share in shares.values()])
    priors = np.array([TYPICAL_SD, *STRATUM_SD, *STUDY_SD])
    counts = cells.stratum, cells.study, cells.events.astype(float), cells.total.astype(float)

    def variables(points: np.ndarray) -> dict[str, np.ndarray]:
        accuracy = np.where(betas[:, 0] > 0, expit(points[..., 3:5]), values)
        return {
            "typical": points[..., 0],
            "stratum_sd": np.exp(points[..., 1]),
            "study_sd": np.exp(points[..., 2]),
            "sensitivity": accuracy[..., 0],
            "specificity": accuracy[..., 1],
            "log_odds": points[..., 5 : 5 + strata],
            "study_effect": points[..., 5 + strata :] @ basis.T,
        }

    events, total = (np.bincount(cells.stratum, count, strata) for count in counts[2:])
    log_odds = logit((events + 0.5) / (total + 1))
    accuracy = np.log((betas[:, 0] + 0.5) / (betas[:, 1] + 0.5))
    start = [log_odds.mean(), STRATUM_SD[0], STUDY_SD[0], *accuracy, *log_odds, *basis[0] * 0]
    return Density(
        lambda point: kernels.stratified(point, *counts, basis, betas, values, priors),
        np.array(start),
        variables,
    )

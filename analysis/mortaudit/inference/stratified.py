"""The model behind ``extrapolate``: a rate for each stratum, and an effect for each study.

`pymc_model` states it, and `posterior` draws from it directly. With one study those draws are
exact. With several, the studies' effects are integrated by Laplace's method.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit, logit, softmax

from mortaudit.core.errors import MortauditError
from mortaudit.inference.base_rate import Share

if TYPE_CHECKING:
    import pymc as pm

DRAWS = 10_000
STUDY_SD = 0.5
"""The mean of the exponential prior on how much the studies' log-odds differ."""
_STUDY_SDS = -STUDY_SD * np.log1p(-(np.arange(80) + 0.5) / 80)  # Its quantiles.
_NEWTON_STEPS = 200


@dataclass(frozen=True, eq=False)
class Cells:
    """The counts of each study in each stratum that was studied.

    Attributes:
        events: ``(stratum, study)``: those whom the test flagged.
        total: ``(stratum, study)``: those who were tested, or zero.
        population: ``(stratum,)``: the target's people.
    """

    strata: list[str]
    studies: list[str]
    events: np.ndarray
    total: np.ndarray
    population: np.ndarray
    sensitivity: Share
    specificity: Share

    @property
    def prior_events(self) -> np.ndarray:
        """``(stratum,)``: half an event in all, placed where an event would weigh most.

        Half an event in each stratum would add up to a bias, and rates that borrowed from one
        another would pull healthy strata towards the sick ones that studies seek out.
        """
        weights = self.population / self.total.sum(axis=1)
        return np.maximum(0.5 * weights / (weights.sum() or 1), 1e-3)


def pymc_model(cells: Cells) -> pm.Model:
    """The model, for prior and posterior predictive checks."""
    import pymc as pm

    with pm.Model(coords={"stratum": cells.strata, "study": cells.studies}) as stratified:
        flagged = pm.Beta("flagged", cells.prior_events, cells.prior_events, dims="stratum")
        log_odds = pm.math.logit(flagged)[:, None]
        if len(cells.studies) > 1:
            study_sd = pm.Exponential("study_sd", scale=STUDY_SD)
            log_odds += pm.Normal("study_effect", 0, study_sd, dims="study")
        pm.Binomial(
            "events",
            cells.total,
            logit_p=log_odds,
            observed=cells.events,
            dims=("stratum", "study"),
        )
        sensitivity, specificity = (
            pm.Beta(name, *share.beta) if share.beta else share.value
            for name, share in [
                ("sensitivity", cells.sensitivity),
                ("specificity", cells.specificity),
            ]
        )
        rate = (flagged + specificity - 1) / (sensitivity + specificity - 1)
        pm.Deterministic("rate", pm.math.clip(rate, 0, 1), dims="stratum")
    return stratified


def posterior(cells: Cells, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Draws of the log-odds of ``flagged``, ``(draw, stratum)``, and of ``study_sd``."""
    events = cells.events.sum(axis=1) + cells.prior_events
    others = (cells.total - cells.events).sum(axis=1) + cells.prior_events
    pooled = _log_gamma(events, rng) - _log_gamma(others, rng)  # The log-odds of a Beta.
    if len(cells.studies) == 1:
        return pooled, np.zeros(DRAWS)

    peaks = [_peak(cells, study_sd) for study_sd in _STUDY_SDS]
    chosen = rng.choice(len(peaks), DRAWS, p=softmax([peak.log_evidence for peak in peaks]))
    log_odds = pooled - np.log(events / others)
    for position in np.unique(chosen):
        peak, rows = peaks[position], chosen == position
        shifts = rng.multivariate_normal(np.zeros(len(cells.studies)), peak.covariance, rows.sum())
        log_odds[rows] += peak.log_odds - shifts @ peak.shares.T
    return log_odds, _STUDY_SDS[chosen]


def _log_gamma(shape: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Logs of gamma draws, which do not underflow for a small shape."""
    size = DRAWS, len(shape)
    return np.asarray(np.log(rng.gamma(shape + 1, size=size)) - rng.exponential(size=size) / shape)


@dataclass(frozen=True)
class _Peak:
    """The posterior's mode, given ``study_sd``.

    Attributes:
        log_odds: ``(stratum,)``.
        shares: ``(stratum, study)``: how far a stratum's log-odds fall as a study's effect rises.
        covariance: ``(study, study)``, of the effects.
    """

    log_odds: np.ndarray
    shares: np.ndarray
    covariance: np.ndarray
    log_evidence: float


def _peak(cells: Cells, study_sd: float) -> _Peak:
    # The prior on each stratum acts as one more study, whose effect is zero.
    events = np.column_stack([cells.events, cells.prior_events])
    total = np.column_stack([cells.total, 2 * cells.prior_events])
    log_odds, effects = logit(events.sum(axis=1) / total.sum(axis=1)), np.zeros(len(cells.studies))
    for _ in range(_NEWTON_STEPS):
        linear = log_odds[:, None] + np.append(effects, 0)
        residual, information = (
            events - total * expit(linear),
            total * expit(linear) * expit(-linear),
        )
        own, by_study = information.sum(axis=1), information[:, :-1]
        shares = by_study / own[:, None]
        precision = np.diag(by_study.sum(axis=0) + study_sd**-2) - by_study.T @ shares
        gradient = residual[:, :-1].sum(axis=0) - effects / study_sd**2
        effect_step = np.linalg.solve(precision, gradient - shares.T @ residual.sum(axis=1))
        step = residual.sum(axis=1) / own - shares @ effect_step
        if (largest := max(abs(step).max(), abs(effect_step).max())) < 1e-5:
            break
        log_odds, effects = (
            log_odds + step / max(largest, 1),
            effects + effect_step / max(largest, 1),
        )
    else:
        raise MortauditError("The studies contradict one another too far to be fitted together.")
    binomial = (events * linear - total * np.logaddexp(0, linear)).sum()
    prior = -((effects / study_sd) ** 2).sum() / 2 - len(effects) * np.log(study_sd)
    volume = -(np.log(own).sum() + np.linalg.slogdet(precision)[1]) / 2
    return _Peak(log_odds, shares, np.linalg.inv(precision), binomial + prior + volume)

"""Simple predictors of a state's mix, against which the models are scored."""

import numpy as np
import pandas as pd

from mortaudit.suicide.registration import FEWEST_DEATHS
from mortaudit.suicide.states import standardised

BASELINES = ("region_pooled", "region_mean", "regression")

_COVARIATES = ["agriculture", "urban", "gdp", "firearms"]
_INTERCEPT_SD, _EFFECT_SD = 3.0, 0.5
_LOG_CONCENTRATION = 3.0, 1.5
"""The mean and standard deviation of its prior."""


def concentrations(
    name: str, deaths: pd.DataFrame, states: pd.DataFrame, targets: pd.Index
) -> np.ndarray:
    """A baseline's prediction, as the parameters ``[target, method]`` of a Dirichlet.

    Args:
        name: ``naive``, or one of `BASELINES`.
        deaths: By state and method, what it may learn from.
        states: All states.
        targets: The states to predict.
    """
    if name == "regression":
        return _regression(deaths, states)[states.index.get_indexer(targets)]
    region = states["region"]
    rows = []
    for target in targets:
        peers = deaths[region[deaths.index] == region[target]] if name != "naive" else deaths
        if name == "region_mean":
            peers, everyone = (_large(part) for part in (peers, deaths))
            peers = peers if len(peers) else everyone if len(everyone) else deaths
            rows.append(peers.div(peers.sum(axis=1), axis=0).mean() * peers.sum(axis=None))
        else:
            rows.append((peers if len(peers) else deaths).sum())
    return np.array(rows) + 0.5


def _large(deaths: pd.DataFrame) -> pd.DataFrame:
    return deaths[deaths.sum(axis=1) >= FEWEST_DEATHS]


def _regression(deaths: pd.DataFrame, states: pd.DataFrame) -> np.ndarray:
    """A Dirichlet-multinomial regression on covariates, region and subregion, at its mode."""
    from scipy.optimize import minimize
    from scipy.special import digamma, gammaln, softmax

    places = pd.get_dummies(states[["region", "subregion"]])
    effects = np.hstack([standardised(states)[_COVARIATES], places]) * _EFFECT_SD
    design = np.hstack([np.full((len(states), 1), _INTERCEPT_SD), effects])
    seen, counts = design[states.index.get_indexer(deaths.index)], deaths.to_numpy(float)
    totals = counts.sum(axis=1)

    def dirichlet(standard: np.ndarray, rows: np.ndarray) -> np.ndarray:
        concentration = np.exp(_LOG_CONCENTRATION[0] + _LOG_CONCENTRATION[1] * standard[0])
        return concentration * softmax(rows @ standard[1:].reshape(-1, counts.shape[1]), axis=1)

    def loss(standard: np.ndarray) -> tuple[float, np.ndarray]:
        alpha = dirichlet(standard, seen)
        whole = alpha.sum(axis=1)
        fit = (gammaln(alpha + counts) - gammaln(alpha)).sum()
        fit += (gammaln(whole) - gammaln(whole + totals)).sum()
        pull = alpha * (digamma(alpha + counts) - digamma(alpha))
        by_logit = pull - alpha * (pull.sum(axis=1) / whole)[:, None]
        by_whole = pull.sum() + whole @ (digamma(whole) - digamma(whole + totals))
        slope = np.append(_LOG_CONCENTRATION[1] * by_whole, seen.T @ by_logit)
        return standard @ standard / 2 - fit, standard - slope

    start = np.zeros(1 + design.shape[1] * counts.shape[1])
    return dirichlet(minimize(loss, start, jac=True, method="L-BFGS-B").x, design)

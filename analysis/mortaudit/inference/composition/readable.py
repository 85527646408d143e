"""The compositional model with nothing integrated out. Importing this loads PyMC."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from mortaudit.inference.composition.model import DRIFT_SPREAD, Composition
from mortaudit.inference.composition.observations import Observations
from mortaudit.inference.composition.regression import SPREAD

_JITTER = 1e-8


def pymc_model(composition: Composition, seen: Observations) -> pm.Model:
    """The model, for predictive checks. Counts that are not whole are rounded.

    A record is binomial at each split, unless it gives only sums of categories that straddle them.
    Then it is ``grouped``, and multinomial.
    """
    tree, prior = composition.tree, composition.prior
    grouped = np.array([tally.entangled.any() for tally in seen.tallies])
    units = composition.regions.index
    measured_units = units[seen.design[:, : len(units)].argmax(axis=1)]
    records = np.array([f"{unit} {number}" for number, unit in enumerate(measured_units, 1)])
    terms = [*units, *(f"shared {n + 1}" for n in range(seen.design.shape[1] - len(units)))]
    error, change = np.zeros((2, len(records), len(records)))
    for block in seen.blocks:
        at = np.ix_(block.records, block.records)
        error[at], change[at] = block.error, block.drift
    coords = {
        "category": tree.categories,
        "split": [f"{first} | {second}" for first, second in tree.splits],
        "effect": list(composition.kernels),
        "unit": units,
        "term": terms,
        "record": records,
        "counted": records[~grouped],
        "grouped": records[grouped],
        "group": range(len(tree.categories)),
    }

    def shares_of(logits: pt.TensorVariable) -> pt.TensorVariable:
        first, second = 1.0 * tree.sides.transpose(1, 0, 2)
        return pt.exp(-pt.softplus(-logits) @ first - pt.softplus(logits) @ second)

    def correlated(name: str, covariance: np.ndarray) -> pt.TensorVariable:
        factor = np.linalg.cholesky(covariance + _JITTER * np.eye(len(records)))
        return factor @ pm.Normal(name, dims=("record", "split"))

    with pm.Model(coords=coords) as model:
        raw_size = pm.Normal("raw_size", dims=("split", "effect"))
        size = prior.effect_scale * pt.softplus(SPREAD * raw_size)
        size = pm.Deterministic("size", size, dims=("split", "effect"))
        covariance = composition.known + pt.tensordot(size**2, composition.stacked_kernels, 1)
        covariance += _JITTER * np.eye(len(terms))
        log_odds = pm.MvNormal("log_odds", 0, cov=covariance, dims=("split", "term"))
        pm.Deterministic("share", shares_of(log_odds.T[: len(units)]), dims=("unit", "category"))

        measured = seen.design @ log_odds.T + seen.lean + correlated("raw_error", error)
        if prior.drift:
            drift = pm.LogNormal("drift", np.log(prior.drift), DRIFT_SPREAD, dims="split")
            measured += drift * correlated("raw_change", change)  # [record, split]
        if not grouped.all():
            sides = seen.sides[~grouped].round()
            pm.Binomial(
                "first_side",
                sides.sum(axis=-1),
                logit_p=measured[~grouped],
                observed=sides[..., 0],
                dims=("counted", "split"),
            )
        if grouped.any():
            deaths = np.zeros((grouped.sum(), len(tree.categories)))
            groups = np.full((*deaths.shape, len(tree.categories)), _JITTER)
            for row, record in enumerate(np.flatnonzero(grouped).tolist()):
                tally = seen.tallies[record]
                deaths[row, : len(tally.deaths)] = tally.deaths.round()
                groups[row, : len(tally.deaths)] = tally.groups
            chances = (groups * shares_of(measured[grouped])[:, None]).sum(axis=-1)
            chances /= chances.sum(axis=-1, keepdims=True)
            dims = ("grouped", "group")
            pm.Multinomial("deaths", deaths.sum(axis=1), chances, observed=deaths, dims=dims)
    return model

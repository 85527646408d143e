"""The compositional model with nothing integrated out. Importing this loads PyMC."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from mortaudit.inference.composition.model import Composition, Observations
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
    records = np.array([f"{units[at]} {number}" for number, at in enumerate(seen.units, 1)])
    coords = {
        "category": tree.categories,
        "split": [f"{first} | {second}" for first, second in tree.splits],
        "effect": list(composition.kernels),
        "unit": units,
        "record": records,
        "counted": records[~grouped],
        "grouped": records[grouped],
        "group": range(len(tree.categories)),
    }

    def shares_of(logits: pt.TensorVariable) -> pt.TensorVariable:
        first, second = 1.0 * tree.sides.transpose(1, 0, 2)
        return pt.exp(-pt.softplus(-logits) @ first - pt.softplus(logits) @ second)

    with pm.Model(coords=coords) as model:
        raw_size = pm.Normal("raw_size", dims=("split", "effect"))
        size = prior.effect_scale * pt.softplus(SPREAD * raw_size)
        size = pm.Deterministic("size", size, dims=("split", "effect"))
        covariance = prior.intercept**2 + pt.tensordot(size**2, composition.stacked_kernels, 1)
        covariance += _JITTER * np.eye(len(units))
        log_odds = pm.MvNormal("log_odds", 0, cov=covariance, dims=("split", "unit"))
        pm.Deterministic("share", shares_of(log_odds.T), dims=("unit", "category"))

        raw_error = pm.Normal("raw_error", dims=("record", "split"))
        error = np.linalg.cholesky(seen.error + _JITTER * np.eye(len(records))) @ raw_error
        measured = log_odds.T[seen.units] + seen.lean + error  # [record, split]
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
            for row, at in enumerate(np.flatnonzero(grouped).tolist()):
                tally = seen.tallies[at]
                deaths[row, : len(tally.deaths)] = tally.deaths.round()
                groups[row, : len(tally.deaths)] = tally.groups
            chances = (groups * shares_of(measured[grouped])[:, None]).sum(axis=-1)
            chances /= chances.sum(axis=-1, keepdims=True)
            dims = ("grouped", "group")
            pm.Multinomial("deaths", deaths.sum(axis=1), chances, observed=deaths, dims=dims)
    return model

"""The world's shares from separate batches of the draws, whose scatter is their noise."""

from dataclasses import replace

import numpy as np

from mortaudit.inference.composition.model import Fitted
from mortaudit.inference.composition.regression import Posterior
from mortaudit.inference.noise import BATCHES, batches
from mortaudit.suicide.estimate import DRAWS, Estimate
from mortaudit.suicide.evidence import EXTRAPOLATED
from mortaudit.suicide.tree import METHODS, TREE


def batch_shares(estimate: Estimate, name: str) -> np.ndarray:
    """A model's mean shares ``[batch, state, method]``.

    A batch repeats every step that follows the sampler on its own part of the sampler's draws:
    the importance weights, the widening and the states' draws. Estimates share their random
    numbers batch by batch, as they do in `Estimate.logits`.
    """
    if name == "naive":
        parts = batches(estimate.logits(name)[:, :1])
    else:
        extrapolated = (estimate.evidence.basis(name) == EXTRAPOLATED).to_numpy()
        rng = np.random.default_rng([estimate.sampling.seed, *b"batches"])
        parts = [
            Fitted(estimate.world, splits).logits(DRAWS // BATCHES, rng, extrapolated)
            for splits in zip(*map(_divided, estimate.fitted(name).splits), strict=True)
        ]
    means = np.stack([TREE.shares_of(logits).mean(axis=0) for logits in parts])
    return np.broadcast_to(means, (BATCHES, len(estimate.evidence.states), len(METHODS)))


def _divided(whole: Posterior) -> list[Posterior]:
    # Over a whole run, even slight reweighting changes which draws a prediction picks. A batch is
    # too short for that, and would hide its noise, so a reweighted batch is made to pick others.
    order = np.roll(np.arange(len(whole.z)), 1 if whole.pareto_k else 0)
    return [
        replace(whole, z=z, weights=weights / weights.sum(), picked=whole.picked // BATCHES)
        for z, weights in zip(batches(whole.z[order]), batches(whole.weights[order]), strict=True)
    ]

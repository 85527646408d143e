"""Where one more study would narrow the world's estimate most."""

import numpy as np
import pandas as pd

from mortaudit.inference.noise import batches, noise_of
from mortaudit.suicide.estimate import HEADLINE, Estimate
from mortaudit.suicide.evidence import OBSERVED
from mortaudit.suicide.tree import METHODS, SPLITS, TREE

MOST_VALUABLE = 10
STUDY_SIZE = 500
STUDY_REACH = 0.1
"""The most of a year's suicides that a study is taken to reach."""
STUDY_KIND = "verbal autopsy"
_PESTICIDE = METHODS.index("pesticide")


def value_of_information(estimate: Estimate, shares: np.ndarray) -> pd.DataFrame:
    """The states in which a national study would narrow the world's estimate most.

    The study has `STUDY_SIZE` suicides, or all within `STUDY_REACH`, and errs as its kind does.
    The variance of the world's shares that its result explains, by regression over the draws, is
    what it would remove (Strong et al. 2015), with what it would teach about other states.
    ``narrowing`` is the fall in the standard deviation over all methods. States share a ``rank``
    until one is below the first of them by more than the simulation's noise.
    """
    evidence = estimate.evidence
    table = evidence.states[["name", "suicides"]].assign(basis=evidence.basis(HEADLINE))
    wanted = ((table["basis"] != OBSERVED) & (table["suicides"] > 0)).to_numpy()
    table = table[wanted].assign(
        study_size=np.ceil(STUDY_REACH * table["suicides"]).clip(upper=STUDY_SIZE)
    )
    sides = TREE.split_counts(shares.mean(axis=0)[wanted] * table[["study_size"]].to_numpy())
    kind = evidence.assumptions.sources[STUDY_KIND]
    error = (
        (1 / sides).sum(axis=-1)
        + kind.bias**2
        + kind.noise**2
        + evidence.assumptions.report_noise**2
    )
    world, own = estimate.world.overall(shares), TREE.logits_of(shares[:, wanted])
    table["narrowing"], table["narrowing_pesticide"] = _narrowing(world, own, error)
    runs = zip(batches(world), batches(own), strict=True)
    by_batch = np.stack([_narrowing(*run, error)[0] for run in runs])
    table["noise"] = noise_of(by_batch)
    table["rank"] = _ranks(table["narrowing"].to_numpy(), by_batch)
    best = table.nlargest(MOST_VALUABLE, "narrowing")
    best["tied"] = best["rank"].map(table["rank"].value_counts()) - 1
    return best.reset_index()


def _narrowing(world: np.ndarray, own: np.ndarray, error: np.ndarray) -> np.ndarray:
    """``[all methods or pesticide, state]``.

    Args:
        world: Its shares ``[draw, method]``.
        own: Log-odds ``[draw, state, split]``.
        error: The variance ``[state, split]`` with which a study would measure them.
    """
    world, own = world - world.mean(axis=0), (own - own.mean(axis=0)).transpose(1, 2, 0)
    spread, covariance = own @ own.mT / len(world), own @ world / len(world)
    gain = np.linalg.inv(spread + error[..., None] * np.eye(SPLITS))
    explained = (covariance * (gain @ covariance)).sum(axis=1)
    variance = world.var(axis=0)
    # A regression explains this much of pure noise.
    explained -= np.outer(np.linalg.trace(gain @ spread), variance) / len(world)
    shares = explained.sum(axis=1) / variance.sum(), explained[:, _PESTICIDE] / variance[_PESTICIDE]
    return 1 - np.sqrt(1 - np.clip(shares, 0, 1))


def _ranks(values: np.ndarray, by_batch: np.ndarray) -> np.ndarray:
    ranks, first, rank = np.zeros(len(values), int), None, 1
    for place, state in enumerate(np.argsort(-values), 1):
        if first is None or values[first] - values[state] > noise_of(
            by_batch[:, first] - by_batch[:, state]
        ):
            first, rank = state, place
        ranks[state] = rank
    return ranks

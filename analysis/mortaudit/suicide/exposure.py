"""How much of the estimate is data."""

import numpy as np
import pandas as pd

from mortaudit.core.frames import to_pandas
from mortaudit.inference.noise import noise_of
from mortaudit.inference.overlap import covariate_overlap
from mortaudit.sources import reference
from mortaudit.suicide import areas, registration
from mortaudit.suicide.batches import batch_shares
from mortaudit.suicide.estimate import HEADLINE, MODELS, Estimate
from mortaudit.suicide.evidence import OBSERVED, Evidence
from mortaudit.suicide.states import COVARIATES, standardised
from mortaudit.suicide.tree import METHODS

MOST_VALUABLE = 10
STEPS = {"covariates": ("naive", "adjusted"), "outside_evidence": ("adjusted", "full")}
_PESTICIDE = METHODS.index("pesticide")


def steps(estimate: Estimate, estimates: pd.DataFrame) -> pd.DataFrame:
    """The world's share in each model, the two steps between them, and each step's noise."""
    world = estimates[(estimates["area"] == areas.WORLD) & (estimates["sex"] == "all")]
    table = world.pivot(index="method", columns="model", values="share").loc[METHODS, MODELS]
    suicides = estimate.evidence.states["suicides"].fillna(0)
    by_batch = {name: np.average(batch_shares(estimate, name), 1, suicides) for name in MODELS}
    for step, (start, end) in STEPS.items():
        table[step] = table[end] - table[start]
    for step, (start, end) in STEPS.items():
        table[f"{step}_noise"] = noise_of(by_batch[end] - by_batch[start])
    return table.rename_axis(columns=None).reset_index()


def overlap(evidence: Evidence) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each state against the observed ones, and each covariate's balance between the two."""
    states, basis = evidence.states, evidence.basis(HEADLINE)
    suicides, scaled = states["suicides"].fillna(0), standardised(states)
    seen = basis == OBSERVED
    if not seen.any():
        seen = pd.Series(states.index.isin(evidence.reporting.index), states.index)
    # A death in each state keeps the weights from all being zero.
    found = covariate_overlap(scaled[seen], scaled, target_weights=suicides + 1e-9)
    by_state = states[["name", "region", "income", "suicides", *COVARIATES]].assign(
        basis=basis,
        world_share=suicides / suicides.sum(),
        outside_range=found.units["outside_range"],
        unlike=found.units["extrapolated"],
        leverage=found.units["leverage"],
        studies=pd.Series([record.iso3 for record in evidence.studies]).value_counts(),
    )
    by_state = by_state.fillna({"studies": 0}).astype({"studies": int})
    by_state = by_state.join(evidence.reporting[["first_year", "last_year", "missing"]])

    def mean(chosen: pd.Series) -> pd.Series:
        return suicides[chosen] @ states.loc[chosen, list(COVARIATES)] / suicides[chosen].sum()

    balance = pd.DataFrame(
        {
            "title": COVARIATES,
            "observed": mean(seen),
            "elsewhere": mean(~seen),
            "outside_share": found.balance["outside_share"],
        }
    )
    return by_state.reset_index(), balance.rename_axis("covariate").reset_index()


def bounds(evidence: Evidence) -> pd.DataFrame:
    """What each share must lie between, whatever the unrecorded suicides were (Manski 1989).

    They take only WHO's totals and the window's recorded deaths as true.
    """
    states = evidence.states
    known = registration.known_shares(evidence.counts, states, evidence.window)
    weights = areas.groups(states) * states["suicides"].fillna(0)
    least = pd.concat([weights.div(weights.sum(axis=1), axis=0) @ known, known])
    most = least.add(1 - least.sum(axis=1), axis=0).clip(upper=1)
    table = pd.DataFrame({"least": least.stack(), "most": most.stack()})
    return table.rename_axis(["area", "method"]).reset_index()


def comparison(estimates: pd.DataFrame) -> pd.DataFrame:
    """Published shares of suicides by pesticide, beside the headline model's for the same area."""
    ours = estimates.query(f"model == '{HEADLINE}' and sex == 'all' and method == 'pesticide'")
    ours = ours.set_index("area")[["share", "lower", "upper"]].add_prefix("our_")
    return to_pandas(reference.bundled("suicide/published.csv")).join(ours, "area", "inner")


def value_of_information(estimate: Estimate, shares: np.ndarray) -> pd.DataFrame:
    """The states whose reporting would narrow the world's estimate most.

    The variance of the world's shares that a state's own shares explain, by regression over the
    draws, is what knowing them would remove (Strong et al. 2014). That includes what the state
    would teach about others. ``narrowing`` is the fall in the standard deviation over all methods.
    """
    evidence, world = estimate.evidence, estimate.world.overall(shares)
    world = world - world.mean(axis=0)
    own = (shares - shares.mean(axis=0))[..., :-1].transpose(1, 2, 0)
    products = own @ world
    slopes = np.linalg.pinv(own @ own.transpose(0, 2, 1), hermitian=True) @ products
    spread = (world**2).sum(axis=0)
    left = (spread - (slopes * products).sum(axis=1)) / (1 - own.shape[1] / (len(world) - 1))
    table = evidence.states[["name", "suicides"]].assign(
        basis=evidence.basis(HEADLINE),
        narrowing=1 - np.sqrt(np.minimum(1, left.sum(axis=1) / spread.sum())),
        narrowing_pesticide=1 - np.sqrt(np.minimum(1, left[:, _PESTICIDE] / spread[_PESTICIDE])),
    )
    return table[table["basis"] != OBSERVED].nlargest(MOST_VALUABLE, "narrowing").reset_index()

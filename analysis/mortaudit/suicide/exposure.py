"""How much of the estimate is data."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mortaudit.core.frames import to_pandas
from mortaudit.inference.noise import noise_of
from mortaudit.inference.overlap import covariate_overlap
from mortaudit.sources import reference
from mortaudit.suicide import areas, registration
from mortaudit.suicide.estimate import HEADLINE, MODELS
from mortaudit.suicide.evidence import EXTRAPOLATED, INFORMED, OBSERVED, Evidence
from mortaudit.suicide.records import by_series
from mortaudit.suicide.states import COVARIATES, standardised
from mortaudit.suicide.tree import METHODS

STEPS = {"covariates": ("naive", "adjusted"), "outside_evidence": ("adjusted", "full")}
FOOTINGS = (OBSERVED, "national studies", "local studies", EXTRAPOLATED)


def steps(estimates: pd.DataFrame, by_batch: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """The world's share in each model, the two steps between them, and each step's noise."""
    world = estimates[(estimates["area"] == areas.WORLD) & (estimates["sex"] == "all")]
    table = world.pivot(index="method", columns="model", values="share").loc[METHODS, MODELS]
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
    by_state = states[["name", "region", "income", "suicides", *COVARIATES, "imputed"]].assign(
        basis=basis,
        apart=evidence.apart != "",
        world_share=suicides / suicides.sum(),
        outside_range=found.units["outside_range"],
        unlike=found.units["extrapolated"],
        leverage=found.units["leverage"],
        studies=pd.Series(
            [series[0].iso3 for series in by_series(evidence.studies)]
        ).value_counts(),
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


def rests_on(evidence: Evidence) -> pd.DataFrame:
    """By method and ``basis``, the number of ``states`` and their share of the world's suicides."""
    basis, suicides = evidence.method_basis(HEADLINE), evidence.states["suicides"].fillna(0)
    national = evidence.studied(national=True)
    informed = basis == INFORMED
    cases = basis == OBSERVED, informed & national, informed & ~national, basis == EXTRAPOLATED
    parts = {
        name: pd.DataFrame({"states": held.sum(), "world_share": suicides @ held / suicides.sum()})
        for name, held in zip(FOOTINGS, cases, strict=True)
    }
    table = pd.concat(parts, names=["basis", "method"]).swaplevel()
    return table.loc[list(METHODS)].reset_index()

"""Suicide methods as a composition: its level, and the contrast between the sexes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mortaudit.inference.composition import model, sites
from mortaudit.inference.composition.model import Composition, Observations
from mortaudit.inference.composition.regression import Prior, Problem
from mortaudit.suicide.assumptions import Assumptions
from mortaudit.suicide.records import Record, error_covariance
from mortaudit.suicide.states import EFFECTS, kernels
from mortaudit.suicide.tree import TREE


def of_states(states: pd.DataFrame, assumed: Assumptions, totals: np.ndarray) -> Composition:
    """The mix in these states, given their suicides ``[draw, state]``."""
    effects = dict(zip(EFFECTS, kernels(states), strict=True))
    prior = Prior(assumed.effect_scale, assumed.intercept)
    return Composition(TREE, states["region"], effects, totals, prior)


def observations(
    world: Composition, records: Sequence[Record], assumed: Assumptions
) -> Observations:
    """What the records say of both sexes together."""
    return Observations(
        units=world.regions.index.get_indexer([record.iso3 for record in records]),
        tallies=[record.tally for record in records],
        sides=np.stack([record.sides[0] for record in records]),
        lean=np.stack([record.lean for record in records]),
        error=error_covariance(records, assumed),
    )


def problems(
    world: Composition, records: Sequence[Record], assumed: Assumptions, contrast: bool = False
) -> list[Problem]:
    """The evidence at each split on the log-odds, or on the log odds ratio of women against men."""
    seen = observations(world, records, assumed)
    if not contrast:
        return model.level_problems(world, seen)
    evidence = sites.contrast_sites(np.stack([record.sides[1:] for record in records]))
    prior = Prior(assumed.sex_effect_scale, assumed.sex_intercept)
    return model.problems(
        world, seen.units, evidence, seen.error * assumed.sex_error_share**2, prior
    )

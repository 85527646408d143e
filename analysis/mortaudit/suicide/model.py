"""Suicide methods as a composition: its level, and the contrast between the sexes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mortaudit.core.years import Window
from mortaudit.inference.composition import model, sites
from mortaudit.inference.composition.model import Composition, Prior
from mortaudit.inference.composition.observations import Block, Observations
from mortaudit.inference.composition.regression import Problem
from mortaudit.suicide import change, choices
from mortaudit.suicide.evidence import Evidence
from mortaudit.suicide.records import REGISTRATION, Record, by_series, pooled, source_errors
from mortaudit.suicide.registration import OLDEST
from mortaudit.suicide.states import EFFECTS, SHARED, kernels
from mortaudit.suicide.tree import SPLITS, TREE


def of_states(evidence: Evidence, totals: np.ndarray) -> Composition:
    """The mix in the evidence's states, given their suicides ``[draw, state]``."""
    states, assumed, apart = evidence.states, evidence.assumptions, evidence.apart.to_numpy(str)
    effects = dict(zip(EFFECTS, kernels(states, apart), strict=True))
    together = (apart[:, None] == apart) & (apart != "")
    fixed = np.pad(assumed.apart_effect**2 * together, (0, len(SHARED)))
    fixed[-1, -1] = assumed.trend**2
    prior = Prior(assumed.effect_scale, assumed.intercept, assumed.drift)
    return Composition(TREE, states["region"], effects, totals, prior, fixed)


def observations(evidence: Evidence, records: Sequence[Record]) -> Observations:
    """What the records say of both sexes together."""
    # Studies of one kind share a bias, which ties all the states that have any into one block.
    studied = {record.iso3 for record in records if record.source != REGISTRATION}
    together, blocks = defaultdict(list), []
    for position, record in enumerate(records):
        together["" if record.iso3 in studied else record.iso3].append(position)
    for positions in together.values():
        own = [records[position] for position in positions]
        fluctuation, drift = change.covariances(own, evidence.window, evidence.assumptions)
        error = source_errors(own, evidence.assumptions) + fluctuation
        blocks.append(Block(np.array(positions), error, drift))
    return Observations(
        design=change.design(records, evidence.apart, evidence.window),
        tallies=[record.tally for record in records],
        sides=np.stack([record.sides[0] for record in records]),
        lean=np.stack([record.lean for record in records]),
        blocks=blocks,
    )


def level(world: Composition, evidence: Evidence, records: Sequence[Record]) -> list[Problem]:
    """The evidence at each split on the log-odds."""
    records = with_sums_pooled(records, evidence.window)
    seen = observations(evidence, records)
    return model.level_problems(world, seen, choices.alternatives(evidence, records, seen.design))


def with_sums_pooled(records: Sequence[Record], window: Window) -> list[Record]:
    """Pool a series' reports that give only sums of methods across splits.

    The splits are fitted apart, so such a sum, repeated, would seem to settle each of its parts.
    The reports nearest the window make one record, and each decade beyond them another.
    """
    plain: list[Record] = []
    sums: dict[tuple, list[Record]] = defaultdict(list)
    for record in records:
        alike = record.series, record.tally.groups.tobytes()
        (sums[alike] if record.tally.entangled.any() else plain).append(record)
    periods = defaultdict(list)
    for alike, reports in sums.items():
        nearest = min(report.distance(window) for report in reports)
        for report in reports:
            periods[alike, math.ceil((report.distance(window) - nearest) / OLDEST)].append(report)
    return [*plain, *map(pooled, periods.values())]


def contrast(world: Composition, evidence: Evidence, records: Sequence[Record]) -> list[Problem]:
    """The evidence at each split on the log odds ratio of women against men, which has no trend.

    One year's table is often too sparse for an odds ratio, so each series pools its nearest years.
    """
    assumed, window, sums = evidence.assumptions, evidence.window, []
    for series in by_series(records):
        series.sort(key=lambda record: (not record.sides[1:].any(), record.distance(window)))
        sums.append(
            pooled([r for r in series if r.distance(window) <= series[0].distance(window) + OLDEST])
        )
    seen, part = observations(evidence, sums), assumed.sex_error_share
    seen = replace(
        seen,
        design=seen.design * (np.arange(seen.design.shape[1]) < len(evidence.states)),
        blocks=[block._replace(error=part**2 * block.error) for block in seen.blocks],
    )
    return model.problems(
        replace(world, prior=Prior(assumed.sex_effect_scale, assumed.sex_intercept), fixed=0.0),
        seen,
        sites.contrast_sites(np.stack([record.sides[1:] for record in sums])),
        np.full(SPLITS, part * assumed.drift),
    )

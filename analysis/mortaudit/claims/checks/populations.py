"""Checks of a claim against the population to which it is applied."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from mortaudit.claims import pooled
from mortaudit.claims.checks.case import Case
from mortaudit.claims.checks.limits import LIMITS
from mortaudit.claims.population import Population
from mortaudit.claims.schema import Claim
from mortaudit.claims.wording import about, rate
from mortaudit.core.check import Unanswered
from mortaudit.core.finding import Finding, Severity
from mortaudit.core.words import listing, number, percent
from mortaudit.inference.intervals import count_upper_limit
from mortaudit.inference.overlap import stratum_overlap, total_variation

_NAMED_GROUPS = 3


class Margin(NamedTuple):
    """One label of one dimension, such as all those aged 85 and over. Unknown deaths are NaN."""

    dimension: str
    group: str
    size: float
    deaths: float
    deaths_variance: float
    source_share: float
    target_share: float

    @property
    def under_represented(self) -> bool:
        """Whether the studies held clearly less than their share of it."""
        return self.source_share < LIMITS["under_represented"] * self.target_share

    @property
    def most_deaths(self) -> float:
        """The upper limit of its deaths, from the effective number that were sampled."""
        weight = self.deaths_variance / self.deaths if self.deaths_variance else 1.0
        return weight * float(count_upper_limit(self.deaths / weight))


def all_deaths(claim: Claim, population: Population) -> float | None:
    """Deaths from all causes in the target: as stated, or else at its groups' mortality."""
    if claim.target.deaths or population.mortality is None:
        return claim.target.deaths
    totals = population.groups.sum()
    return float(totals["deaths"] / totals["size"] * claim.target.size)


def margins(claim: Claim, population: Population) -> list[Margin]:
    """The headline's studies against the target, on each dimension alone."""
    groups = population.groups.to_numpy()
    table = np.column_stack([groups, _source(claim, population), groups[:, 0] / groups[:, 0].sum()])
    return [
        Margin(dimension.replace("_", " "), label, *table[member].sum(axis=0).tolist())
        for dimension, members in population.members.items()
        for label, member in members.items()
    ]


def base_rate(case: Case) -> Iterator[Finding]:
    """The claim beside deaths from all causes, overall and in its low-risk groups."""
    claim, population, _ = case
    total = all_deaths(claim, population)
    if total is None:
        raise Unanswered("target.deaths")
    for figure in claim.figures:
        if figure.outcome != "deaths":
            continue
        share = figure.deaths / total
        if share > LIMITS["large_share_of_deaths"]:
            severity: Severity = "error" if share > 1 else "warning"
            message = (
                f"{figure.name}, {number(figure.deaths)}, would be {percent(share)} of the "
                f"{number(total)} deaths from all causes in that population."
            )
            figures = {"share_of_deaths": share, "all_deaths": total}
            yield Finding("base_rate", severity, figure.name, message, figures)

    if claim.terms:
        return
    # An average rate exceeds some group's mortality harmlessly if the studies held their share
    # of that group. It misleads where it is carried to a group that they largely missed.
    claimed = claim.published.deaths / claim.target.size
    for row in sorted(margins(claim, population), key=lambda row: row.deaths / row.size):
        implied = claimed * row.size
        if not (row.under_represented and implied > row.most_deaths):
            continue
        known = f"there are {number(row.deaths)}"
        if row.deaths_variance:
            known = f"a survey finds about {about(row.deaths)} (at most {about(row.most_deaths)})"
        message = (
            f"Applied to the {claim.target.unit} whose {row.dimension} is {row.group}, the rate "
            f"of {rate(claimed, 2)} gives {about(implied)} deaths, where {known} from all causes."
        )
        figures = {"implied": implied, "all_deaths": row.deaths, "at_most": row.most_deaths}
        yield Finding("base_rate", "warning", f"{row.dimension}: {row.group}", message, figures)


def population_mismatch(case: Case) -> Iterator[Finding]:
    """The studies' mix against the target's, and the part of the target that none observed."""
    claim, population, _ = case
    if not population.members:
        raise Unanswered("target.groups")
    every, unit = margins(claim, population), claim.target.unit
    found = [
        finding
        for _, rows in groupby(every, key=lambda row: row.dimension)
        for finding in _mismatch(list(rows), unit)
    ]
    yield from sorted(found, key=lambda finding: -finding.figures["distance"])

    unobserved = stratum_overlap(
        _source(claim, population), population.groups["size"]
    ).unobserved_share
    if unobserved > LIMITS["unobserved_share"]:
        bare = [r for r in every if r.source_share <= LIMITS["unobserved_share"] * r.target_share]
        largest = sorted(bare, key=lambda row: -row.size)[:_NAMED_GROUPS]
        names = listing((f"{row.dimension} is {row.group}" for row in largest), "or whose")
        chiefly = f", including virtually all whose {names}" if largest else ""
        message = f"No study observed {percent(unobserved)} of the target's {unit}{chiefly}."
        figures = {"unobserved_share": unobserved}
        yield Finding("population_mismatch", "warning", "unobserved groups", message, figures)


def _mismatch(rows: list[Margin], unit: str) -> Iterator[Finding]:
    """The finding for one dimension, if there is one."""
    source, target, deaths = np.array([(r.source_share, r.target_share, r.deaths) for r in rows]).T
    distance = total_variation(source, target)
    missed = any(r.under_represented and r.target_share >= LIMITS["large_group"] for r in rows)
    if distance <= LIMITS["mix_distance"] and not missed:
        return
    # With two groups the gaps mirror each other, and the smaller group is the telling one.
    worst = rows[int(np.argmax(np.abs(source - target) - 1e-9 * target))]
    message = (
        f"The studies differ from the target by {worst.dimension}: the group {worst.group} is "
        f"{percent(worst.source_share)} of their {unit}, as the claim weights them, but "
        f"{percent(worst.target_share)} of the target's"
    )
    figures = {
        "distance": distance,
        **{name: getattr(worst, name) for name in ("group", "source_share", "target_share")},
    }
    if deaths.sum() > 0:
        figures["mortality_ratio"] = ratio = float(source / target @ deaths / deaths.sum())
        message += f", and their whole mix by {worst.dimension} has {ratio:.2f} times its mortality"
    yield Finding("population_mismatch", "warning", worst.dimension, f"{message}.", figures)


def _source(claim: Claim, population: Population) -> pd.Series:
    studies = claim.behind(claim.published)
    return population.mix(studies, pooled.weights(claim.published, studies))

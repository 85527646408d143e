"""Checks of a claim against the population to which it is applied."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mortaudit.core.finding import Finding, Severity
from mortaudit.core.words import listing, number, percent
from mortaudit.inference.intervals import count_upper_limit
from mortaudit.inference.overlap import stratum_overlap
from mortaudit.medical_error import recipe
from mortaudit.medical_error.checks.limits import LIMITS
from mortaudit.medical_error.population import Population
from mortaudit.medical_error.schema import Claim
from mortaudit.medical_error.wording import about, rate

_NAMED_GROUPS = 3


def all_deaths(claim: Claim, population: Population) -> float | None:
    """Deaths from all causes in the target: as stated, or else at its groups' mortality."""
    if claim.target.deaths or population.mortality is None:
        return claim.target.deaths
    totals = population.groups.sum()
    return float(totals["deaths"] / totals["size"] * claim.target.size)


def margins(claim: Claim, population: Population) -> pd.DataFrame:
    """The headline's studies against the target, on each dimension alone.

    Returns:
        By ``dimension`` and ``group``: ``size``, ``deaths``, ``deaths_variance``,
        ``source_share`` and ``target_share``.
    """
    groups, labels = population.groups, population.labels
    table = groups.assign(
        source_share=_source(claim, population), target_share=groups["size"] / groups["size"].sum()
    )
    if labels.columns.empty:
        return table.iloc[:0].assign(dimension="", group="")
    parts = {
        name.replace("_", " "): table.groupby(labels[name].to_numpy(), sort=False).sum(min_count=1)
        for name in labels
    }
    return pd.concat(parts, names=["dimension", "group"]).reset_index()


def base_rate(claim: Claim, population: Population) -> Iterator[Finding]:
    """The claim beside deaths from all causes, overall and in its low-risk groups."""
    total = all_deaths(claim, population)
    if total is None:
        return
    for figure in claim.figures:
        share = figure.deaths / total
        if share > LIMITS["large_share_of_deaths"]:
            severity: Severity = "error" if share > 1 else "warning"
            message = (
                f"{figure.name}, {number(figure.deaths)}, would be {percent(share)} of the "
                f"{number(total)} deaths from all causes in that population."
            )
            figures = {"share_of_deaths": share, "all_deaths": total}
            yield Finding("base_rate", severity, figure.name, message, figures)

    # An average rate exceeds some group's mortality harmlessly if the studies held their share
    # of that group. It misleads where it is carried to a group that they largely missed.
    claimed = claim.published.deaths / claim.target.size
    table = margins(claim, population)
    table = table.assign(implied=claimed * table["size"], at_most=_most_deaths(table))
    impossible = table[(table["implied"] > table["at_most"]) & _under_represented(table)]
    for row in impossible.sort_values("deaths", kind="stable").itertuples():
        where = f"{row.dimension}: {row.group}"
        surveyed = "a survey finds about" if row.deaths_variance else "there are"
        deaths = about(row.deaths) if row.deaths_variance else number(row.deaths)
        limit = f" (at most {about(row.at_most)})" if row.deaths_variance else ""
        message = (
            f"Applied to the {claim.target.unit} whose {row.dimension} is {row.group}, the rate "
            f"of {rate(claimed, 2)} gives {about(row.implied)} deaths, where {surveyed} {deaths} "
            f"from all causes{limit}."
        )
        figures = {"implied": row.implied, "all_deaths": row.deaths, "at_most": row.at_most}
        yield Finding("base_rate", "warning", where, message, figures)


def population_mismatch(claim: Claim, population: Population) -> Iterator[Finding]:
    """The studies' mix against the target's, and the part of the target that none observed."""
    table, unit = margins(claim, population), claim.target.unit
    for dimension, rows in table.groupby("dimension", sort=False):
        distance = stratum_overlap(rows["source_share"], rows["target_share"]).distance
        missed = _under_represented(rows) & (rows["target_share"] >= LIMITS["large_group"])
        if distance <= LIMITS["mix_distance"] and not missed.any():
            continue
        gaps = rows["source_share"] - rows["target_share"]
        # With two groups the gaps mirror each other, and the smaller group is the telling one.
        worst = rows.loc[(gaps.abs() - 1e-9 * rows["target_share"]).idxmax()]
        message = (
            f"The studies differ from the target by {dimension}: the group {worst['group']} is "
            f"{percent(worst['source_share'])} of their {unit}, as the claim weights them, but "
            f"{percent(worst['target_share'])} of the target's"
        )
        figures = {"distance": distance, **worst[["group", "source_share", "target_share"]]}
        if population.mortality is not None:
            ratio = (rows["source_share"] / rows["target_share"]) @ rows["deaths"]
            figures["mortality_ratio"] = ratio = ratio / rows["deaths"].sum()
            message += f", and their whole mix by {dimension} has {ratio:.2f} times its mortality"
        yield Finding("population_mismatch", "warning", str(dimension), f"{message}.", figures)

    overlap = stratum_overlap(_source(claim, population), population.groups["size"])
    if overlap.unobserved_share > LIMITS["unobserved_share"]:
        message = (
            f"No study observed {percent(overlap.unobserved_share)} of the target's {unit}"
            f"{_chiefly(table)}."
        )
        figures = {"unobserved_share": overlap.unobserved_share}
        yield Finding("population_mismatch", "warning", "unobserved groups", message, figures)


def _source(claim: Claim, population: Population) -> pd.Series:
    studies = claim.behind(claim.published)
    return population.mix(studies, recipe.weights(claim.published, studies))


def _under_represented(table: pd.DataFrame) -> pd.Series:
    return table["source_share"] < LIMITS["under_represented"] * table["target_share"]


def _most_deaths(table: pd.DataFrame) -> np.ndarray:
    """The upper limit of each group's deaths, from its effective number of sampled deaths."""
    weight = (table["deaths_variance"] / table["deaths"]).where(table["deaths_variance"] > 0, 1.0)
    return np.asarray(weight * count_upper_limit(table["deaths"] / weight))


def _chiefly(table: pd.DataFrame) -> str:
    """The largest groups that the studies hardly touched, as the end of a sentence."""
    bare = table[table["source_share"] <= LIMITS["unobserved_share"] * table["target_share"]]
    names = [
        f"{row.dimension} {row.group}"
        for row in bare.nlargest(_NAMED_GROUPS, "target_share").itertuples()
    ]
    return f", including nearly all those of {listing(names)}" if names else ""

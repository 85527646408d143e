"""Hiding whole countries from the models, and scoring what they then predict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mortaudit.inference.composition.tree import Tally
from mortaudit.suicide import baselines, registration
from mortaudit.suicide.estimate import MODELS, Estimate
from mortaudit.suicide.evidence import Evidence
from mortaudit.suicide.records import Record, error_covariance
from mortaudit.suicide.tree import METHODS, TREE

TITLES = {
    "country": "Each reporting country held out",
    "region": "Each region held out",
    "agricultural": "The most agricultural fifth held out",
    "study": "Each study's country held out",
}
HOLDOUTS = tuple(TITLES)
COVERAGE = 0.9
PREDICTORS = (*MODELS, *baselines.BASELINES)
_DRAWS = 2000
_AGRICULTURAL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Fold:
    """One test.

    Attributes:
        holdout: Which of `HOLDOUTS` it belongs to.
        hidden: The states of which the models see nothing: no year, no sex and no study.
        answers: The records that they must predict.
    """

    holdout: str
    hidden: frozenset[str]
    answers: Sequence[Record]


def answers(evidence: Evidence, counts: pd.DataFrame) -> list[Record]:
    """The states with enough suicides of specified method in the window, among ``counts``."""
    inside = counts[counts["year"].between(*evidence.window)]
    totals = registration.by_method(inside, ["iso3"], "least").sum(axis=1)
    large = inside[inside["iso3"].map(totals) >= baselines.FEWEST_DEATHS]
    if large.empty:
        return []
    return registration.records(large, evidence.reporting, evidence.window, evidence.assumptions)


def folds(evidence: Evidence, scored: Sequence[Record]) -> Iterator[Fold]:
    """Every fold of every hold-out that leaves some WHO data to learn from."""
    states, reporting = evidence.states, evidence.reporting.index
    hidden = [("country", {record.iso3}) for record in scored]
    hidden += [("region", set(held.index)) for _, held in states.groupby("region")]
    farming = states["agriculture"]
    threshold = farming[[record.iso3 for record in scored]].quantile(1 - _AGRICULTURAL_SHARE)
    hidden += [("agricultural", set(reporting[farming[reporting] >= threshold]))]
    hidden += [("study", {iso3}) for iso3 in sorted({r.iso3 for r in evidence.studies})]
    for holdout, held in hidden:
        asked = [r for r in (evidence.studies if holdout == "study" else scored) if r.iso3 in held]
        if asked and not held.issuperset(reporting):
            yield Fold(holdout, frozenset(held), asked)


def without(estimate: Estimate, hidden: frozenset[str]) -> Estimate:
    """The estimate on evidence from which some states are gone."""
    counts, rows = estimate.evidence.counts, estimate.evidence.study_rows
    return estimate.varied(
        counts=counts[~counts["iso3"].isin(hidden)], study_rows=rows[~rows["iso3"].isin(hidden)]
    )


def score(fold: Fold, training: Estimate, predictors: Sequence[str] = PREDICTORS) -> pd.DataFrame:
    """A row for each predictor, record and group of methods, with the record's ``tv_error``."""
    evidence, rows = training.evidence, []
    targets = pd.Index([record.iso3 for record in fold.answers])
    near = registration.nearest_years(evidence.counts, evidence.window)
    deaths = registration.by_method(near[near["gap"] == near["gap"].min()], ["iso3"])
    for name in predictors:
        rng = np.random.default_rng([training.sampling.seed, *"".join(targets).encode()])
        if name in MODELS[1:]:
            at = evidence.states.index.get_indexer(targets)
            logits = training.fitted(name).logits(_DRAWS, rng, np.ones(len(at), bool), at)
            shares = TREE.shares_of(logits)
            error = np.sqrt(error_covariance(fold.answers, evidence.assumptions).diagonal())
            lean = np.stack([record.lean for record in fold.answers])
            seen = TREE.shares_of(
                logits + lean + error[:, None] * rng.standard_normal(logits.shape)
            )
        else:
            alpha = baselines.concentrations(name, deaths, evidence.states, targets)
            shares = (alpha / alpha.sum(axis=1, keepdims=True))[None]
            seen = np.stack([rng.dirichlet(row, _DRAWS) for row in alpha], axis=1)
        for number, record in enumerate(fold.answers):
            cells = score_tally(record.tally, shares[:, number], seen[:, number], rng)
            rows.append(cells.assign(model=name, iso3=record.iso3, record=number))
    return pd.concat(rows, ignore_index=True).assign(holdout=fold.holdout)


def score_tally(
    tally: Tally, shares: np.ndarray, draws: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Score a prediction against a tally, in the tally's own groups and at its own total.

    ``shares`` are draws of the state's mix, and ``draws`` of that mix as the source would see it.
    ``coverage_90`` is the chance that the count's rank among the predicted counts, with ties split
    at random, lies in the central 90%. ``width_90`` is that interval's, as a share.
    """
    total = max(1, round(tally.deaths.sum()))
    observed = tally.deaths / tally.deaths.sum()
    count, shares = np.round(observed * total), shares @ tally.groups.T
    predicted, median = shares.mean(axis=0), np.median(shares, axis=0)
    grouped = draws @ tally.groups.T
    simulated = rng.multinomial(total, grouped / grouped.sum(axis=1, keepdims=True))
    below, through = (simulated < count).mean(axis=0), (simulated <= count).mean(axis=0)
    low, high = (1 - COVERAGE) / 2, (1 + COVERAGE) / 2
    tied = np.maximum(through - below, 1e-9)
    names = np.array(METHODS)
    return pd.DataFrame(
        {
            "method": ["+".join(names[group]) for group in tally.groups],
            "observed": observed,
            "predicted": predicted,
            "tv_error": abs(observed - predicted).sum() / 2,
            "tv_error_of_medians": abs(observed - median / median.sum()).sum() / 2,
            "coverage_90": np.clip((high - below) / tied, 0, 1)
            - np.clip((low - below) / tied, 0, 1),
            "width_90": np.ptp(np.quantile(simulated, [low, high], axis=0), axis=0) / total,
        }
    )

"""Hiding whole countries from the models, and scoring what they then predict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mortaudit.inference.composition.tree import Tally
from mortaudit.suicide import baselines, prediction, registration
from mortaudit.suicide.estimate import HEADLINE, MODELS, Estimate
from mortaudit.suicide.evidence import Evidence
from mortaudit.suicide.records import Record, by_series, pooled, source_errors
from mortaudit.suicide.states import with_covariates
from mortaudit.suicide.tree import TREE

TITLES = {
    "country": "Each reporting country held out",
    "region": "Each region held out",
    "agricultural": "The most agricultural fifth held out",
    "study": "Each study's country held out",
    "study_national": "Countries with national studies held out",
    "study_local": "Countries with local studies held out",
    "forecast": "A country's later years held out",
}
HOLDOUTS = ("country", "region", "agricultural", "study", "forecast")
LEADS = (8, 16)
"""The years ahead that a forecast looks, at the least."""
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
        until: In a forecast, the last year of those states that the models do see.
    """

    holdout: str
    hidden: frozenset[str]
    answers: Sequence[Record]
    until: int | None = None


def answers(evidence: Evidence, counts: pd.DataFrame) -> list[Record]:
    """The states with enough suicides of specified method in the window, among ``counts``."""
    inside = counts[counts["year"].between(*evidence.window)]
    totals = registration.by_method(inside, ["iso3"], "least").sum(axis=1)
    large = inside[inside["iso3"].map(totals) >= registration.FEWEST_DEATHS]
    if large.empty:
        return []
    yearly = registration.records(large, evidence.reporting, evidence.assumptions)
    return [pooled(series) for series in by_series(yearly)]


def folds(evidence: Evidence, scored: Sequence[Record]) -> Iterator[Fold]:
    """Every fold of every hold-out that leaves some WHO data to learn from."""
    states, reporting = evidence.states, evidence.reporting.index
    hidden = [("country", {record.iso3}) for record in scored]
    hidden += [("region", set(held.index)) for _, held in states.groupby("region")]
    farming = states["agriculture"]
    threshold = farming[[record.iso3 for record in scored]].quantile(1 - _AGRICULTURAL_SHARE)
    hidden += [("agricultural", set(reporting[farming[reporting] >= threshold]))]
    # A series is scored once: on its fullest report, and of those its latest.
    studies = [
        max(series, key=lambda r: (len(r.tally.deaths), r.years[-1]))
        for series in by_series(evidence.studies)
    ]
    unscored = {r.iso3 for r in studies} - {r.iso3 for r in scored}
    hidden += [("study", {iso3}) for iso3 in sorted(unscored)]
    for holdout, held in hidden:
        asked = [r for r in (studies if holdout == "study" else scored) if r.iso3 in held]
        if asked and not held.issuperset(reporting):
            yield Fold(holdout, frozenset(held), asked)
    yield from _forecasts(evidence)


def _forecasts(evidence: Evidence) -> Iterator[Fold]:
    """Each state's latest national record, from each of `LEADS` that leaves it an older one."""
    ends = defaultdict(set)
    for record in evidence.registrations:
        ends[record.iso3].add(record.years[-1])
    for study in evidence.study_uses:
        if study.years and "all" in study.tallies and not study.series[2]:
            ends[study.series[0]].add(study.years[1])
    for latest in prediction.latest_national(evidence.records(HEADLINE)):
        if latest.tally.deaths.sum() >= registration.FEWEST_DEATHS:
            earlier = (
                [y for y in ends[latest.iso3] if y <= latest.years[0] - lead] for lead in LEADS
            )
            for until in sorted({max(years) for years in earlier if years}):
                yield Fold("forecast", frozenset({latest.iso3}), [latest], until)


def without(estimate: Estimate, fold: Fold) -> Estimate:
    """The estimate without what a fold hides. A forecast is for its answer's years."""
    evidence, until = estimate.evidence, fold.until or 0
    counts, rows = evidence.counts, evidence.study_rows
    window = (fold.answers[0].years[0], fold.answers[0].years[-1]) if until else evidence.window
    return estimate.varied(
        counts=counts[~counts["iso3"].isin(fold.hidden) | (counts["year"] <= until)],
        study_rows=rows[~rows["iso3"].isin(fold.hidden) | (rows["last_year"] <= until)],
        window=window,
        states=with_covariates(evidence.states, window) if until else evidence.states,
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
            logits = prediction.in_their_years(training, name, fold.answers, _DRAWS, rng)
            shares = TREE.shares_of(logits)
            error = np.array([_error(record, evidence, name) for record in fold.answers])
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
            rows.append(
                cells.assign(model=name, iso3=record.iso3, record=number, local=bool(record.place))
            )
    return pd.concat(rows, ignore_index=True).assign(holdout=fold.holdout)


def _error(record: Record, evidence: Evidence, name: str) -> float:
    """A source's error. That of a series which the model has seen is in its estimate already."""
    if any(seen.series == record.series for seen in evidence.records(name)):
        return record.own_noise
    return float(np.sqrt(source_errors([record], evidence.assumptions).item()))


def score_tally(
    tally: Tally, shares: np.ndarray, draws: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Score a prediction against a tally, in the tally's own groups and at its own total.

    ``shares`` are draws of the state's mix, and ``draws`` of that mix as the source would see it.
    ``coverage_90`` is the chance that the count's rank among the predicted counts, with ties split
    at random, lies in the central 90%. ``width_90`` is that interval's, as a share. ``crps``
    is half the groups' summed scores, so that for a single prediction it is ``tv_error``.
    """
    simulated = prediction.recounted(tally, draws, rng)
    total = simulated[0].sum()
    observed = tally.deaths / tally.deaths.sum()
    count, shares = np.round(observed * total), shares @ tally.groups.T
    predicted, median = shares.mean(axis=0), np.median(shares, axis=0)
    ordered = np.sort(simulated, axis=0) / total
    half_spread = (2 * np.arange(len(ordered)) + 1 - len(ordered)) @ ordered / len(ordered) ** 2
    below, through = (simulated < count).mean(axis=0), (simulated <= count).mean(axis=0)
    low, high = (1 - COVERAGE) / 2, (1 + COVERAGE) / 2
    tied = np.maximum(through - below, 1e-9)
    return pd.DataFrame(
        {
            "method": tally.names(),
            "observed": observed,
            "predicted": predicted,
            "tv_error": abs(observed - predicted).sum() / 2,
            "tv_error_of_medians": abs(observed - median / median.sum()).sum() / 2,
            "crps": (abs(ordered - observed).mean(axis=0) - half_spread).sum() / 2,
            "coverage_90": np.clip((high - below) / tied, 0, 1)
            - np.clip((low - below) / tied, 0, 1),
            "width_90": np.ptp(np.quantile(simulated, [low, high], axis=0), axis=0) / total,
        }
    )

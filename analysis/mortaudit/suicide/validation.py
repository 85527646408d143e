"""How well the models predict countries that they have not seen."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, overload

import numpy as np
import pandas as pd
import polars as pl

from mortaudit.causes.validation import CauseValidation, validate_causes
from mortaudit.core.arguments import checked
from mortaudit.core.cache import Parts, cached
from mortaudit.core.errors import InputError
from mortaudit.core.frames import to_pandas
from mortaudit.core.result import SEED, TAILS, Result
from mortaudit.core.words import counted, listing, period
from mortaudit.core.years import Window, Years
from mortaudit.inference import cores
from mortaudit.inference.composition.sizes import SAMPLING
from mortaudit.inference.sampling import Settings
from mortaudit.sources import choose
from mortaudit.sources.dataset import Dataset
from mortaudit.suicide import holdouts
from mortaudit.suicide.estimate import HEADLINE, MODELS, Estimate
from mortaudit.suicide.evidence import Evidence
from mortaudit.suicide.holdouts import HOLDOUTS, Fold
from mortaudit.suicide.methods import gather_evidence, open_data
from mortaudit.suicide.records import Record
from mortaudit.suicide.registration import FEWEST_DEATHS
from mortaudit.suicide.tree import METHODS

if TYPE_CHECKING:
    from plotnine import ggplot

_RESAMPLES = 10_000
_KEYS = ["holdout", "model"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Validation(Result):
    """Scores on countries that were held out whole.

    The table has a row for each ``holdout`` and ``model``. ``tv_error`` is the mean over
    ``countries`` of half the summed absolute error of the shares, with its ``standard_error``.
    ``crps`` is a proper score of the whole prediction, on the same scale. ``coverage_90`` is the
    share of counts within their 90% predictive interval, with its standard ``coverage_error``, and
    ``width_90`` that interval's mean width as a share. The hold-out ``study`` is also given as
    ``study_national`` and ``study_local``.
    ``tv_error`` scores the posterior means that `methods`
    gives, and ``tv_error_of_medians`` the medians, which do not add up and so are not published.

    Attributes:
        years: The window scored.
        comparisons: The ``full`` model's error less each other's, with a paired bootstrap interval.
        by_method: Coverage, width and mean error (predicted less observed) for each method.
        by_country: Each country's error.
    """

    years: Window
    comparisons: pd.DataFrame
    by_method: pd.DataFrame
    by_country: pd.DataFrame

    def summary(self) -> str:
        """The headline model's score in each hold-out, against the pooled mix's."""
        errors = self.by_country.groupby(_KEYS, sort=False)["tv_error"].agg(["mean", "size"])
        return " ".join(
            f"{holdouts.TITLES[holdout]} ({counted(int(full['size']), 'country', 'countries')}): "
            f"the {HEADLINE} model's error is {full['mean']:.3f}, and the naive model's "
            f"{errors['mean'][holdout, 'naive']:.3f}."
            for holdout, full in errors.xs(HEADLINE, level="model").iterrows()
        )

    def plot(self) -> ggplot:
        """Each model's error in each hold-out."""
        from mortaudit.suicide.plots import validation_plot

        return validation_plot(self.table)


@overload
def validate(*, holdout: Literal["investigations"]) -> CauseValidation: ...  # type: ignore[overload-overlap]
@overload
def validate(
    *,
    years: Years | None = None,
    holdout: str = "country",
    release: str | None = None,
    source: choose.Source = None,
    sampling: Settings = SAMPLING,
) -> Validation: ...
@checked
def validate(
    *,
    years: Years | None = None,
    holdout: str = "country",
    release: str | None = None,
    source: choose.Source = None,
    sampling: Settings = SAMPLING,
) -> Validation | CauseValidation:
    """Score the models and simple baselines on countries that are held out whole.

    Everything that the models learn, their widening of intervals included, is learned again in
    each fold. The first call takes a few minutes; results are then cached.

    Args:
        years: The window to score. By default, the release's last three years.
        holdout: ``country`` hides each reporting state in turn, ``region`` each WHO region,
            ``agricultural`` the most agricultural fifth of the states, and ``study`` each country
            with outside studies. ``forecast`` hides the last 8 or 16 years of a state's data.
            ``all`` runs the five. ``investigations`` scores the correction
            of causes instead, on each Brazilian state, and takes no other argument.
        release: A stored release. By default, the one that reports use.
        source: Your own deaths, in place of the store.
        sampling: The sampler's effort and seed.
    """
    if holdout == "investigations":
        if years or release or source is not None or sampling != SAMPLING:
            raise InputError("The investigations are bundled; give no option but holdout.")
        return validate_causes()
    if holdout not in (*HOLDOUTS, "all"):
        raise InputError(
            f"There is no hold-out {holdout!r}; use {listing([*HOLDOUTS, 'all'], 'or')}."
        )
    data = open_data(source, release, years)
    estimate = Estimate(gather_evidence(data, years), sampling)
    evidence, scored = estimate.evidence, scored_records(estimate.evidence, data)
    folds = [f for f in holdouts.folds(evidence, scored) if holdout in (f.holdout, "all")]
    if not folds and holdout == "forecast":
        raise InputError(
            f"No state has national data {holdouts.LEADS[0]} years apart; run `fetch`."
        )
    if not folds:
        raise InputError(
            f"{data.name} has too few states with {FEWEST_DEATHS} suicides of specified method in "
            f"{period(*evidence.window)} to hold any out; choose other years, or run `fetch`."
        )
    cells = []
    for name in dict.fromkeys(fold.holdout for fold in folds):
        chosen = [fold for fold in folds if fold.holdout == name]
        key = [evidence.key, sampling, name, [record.tally for record in scored]]
        cells.append(cached("validate", key, partial(_run, estimate, chosen))["cells"])
    notes = (
        "Reporting countries are unlike those that hold most suicides, so only the hold-out "
        "`study` bears directly on the world's estimate; --holdout all runs every one.",
        *data.remarks,
    )
    return Validation(years=evidence.window, notes=notes, **scores(pd.concat(cells)))


def scored_records(evidence: Evidence, data: Dataset) -> list[Record]:
    """What is to be predicted. A year that a state reports only in parts is not scored."""
    whole = to_pandas(data.slices.filter(pl.col("region") == "").select("iso3", "year").unique())
    in_parts = ~evidence.counts["iso3"].isin(whole["iso3"])
    counts = pd.concat([evidence.counts.merge(whole), evidence.counts[in_parts]])
    return holdouts.answers(evidence, counts)


def scores(cells: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The tables of a `Validation`. Each country counts once, however many studies it has."""
    measures = ["tv_error", "crps", "coverage_90", "width_90", "tv_error_of_medians"]
    studied = cells[cells["holdout"] == "study"]
    apart = studied.assign(holdout=np.where(studied["local"], "study_local", "study_national"))
    order = list(holdouts.TITLES).index
    cells = pd.concat([cells, apart]).sort_values(
        "holdout", key=lambda names: names.map(order), kind="stable"
    )
    cells = cells.assign(bias=cells["predicted"] - cells["observed"])
    by_record = cells.groupby([*_KEYS, "iso3", "fold", "record"], sort=False)[measures].mean()
    by_country = by_record.groupby([*_KEYS, "iso3"], sort=False).mean()
    grouped = by_country.groupby(_KEYS, sort=False)
    table = grouped.mean()
    table.insert(0, "countries", grouped.size())
    table.insert(2, "standard_error", grouped["tv_error"].sem())
    table.insert(5, "coverage_error", grouped["coverage_90"].sem())
    by_method = (
        cells[cells["method"].isin(METHODS) & cells["model"].isin(MODELS)]
        .groupby([*_KEYS, "method"], sort=False)
        .agg(
            counts=("bias", "size"), **{n: (n, "mean") for n in ("coverage_90", "width_90", "bias")}
        )
    )
    return {
        "table": table.reset_index(),
        "comparisons": _comparisons(by_country["tv_error"]),
        "by_method": by_method.reset_index(),
        "by_country": by_country["tv_error"].reset_index(),
    }


def _run(estimate: Estimate, folds: list[Fold]) -> Parts:
    scored = cores.each(
        lambda fold: holdouts.score(fold, holdouts.without(estimate, fold)),
        folds,
        f"Holding out by {folds[0].holdout}",
    )
    cells = dict(enumerate(scored))
    return {"cells": pd.concat(cells, names=["fold"]).reset_index("fold").reset_index(drop=True)}


def _comparisons(errors: pd.Series) -> pd.DataFrame:
    rows = []
    for holdout, part in errors.groupby("holdout", sort=False):
        wide = part.droplevel("holdout").unstack("model", sort=False)
        picks = np.random.default_rng(SEED).integers(len(wide), size=(_RESAMPLES, len(wide)))
        for other in wide.columns.drop(HEADLINE):
            paired = (wide[HEADLINE] - wide[other]).to_numpy()
            rows.append((holdout, other, paired.mean(), *np.quantile(paired[picks].mean(1), TAILS)))
    return pd.DataFrame(rows, columns=["holdout", "against", "difference", "lower", "upper"])

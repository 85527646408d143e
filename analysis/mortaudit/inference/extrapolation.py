"""``extrapolate``: from counts in a study to a count in another population."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc, expit

from mortaudit.core import frames
from mortaudit.core.errors import InputError
from mortaudit.core.result import LEVEL, SEED, Result
from mortaudit.core.words import listing, number, percent
from mortaudit.inference import base_rate, random_effects, strata, stratified
from mortaudit.inference.base_rate import Proportion, Share
from mortaudit.inference.intervals import Interval, exact_limits, from_draws
from mortaudit.inference.sampling import Diagnostics, Fit
from mortaudit.inference.stratified import Cells
from mortaudit.inference.transport import UNOBSERVED_DOUBT, Transported, transport

if TYPE_CHECKING:
    import pymc as pm
    from plotnine import ggplot

    from mortaudit.sources.choose import Columns, Files, Table

STEPS = {
    "naive": "The study's rate, applied to everyone",
    "test": "Corrected for the test's errors",
    "studies": "Averaged over settings",
    "strata": "Reweighted to the target's strata",
    "unobserved": "With doubt about strata never observed",
}
_IMPOSSIBLE = 1e-5
"""A count this unlikely even with no true case, or with nothing else, contradicts the test."""
_FEW_EVENTS = 5


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Extrapolation(Result):
    """A count carried from a study to a target.

    ``table`` has a row for each ``step``: the count after it, as ``estimate``, ``lower`` and
    ``upper``, and its ``contribution``. The contributions lead from ``naive`` to ``estimate``.

    Attributes:
        naive: The study's crude rate times the target's population.
        estimate: The transported count: its posterior median.
        lower: The lower end of its 95% interval.
        upper: The upper end.
        unobserved_share: The share of the target in strata where no one was studied.
        strata: Each stratum's counts, ``population``, and true ``rate`` with its interval.
        draws: Draws of the count.
        diagnostics: How the sampling went.
        cells: What the model was given.
    """

    naive: float
    estimate: float
    lower: float
    upper: float
    unobserved_share: float
    strata: pd.DataFrame
    draws: np.ndarray
    diagnostics: Diagnostics
    cells: Cells

    def summary(self) -> str:
        unobserved = f" No one was studied in the strata of {percent(self.unobserved_share)} of it."
        return (
            f"The study's crude rate gives {number(self.naive, 3)} events. The target would have "
            f"{number(self.estimate, 3)} ({percent(LEVEL)} interval {number(self.lower, 3)} to "
            f"{number(self.upper, 3)}).{unobserved * bool(self.unobserved_share)}"
        )

    def plot(self) -> ggplot:
        """The count and its interval after each step."""
        from mortaudit.inference.forest import forest

        steps = self.table["step"]
        rows = self.table.assign(label=steps.map(STEPS), summary=steps == steps.iloc[-1])
        return forest(
            rows,
            axis=f"Events in the target, with {percent(LEVEL)} intervals",
            labels=lambda counts: [number(count, 6) for count in counts],
        )

    def model(self) -> pm.Model:
        """The model in PyMC, for prior and posterior predictive checks."""
        return stratified.model(self.cells)

    def to_json(self) -> dict[str, Any]:
        names = ("naive", "estimate", "lower", "upper", "unobserved_share")
        return {
            **{name: getattr(self, name) for name in names},
            "steps": frames.records(self.table),
            "strata": frames.records(self.strata),
            "diagnostics": asdict(self.diagnostics),
        }


def extrapolate(
    study: Files,
    target: Table,
    *,
    sensitivity: Proportion | None = None,
    specificity: Proportion | None = None,
    doubt: float = UNOBSERVED_DOUBT,
    columns: Columns = None,
    target_columns: Columns = None,
) -> Extrapolation:
    """Carry a study's rate to another population, stratum by stratum.

    Args:
        study: A file or frame with columns of strata, ``events`` and ``total``. Several studies
            are a list of these, or have their names in a column ``study``.
        target: The same columns of strata, and ``population``.
        sensitivity: The share of true events that the study's test finds: a value, or validation
            counts such as ``(45, 50)``. By default the test is perfect.
        specificity: The share of non-events that it clears, likewise.
        doubt: The factor within which the odds in an unobserved stratum lie of the study's.
        columns: Which of the study's columns are which, such as ``events=deaths,ignore=site``.
        target_columns: The same for the target.

    Raises:
        InputError: If a table is malformed, or their strata do not match.
    """
    if (sensitivity is None) != (specificity is None):
        raise InputError("Give both sensitivity and specificity, with 1 for one that is perfect.")
    test = base_rate.accuracy(*(1 if one is None else one for one in (sensitivity, specificity)))
    counts, population = strata.read(study, target, columns, target_columns)
    stratum, names = pd.factorize(counts["stratum"])
    setting, studies = pd.factorize(counts["study"])
    events, total = counts[["events", "total"]].to_numpy(np.int64).T
    cells = Cells(list(names), list(studies), stratum, setting, events, total, *test)
    studied = counts.groupby("stratum", sort=False)[["events", "total"]].sum()
    _check_test(studied, *test)

    fit, rng = stratified.posterior(cells), np.random.default_rng(SEED)
    rates = pd.DataFrame(_average_rates(fit, len(studies), rng), columns=names)
    carried = transport(rates, studied["total"], population, rng, doubt=doubt)
    steps = pd.DataFrame(_steps(cells, fit, rates, carried, population), Interval._fields).T
    steps["contribution"] = steps["estimate"].diff()
    limits = pd.DataFrame(map(from_draws, rates.to_numpy().T), names)
    by_stratum = pd.concat(
        [studied, population, limits.rename(columns={"estimate": "rate"})], axis=1
    )
    by_stratum = by_stratum.reindex(population.index).fillna({"events": 0, "total": 0})
    return Extrapolation(
        table=steps.rename_axis("step").reset_index(),
        notes=tuple(_notes(cells, by_stratum, carried, doubt)),
        naive=float(steps.at["naive", "estimate"]),
        **from_draws(carried.total)._asdict(),
        unobserved_share=carried.overlap.unobserved_share,
        strata=by_stratum.astype({"events": int, "total": int}).reset_index(),
        draws=carried.total,
        diagnostics=fit.diagnostics,
        cells=cells,
    )


def _check_test(studied: pd.DataFrame, sensitivity: Share, specificity: Share) -> None:
    """A value that is given as known must allow the counts."""
    events, total = studied.to_numpy(np.int64).T
    chances = {
        "specificity": (specificity, "few", bdtr(events, total, 1 - specificity.value)),
        "sensitivity": (sensitivity, "many", bdtrc(events - 1, total, sensitivity.value)),
    }
    for name, (share, how, chance) in chances.items():
        if not share.beta and (chance < _IMPOSSIBLE).any():
            raise InputError(
                f"The stratum {studied.index[chance.argmin()][:40]!r} has too {how} events for a "
                f"{name} of {share.value:g}; check it, or give its validation counts."
            )


def _average_rates(fit: Fit, studies: int, rng: np.random.Generator) -> np.ndarray:
    """``(draw, stratum)``: the true rate, averaged over settings like those of the studies."""
    if studies == 1:
        return np.asarray(expit(fit["log_odds"]))
    # The effects sum to zero, so the studies' own mean misses that of all settings by this much.
    centred = fit["log_odds"] + rng.normal(0, fit["study_sd"] / np.sqrt(studies))[:, None]
    return np.column_stack([random_effects.average_rate(one, fit["study_sd"]) for one in centred.T])


def _steps(
    cells: Cells, fit: Fit, rates: pd.DataFrame, carried: Transported, population: pd.Series
) -> dict[str, Interval]:
    """The count after each step that applies, with all before it."""
    people, events, total = population.sum(), cells.events.sum(), cells.total.sum()
    steps = {"naive": Interval(*people * np.array([events / total, *exact_limits(events, total)]))}
    if (cells.sensitivity, cells.specificity) != (Share(1), Share(1)):
        true_events = sum(
            size * expit(fit["log_odds"][:, stratum] + fit["study_effect"][:, study])
            for stratum, study, size in zip(cells.stratum, cells.study, cells.total, strict=True)
        )
        steps["test"] = from_draws(people * true_events / total)
    overall = rates.to_numpy() @ np.bincount(cells.stratum, cells.total) / total
    if len(cells.studies) > 1:
        steps["studies"] = from_draws(people * overall)
    unobserved = carried.overlap.unobserved_share
    steps["strata"] = from_draws(carried.observed + people * unobserved * overall)
    if unobserved:
        steps["unobserved"] = from_draws(carried.total)
    return steps


def _notes(cells: Cells, by: pd.DataFrame, carried: Transported, doubt: float) -> Iterator[str]:
    def named(rows: pd.DataFrame) -> str:
        more = [f"{len(rows) - 5} more"] * (len(rows) > 5)
        return listing([*(repr(name[:40]) for name in rows.index[:5]), *more])

    if carried.overlap.unobserved_share:
        own = from_draws(carried.observed)
        yield (
            f"No one was studied in {named(by.query('total == 0 and population > 0'))}. Their odds "
            f"are assumed to be within a factor of {doubt:g} of the study's. The other strata alone "
            f"have {number(own.estimate, 3)} events ({number(own.lower, 3)} to "
            f"{number(own.upper, 3)})."
        )
    sparse = by[(by["total"] > 0) & (by["events"] < _FEW_EVENTS)]
    if (share := sparse["rate"] @ sparse["population"] / np.median(carried.total)) > 0.2:
        yield (
            f"About {percent(min(share, 1))} of the estimate is from strata with under "
            f"{_FEW_EVENTS} events, whose rates lean on the other strata's: {named(sparse)}."
        )
    yield "Within a stratum, the target is assumed to be like those studied" + (
        "." if len(cells.studies) > 1 else "; one study cannot show how settings differ."
    )

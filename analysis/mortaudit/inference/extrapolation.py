"""``extrapolate``: from counts in a study to a count in another population."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from mortaudit.core import frames
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.result import LEVEL, SEED, TAILS, Result
from mortaudit.core.words import counted, listing, number, percent
from mortaudit.inference import base_rate, random_effects, strata, stratified
from mortaudit.inference.base_rate import Proportion, Share, rogan_gladen
from mortaudit.inference.intervals import Interval, exact_limits, from_draws
from mortaudit.inference.stratified import Cells
from mortaudit.inference.transport import UNOBSERVED_DOUBT, Transported, transport

if TYPE_CHECKING:
    import pymc as pm
    from plotnine import ggplot

    from mortaudit.sources.choose import Columns, Files, Table

STEPS = {
    "naive": "The study's rate, applied to everyone",
    "studies": "Averaged over settings",
    "strata": "Reweighted to the target's strata",
    "test": "Corrected for the test's errors",
    "unobserved": "With doubt about strata never observed",
}
_IMPOSSIBLE = 1e-5
"""A count this unlikely even with no true case, or with nothing else, contradicts the test."""
_FEW_EVENTS = 5
_THIN = 0.2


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
        cells: What the model was given.
    """

    naive: float
    estimate: float
    lower: float
    upper: float
    unobserved_share: float
    strata: pd.DataFrame
    draws: np.ndarray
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

    def pymc_model(self) -> pm.Model:
        """The model in PyMC, for prior and posterior predictive checks."""
        return stratified.pymc_model(self.cells)

    def to_json(self) -> dict[str, Any]:
        names = ("naive", "estimate", "lower", "upper", "unobserved_share")
        return {
            **{name: getattr(self, name) for name in names},
            "steps": frames.records(self.table),
            "strata": frames.records(self.strata),
        }


@checked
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
    cells = _cells(counts, population, *test)
    _check_test(cells)

    rng = np.random.default_rng(SEED)
    log_odds, study_sd = stratified.posterior(cells, rng)
    flagged = np.column_stack([random_effects.average_rate(one, study_sd) for one in log_odds.T])
    accuracy = [share.draws(rng, stratified.DRAWS) for share in test]
    steps, carried = _steps(cells, flagged, accuracy, population.sum(), doubt, rng)
    table = pd.DataFrame(steps, Interval._fields).T.rename_axis("step").reset_index()
    by_stratum = _by_stratum(cells, flagged, accuracy, population)
    return Extrapolation(
        table=table.assign(contribution=table["estimate"].diff()),
        notes=tuple(_notes(cells, by_stratum, carried, doubt)),
        naive=steps["naive"].estimate,
        **from_draws(carried.total)._asdict(),
        unobserved_share=carried.overlap.unobserved_share,
        strata=by_stratum.reset_index(),
        draws=carried.total,
        cells=cells,
    )


def _cells(counts: pd.DataFrame, population: pd.Series, *test: Share) -> Cells:
    named = counts.replace({"study": {"": "study"}})
    wide = named.pivot_table(["events", "total"], "stratum", "study", "sum", fill_value=0)
    events, total = (wide[name].to_numpy(np.int64) for name in ("events", "total"))
    people = population[wide.index].to_numpy(float)
    if not people.any():
        raise InputError("The target has no one in any stratum that was studied; merge strata.")
    return Cells(list(wide.index), list(wide["total"]), events, total, people, *test)


def _check_test(cells: Cells) -> None:
    """An accuracy that is given as known must allow the counts."""
    events, total = cells.events.sum(axis=1), cells.total.sum(axis=1)
    chances = {
        "specificity": (cells.specificity, "few", bdtr(events, total, 1 - cells.specificity.value)),
        "sensitivity": (
            cells.sensitivity,
            "many",
            bdtrc(events - 1, total, cells.sensitivity.value),
        ),
    }
    for name, (share, how, chance) in chances.items():
        if not share.beta and (chance < _IMPOSSIBLE).any():
            raise InputError(
                f"The stratum {cells.strata[chance.argmin()][:40]!r} has too {how} events for a "
                f"{name} of {share.value:g}; check it, or give its validation counts."
            )


def _steps(
    cells: Cells,
    flagged: np.ndarray,
    accuracy: list[np.ndarray],
    people: float,
    doubt: float,
    rng: np.random.Generator,
) -> tuple[dict[str, Interval], Transported]:
    """The count after each step that applies, and its last draws. ``flagged``: (draw, stratum)."""
    events, total, reached = cells.events.sum(), cells.total.sum(), cells.population.sum()
    sizes = pd.Series({"studied": reached, "unobserved": max(round(people - reached, 6), 0)})
    # The test is corrected for on these averages: in each stratum, holding at 0 would add a bias.
    apparent = flagged @ np.column_stack(
        [cells.population / reached, cells.total.sum(axis=1) / total]
    )
    true = np.column_stack([rogan_gladen(rate, *accuracy) for rate in apparent.T])
    # But a stratum with too few false positives may not cancel what the others surely have.
    surely = np.quantile(rogan_gladen(flagged.T, *accuracy), TAILS[0], axis=1)
    true[:, 0] = np.maximum(true[:, 0], surely @ cells.population / reached * _imperfect(cells))
    rates = pd.DataFrame(true, columns=sizes.index)
    carried = transport(rates, pd.Series({"studied": total}), sizes, rng, doubt=doubt)

    crude = events / total, *exact_limits(events, total)
    steps = {"naive": Interval(*(float(people * rate) for rate in crude))}
    if len(cells.studies) > 1:
        steps["studies"] = from_draws(people * apparent[:, 1])
    steps["strata"] = from_draws(apparent @ sizes.to_numpy())
    if _imperfect(cells):
        steps["test"] = from_draws(true @ sizes.to_numpy())
        if not steps["test"].upper:
            raise InputError(
                "The study has fewer events than the false positives that specificity implies, so "
                "one of them is wrong."
            )
    if sizes["unobserved"]:
        steps["unobserved"] = from_draws(carried.total)
    return steps, carried


def _imperfect(cells: Cells) -> bool:
    return (cells.sensitivity, cells.specificity) != (Share(1), Share(1))


def _by_stratum(
    cells: Cells, flagged: np.ndarray, accuracy: list[np.ndarray], population: pd.Series
) -> pd.DataFrame:
    counts = {"events": cells.events.sum(axis=1), "total": cells.total.sum(axis=1)}
    rates = pd.DataFrame(
        [from_draws(rogan_gladen(one, *accuracy)) for one in flagged.T], cells.strata
    )
    # The prior serves the sum, and would make a stratum with no events look certain on its own.
    upper = exact_limits(*counts.values())[1]
    upper = rogan_gladen(upper, cells.sensitivity.value, cells.specificity.value)
    rates = rates.assign(upper=np.maximum(rates["upper"], upper)).rename(
        columns={"estimate": "rate"}
    )
    studied = pd.DataFrame(counts, cells.strata).reindex(population.index, fill_value=0)
    return studied.assign(population=population).join(rates)


def _named(strata: pd.Index) -> str:
    return listing([*(repr(name[:40]) for name in strata[:5]), *["others"] * (len(strata) > 5)])


def _notes(cells: Cells, by: pd.DataFrame, carried: Transported, doubt: float) -> Iterator[str]:
    if carried.overlap.unobserved_share:
        own, unseen = from_draws(carried.observed), by.index[by.eval("total == 0 < population")]
        yield (
            f"No one was studied in {_named(unseen)}. Their odds are assumed to be within a factor "
            f"of {doubt:g} of the study's. The other strata alone have {number(own.estimate, 3)} "
            f"events ({number(own.lower, 3)} to {number(own.upper, 3)})."
        )
    studied = by[by["total"] > 0]
    one_event = studied["population"] / studied["total"]
    if len(thin := studied.index[one_event > _THIN * np.median(carried.observed)]):
        yield (
            f"So few were studied in {_named(thin)} that one more event there would move the "
            f"estimate by over {percent(_THIN)}. Quote the interval, or merge strata."
        )
    below = studied["events"] < studied["total"] * (1 - cells.specificity.value)
    if below.any():
        yield (
            f"There are fewer events in {_named(studied.index[below])} than the false positives "
            "that specificity implies. That may be chance, but check the specificity: it lowers "
            "the estimate below the sum of the strata."
        )
    if set(studied["total"]) in ({100}, {1_000}, {10_000}):
        yield "Every total is the same round number. If these are rates, the interval is wrong."
    if (events := cells.events.sum()) < _FEW_EVENTS:
        yield f"The study has {counted(events, 'event')}; quote the interval, not the estimate."
    if not np.median(carried.total):
        yield "False positives could explain all the events; quote the interval's upper end."
    yield "Within a stratum, the target is assumed to be like those studied" + (
        "." if len(cells.studies) > 1 else "; one study cannot show how settings differ."
    )

"""Which Member States can count a cause, and how much of the world do they hold?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, cast

import polars as pl

from mortaudit.audit import reporting, usability
from mortaudit.audit.usability import STATUS
from mortaudit.codes.sets import CodeSet
from mortaudit.core.errors import InputError
from mortaudit.core.frames import Table, records
from mortaudit.core.result import Result
from mortaudit.core.words import counted, percent, period
from mortaudit.core.years import Window
from mortaudit.sources import choose, reference, releases
from mortaudit.sources.dataset import Dataset, within

if TYPE_CHECKING:
    import pandas as pd
    from plotnine import ggplot

STEPS = {
    "all": "All Member States",
    "any_data": "Any national data",
    "usable": "Usable",
    "deaths_recorded": "Any death recorded",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Coverage(Result):
    """Which Member States can count a cause. The table has each one's ``status`` and ``reason``.

    Attributes:
        funnel: The states that pass each step, and their share of the world's population, or
            of its estimated deaths where there are any. ``unread`` more states may pass, once
            their data are in the store.
        years: The window.
        cause: The cause asked about.
        data: The data judged.
    """

    funnel: pd.DataFrame = Table()
    years: Window
    cause: CodeSet
    data: Dataset
    _WHOLE: ClassVar[str] = "the population"
    _STEPS: ClassVar[dict[str, str]] = STEPS

    def summary(self) -> str:
        return self._headline(f"can count deaths from {self.cause.title}")

    def _headline(self, ability: str) -> str:
        steps = {row["step"]: row for row in records(self.held("funnel"))}
        everyone, usable = steps["all"]["states"], steps["usable"]
        least = "at least " if usable["unread"] else ""
        return (
            f"For {period(*self.years)}, {least}{usable['states']} of {everyone} Member States "
            f"{ability}. They hold {least}{percent(usable['share'])} of {self._WHOLE}."
        )

    def plot(self) -> ggplot:
        """The funnel."""
        from mortaudit.audit import coverage_plots

        return coverage_plots.funnel(self.funnel, self._STEPS, self._WHOLE)

    def plot_map(self) -> ggplot:
        """The statuses on a map of the world."""
        from mortaudit.audit import coverage_plots

        return coverage_plots.world_map(self.table)


def described[Kind: Coverage](world: Kind, country: choose.Country) -> Kind:
    """The world's coverage with its notes, and with only the rows that were asked for."""
    data, table = world.data, cast(pl.DataFrame, world.held())
    notes = list(data.analyst_notes)
    if unread := table.filter(status="not_inspected").height:
        notes.append(
            f"WHO holds data for {counted(unread, 'state')} that have not been read, so more "
            "may be usable; run `mortaudit fetch`."
        )
    if data.availability is None:
        listed = max(releases.reporting_history())
        notes.append(f"These data have no availability list, so WHO's of {listed:%B %Y} is used.")
    if countries := data.countries(country):
        if others := set(countries) - set(table["iso3"]):
            raise InputError(f"{min(others)} is not a Member State; see `deaths` for its data.")
        table = table.filter(pl.col("iso3").is_in(countries))
    return type(world)(**{**vars(world), "table": table, "notes": tuple(notes)})


def _best_years(judged: pl.DataFrame, span: Window) -> pl.DataFrame:
    """Each state's years in the window that have its best status."""
    rank = pl.col("status").to_physical()
    return judged.filter(within(None, span)).filter(rank == rank.min().over("iso3"))


def by_state(judged: pl.DataFrame, span: Window, *figures: pl.Expr) -> pl.DataFrame:
    """A row for each state, with ``figures`` from its best years and the latest one's reason."""
    year = pl.col("year")
    best = (
        _best_years(judged, span)
        .group_by("iso3")
        .agg(pl.col("status", "reason").sort_by("year").last(), *figures, judged_year=year.max())
    )
    usable = judged.filter(year <= span[1], status="usable").group_by("iso3")
    weak = judged.filter(within(None, span), status="weak").group_by("iso3")
    weak_years = year.sort().cast(pl.String).str.join(", ")
    caveat = pl.when(USABLE).then(pl.format("; weak in {}", "weak_years")).fill_null("")
    verdict = pl.format("{} ({}{})", "reason", "judged_year", caveat)
    latest, habit = pl.col("latest_year"), pl.col("reporting")
    silence = (
        pl.when(habit == "never")
        .then(pl.lit("WHO holds no national data for any year"))
        .otherwise(pl.format(f"no data for {period(*span)}; the latest are for {{}}", latest))
    )
    return (
        reporting.states()
        .join(best, "iso3", "left")
        .join(usable.agg(latest_usable_year=year.max()), "iso3", "left")
        .join(weak.agg(weak_years=weak_years), "iso3", "left")
        .join(reporting.habits(judged, span), "iso3")
        .with_columns(
            pl.col("status").fill_null(pl.lit("absent", STATUS)).cast(pl.String),
            pl.coalesce(verdict, silence).alias("reason"),
        )
        .sort("iso3")
    )


LEADING = ["iso3", "name", "region", "status", "latest_usable_year", "latest_year", "reporting"]
USABLE = pl.col("status") == "usable"
HAS_DATA = ~pl.col("status").is_in(["absent", "subnational"])


def funnel(states: pl.DataFrame, steps: dict[str, pl.Expr], weight: str) -> pl.DataFrame:
    """The states that pass each step, and their share of the column ``weight``."""
    unread = pl.col("status") == "not_inspected"
    rows = (
        states.select(
            step=pl.lit(step),
            states=test.sum(),
            share=pl.col(weight).filter(test).sum() / pl.sum(weight),
            unread=(unread & ~test).sum(),
        )
        for step, test in {"all": pl.col("iso3").is_not_null(), **steps}.items()
    )
    return pl.concat(rows)


def of_cause(data: Dataset, span: Window, cause: CodeSet) -> Coverage:
    """Which states can count a cause, and their share of the world's people."""
    least, most = pl.col("deaths_min"), pl.col("deaths_max")
    states = by_state(
        usability.cause_years(data, cause),
        span,
        pl.when(least.count() > 0).then(least.sum()).alias("deaths_min"),
        pl.when(most.null_count() == 0).then(most.sum()).alias("deaths_max"),
        least.count().alias("years_counted"),
    )
    totals = reference.bundled("un_totals.parquet")
    year = totals.select(pl.lit(span[1]).clip(pl.min("year"), pl.max("year"))).item()
    states = states.join(totals.filter(year=year), "iso3", "left", maintain_order="left")
    recorded = USABLE & (least.fill_null(0) > 0)
    steps = {"any_data": HAS_DATA, "usable": USABLE, "deaths_recorded": recorded}
    table = states.select(*LEADING, least, most, "years_counted", "reason")
    passing = funnel(states, steps, "population")
    return Coverage(table=table, funnel=passing, years=span, cause=cause, data=data)

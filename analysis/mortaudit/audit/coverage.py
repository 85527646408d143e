"""For which Member States, and what share of the world's suicides, is the method known?"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar

import polars as pl

from mortaudit.audit import reporting, usability
from mortaudit.audit.usability import STATUS, Thresholds
from mortaudit.codes.sets import CodeSet, code_set, method_groups
from mortaudit.core.errors import InputError
from mortaudit.core.frames import Table, records, to_pandas
from mortaudit.core.result import Result
from mortaudit.core.words import counted, percent, period
from mortaudit.core.years import Window, Years, window
from mortaudit.sources import choose, reference, releases
from mortaudit.sources.dataset import Dataset, within

if TYPE_CHECKING:
    import pandas as pd
    from plotnine import ggplot

STATUS_LABELS = {
    "usable": "Usable",
    "weak": "Weak",
    "no_external_detail": "No detail on injuries",
    "not_inspected": "Not yet read",
    "totals_only": "Totals only",
    "subnational": "Part of the country",
    "absent": "No data",
}
STEPS = {
    "all": "All Member States",
    "any_data": "Any national data",
    "detailed_list": "A detailed list",
    "suicides_recorded": "Suicides recorded",
    "usable": "Usable",
    "deaths_recorded": "Any death recorded",
}
LOSSES = {
    "no_data": "No national data",
    "not_inspected": "Data not yet read",
    "totals_only": "Totals only",
    "unrecorded": "Not registered as suicide",
    "unspecified": "Method unspecified",
    "residual": "Residual code",
    "specific": "Specific method",
}
"""Where a suicide's method is lost on its way to WHO, in order, and the one way it is not."""
_READ = ["usable", "weak", "no_external_detail"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Coverage(Result):
    """Which Member States can count a cause. The table has each one's ``status`` and ``reason``.

    Attributes:
        funnel: The states that pass each step, and their share of the world's estimated
            suicides (for another cause, of its population). ``unread`` more states may pass,
            once their data are in the store.
        years: The window.
        cause: The cause asked about.
        data: The data judged.
    """

    funnel: pd.DataFrame = Table()
    years: Window
    cause: CodeSet
    data: Dataset
    _WHOLE: ClassVar[str] = "the population"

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

        return coverage_plots.funnel(self.funnel, self._WHOLE)

    def plot_map(self) -> ggplot:
        """The statuses on a map of the world."""
        from mortaudit.audit import coverage_plots

        return coverage_plots.world_map(self.table)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MethodCoverage(Coverage):
    """Which Member States' suicide methods are known.

    Attributes:
        losses: The world's estimated suicides by where their method is lost. Shares sum to 1.
        mix: Each usable state's suicides by method, pooled over its usable years in the window.
        thresholds: What ``weak`` means.
    """

    losses: pd.DataFrame = Table()
    mix: pd.DataFrame = Table()
    thresholds: Thresholds
    _WHOLE: ClassVar[str] = "estimated suicides"

    def summary(self) -> str:
        return self._headline("have usable data on suicide methods")

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """The usable states and their share of suicides, with each threshold moved in turn."""
        rows = []
        for name, chosen in asdict(self.thresholds).items():
            for value in sorted({chosen, *usability.SETTINGS["thresholds"][name]["tried"]}):
                judged = usability.country_years(
                    self.data, replace(self.thresholds, **{name: value})
                )
                states = _by_state(judged, self.years)
                usable = _funnel(states, {"usable": _USABLE}, "estimated")["states", "share"]
                rows.append((name, float(value), value == chosen, *usable.row(-1)))
        columns = ["threshold", "value", "chosen", "states", "share"]
        return pl.DataFrame(rows, columns, orient="row").to_pandas()

    @cached_property
    def over_time(self) -> pd.DataFrame:
        """For each availability list and year, the states with any data and with detail."""
        return to_pandas(reporting.over_time(self.data))


def coverage(
    years: Years | None = None,
    *,
    cause: str | CodeSet = "suicide",
    country: choose.Country = None,
    thresholds: Thresholds | None = None,
    release: str | None = None,
    source: choose.Source = None,
    columns: choose.Columns = None,
    layout: choose.LayoutFile = None,
    where: choose.Columns = None,
) -> Coverage:
    """Give each of WHO's 194 Member States a status, with the reason, for a window of years.

    For suicide the question is whether the method is known, and the result is a
    ``MethodCoverage``. For any other cause it is whether the deaths can be counted.

    Args:
        years: A year or a window. By default, the release's last three years.
        cause: A named set, or codes.
        country: Keep only these rows. The funnel still describes the world.
        thresholds: What makes suicide data ``weak``.
        release: A stored release. By default, the current one.
        source: Your own files or frame, or what ``read`` made of them, in place of the store.
        columns: Which of its columns are which.
        layout: How to read it: a layout's file, or a publisher's name.
        where: The rows of it to keep, such as ``basis=residence``.
    """
    data = choose.dataset(
        source,
        release=release,
        columns=columns,
        layout=layout,
        where=where,
        country=country,
        years=years,
    )
    data = data.answering(
        ["year"], None if code_set(cause).name == "suicide" else [code_set(cause)]
    )
    span, counted_cause = data.last_years() if years is None else window(years), code_set(cause)
    if counted_cause.name == "suicide":
        table, result = _of_methods(data, span, thresholds or Thresholds())
    else:
        table, result = _of_cause(data, span, counted_cause)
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
    return result(table=table, notes=tuple(notes), years=span, cause=counted_cause, data=data)


def _best_years(judged: pl.DataFrame, span: Window) -> pl.DataFrame:
    """Each state's years in the window that have its best status."""
    rank = pl.col("status").to_physical()
    return judged.filter(within(None, span)).filter(rank == rank.min().over("iso3"))


def _by_state(judged: pl.DataFrame, span: Window, *figures: pl.Expr) -> pl.DataFrame:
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
    caveat = pl.when(_USABLE).then(pl.format("; weak in {}", "weak_years")).fill_null("")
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


_LEADING = ["iso3", "name", "region", "status", "latest_usable_year", "latest_year", "reporting"]
_USABLE = pl.col("status") == "usable"
_HAS_DATA = ~pl.col("status").is_in(["absent", "subnational"])


def _funnel(states: pl.DataFrame, steps: dict[str, pl.Expr], weight: str) -> pl.DataFrame:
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


type _Judged = tuple[pl.DataFrame, Callable[..., Coverage]]
"""Every state's row, and the kind of result with the world's figures filled in."""


def _of_cause(data: Dataset, span: Window, cause: CodeSet) -> _Judged:
    least, most = pl.col("deaths_min"), pl.col("deaths_max")
    states = _by_state(
        usability.cause_years(data, cause),
        span,
        pl.when(least.count() > 0).then(least.sum()).alias("deaths_min"),
        pl.when(most.null_count() == 0).then(most.sum()).alias("deaths_max"),
        least.count().alias("years_counted"),
    )
    totals = reference.bundled("un_totals.parquet")
    year = totals.select(pl.lit(span[1]).clip(pl.min("year"), pl.max("year"))).item()
    states = states.join(totals.filter(year=year), "iso3", "left", maintain_order="left")
    recorded = _USABLE & (least.fill_null(0) > 0)
    steps = {"any_data": _HAS_DATA, "usable": _USABLE, "deaths_recorded": recorded}
    table = states.select(*_LEADING, least, most, "years_counted", "reason")
    return table, partial(Coverage, funnel=_funnel(states, steps, "population"))


def _of_methods(data: Dataset, span: Window, thresholds: Thresholds) -> _Judged:
    judged = usability.country_years(data, thresholds)
    suicides, undetermined = pl.sum("suicides"), pl.sum("undetermined")
    figures = {
        "recorded": suicides / pl.len(),
        "recorded_ratio": suicides
        / pl.when(pl.col("estimated").count() > 0).then(pl.sum("estimated")),
        "unspecified_share": pl.sum("unspecified") / suicides,
        "residual_share": pl.sum("residual") / suicides,
        "undetermined_share": undetermined / (undetermined + suicides),
    }
    shares = (value.fill_nan(None).alias(name) for name, value in figures.items())
    states = _by_state(judged, span, *shares, pl.col("at_least").any())
    # Where injuries share one code, the few recorded suicides are no count of them.
    countable = pl.col("status").is_in(["usable", "weak"])
    states = states.with_columns(pl.when(countable).then(pl.col(*figures, "at_least")))
    states = states.with_columns(scaled=pl.col("recorded_ratio") > 1)
    recording = judged.filter(within(None, span), pl.col("suicides") > 0)["iso3"].to_list()
    steps = {
        "any_data": _HAS_DATA,
        "detailed_list": _HAS_DATA & (pl.col("status") != "totals_only"),
        "suicides_recorded": pl.col("iso3").is_in(recording),
        "usable": _USABLE,
    }
    usable = judged.filter(within(None, span), status="usable").join(states, "iso3", "semi")
    mix = (
        usable.group_by("iso3")
        .agg(pl.sum(*method_groups()))
        .unpivot(index="iso3", variable_name="method", value_name="deaths")
    )
    share = pl.col("deaths") / pl.sum("deaths").over("iso3")
    return states.select(*_LEADING, "estimated", *figures, "at_least", "scaled", "reason"), partial(
        MethodCoverage,
        funnel=_funnel(states, steps, "estimated"),
        losses=_losses(states),
        mix=mix.with_columns(share=share).sort("iso3", maintain_order=True),
        thresholds=thresholds,
    )


def _losses(states: pl.DataFrame) -> pl.DataFrame:
    """Split each state's estimate. One that records more than its estimate is scaled down to it."""
    status = pl.col("status")
    recorded = pl.col("recorded_ratio").clip(upper_bound=1).fill_null(0)
    unspecified, residual = (
        pl.col("unspecified_share").fill_null(0),
        pl.col("residual_share").fill_null(0),
    )
    fractions = {
        "no_data": ~_HAS_DATA,
        "not_inspected": status == "not_inspected",
        "totals_only": status == "totals_only",
        "unrecorded": status.is_in(_READ) * (1 - recorded),
        "unspecified": recorded * unspecified,
        "residual": recorded * residual,
        "specific": recorded * (1 - unspecified - residual),
    }
    sums = states.select(**{part: (pl.col("estimated") * f).sum() for part, f in fractions.items()})
    losses = (
        sums.select(*LOSSES).cast(pl.Float64).unpivot(variable_name="part", value_name="suicides")
    )
    return losses.with_columns(share=pl.col("suicides") / pl.sum("suicides"))

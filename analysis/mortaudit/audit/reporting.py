"""Reporting over time, from WHO's availability lists: who is late, and who does not report."""

from datetime import date

import polars as pl

from mortaudit.audit.usability import SETTINGS, listed_years
from mortaudit.core.years import Window
from mortaudit.sources import reference, releases
from mortaudit.sources.dataset import Dataset, within

LATE_YEARS: int = SETTINGS["late"]["years"]


def states() -> pl.DataFrame:
    """The Member States, with WHO's ``estimated`` suicides where it has a figure."""
    members = reference.bundled("areas.csv").filter("member").select("iso3", "name", "region")
    estimates = reference.bundled("estimated_suicides.csv").filter(sex="all")
    return members.join(estimates.select("iso3", estimated="suicides"), "iso3", "left").sort("iso3")


def habits(years: pl.DataFrame, span: Window) -> pl.DataFrame:
    """Each state's ``latest_year`` of national data, and its ``reporting`` as seen from a window.

    That is ``current`` (in the window), ``late`` (shortly before it), ``lapsed`` (long before it),
    ``later`` (only after it) or ``never``.
    """
    year = pl.col("year")
    by_window = year.filter(year <= span[1]).max()
    found = years.filter("national").group_by("iso3").agg(latest_year=year.max(), last=by_window)
    last = pl.col("last")
    habit = (
        pl.when(last >= span[0])
        .then(pl.lit("current"))
        .when(last >= span[0] - LATE_YEARS)
        .then(pl.lit("late"))
        .when(pl.col("latest_year") > span[1])
        .then(pl.lit("later"))
        .when(last.is_not_null())
        .then(pl.lit("lapsed"))
        .otherwise(pl.lit("never"))
    )
    return states().join(found, "iso3", "left").select("iso3", "latest_year", reporting=habit)


def editions(data: Dataset) -> dict[date, pl.DataFrame]:
    """The Member States' years in each availability list known, up to the data's own."""
    lists = dict(releases.reporting_history())
    if data.published and data.availability is not None:
        lists = {day: listed for day, listed in lists.items() if day < data.published}
        lists[data.published] = data.availability
    return {day: listed_years(lists[day]).join(states(), "iso3") for day in sorted(lists)}


def over_time(data: Dataset) -> pl.DataFrame:
    """For each list and year, the states with any national data and with a detailed list."""
    return pl.concat(
        years.group_by("year")
        .agg(any_data=pl.sum("national"), detailed=pl.sum("able"), detailed_share=_share("able"))
        .select(pl.lit(day).alias("published"), pl.all())
        .sort("year")
        for day, years in editions(data).items()
    )


def in_window(data: Dataset, span: Window) -> pl.DataFrame:
    """For each list, the states with any national data and with a detailed list in a window."""
    return pl.concat(
        years.filter(within(None, span))
        .group_by("iso3", "estimated")
        .agg(pl.any("national", "able"))
        .select(
            published=pl.lit(day),
            any_data=pl.sum("national"),
            detailed=pl.sum("able"),
            detailed_share=_share("able"),
        )
        for day, years in editions(data).items()
    )


def catching_up(data: Dataset) -> pl.DataFrame:
    """A test of the habits: of states with none of an older list's last three years, how many
    have sent one since?
    """
    *older, (_, newest) = editions(data).items()
    rows = []
    for day, years in older:
        last = years.select(pl.max("year")).item()
        span = (last - 2, last)
        now = habits(newest, span).select("iso3", sent=pl.col("reporting") == "current")
        then = habits(years, span).filter(pl.col("reporting") != "current").join(now, "iso3")
        for (habit,), group in then.sort("reporting").group_by("reporting", maintain_order=True):
            rows.append((day, *span, habit, group.height, group["sent"].sum()))
    columns = ["published", "first_year", "last_year", "reporting", "states", "sent_since"]
    return pl.DataFrame(rows, columns, orient="row")


def _share(flag: str) -> pl.Expr:
    return pl.col("estimated").filter(flag).sum() / states()["estimated"].sum()

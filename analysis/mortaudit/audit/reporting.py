"""Reporting over time, from WHO's availability lists: who is late, and who does not report."""

from datetime import date

import polars as pl

from mortaudit.audit.usability import SETTINGS, listed_years
from mortaudit.core.years import Window
from mortaudit.sources import reference, releases
from mortaudit.sources.dataset import Dataset

LATE_YEARS: int = SETTINGS["late"]["years"]


def states() -> pl.DataFrame:
    """The Member States."""
    return (
        reference.bundled("areas.csv")
        .filter("member")
        .select("iso3", "name", "region")
        .sort("iso3")
    )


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

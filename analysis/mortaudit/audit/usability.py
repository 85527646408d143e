"""The status of each country-year: can its deaths from a cause be counted?"""

import tomllib

import polars as pl

from mortaudit.codes.lists import DETAILED, LISTS, select
from mortaudit.codes.sets import CodeSet
from mortaudit.core.paths import DATA
from mortaudit.counts import tally
from mortaudit.sources import releases
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.slices import with_counted

SETTINGS = tomllib.loads((DATA / "coverage.toml").read_text(encoding="utf-8"))
STATUS_LABELS = {
    "usable": "Usable",
    "weak": "Weak",
    "no_external_detail": "No detail on injuries",
    "not_inspected": "Not yet read",
    "totals_only": "Totals only",
    "subnational": "Part of the country",
    "absent": "No data",
}
"""From best to worst. A state's status in a window is that of its best year."""
STATUS = pl.Enum(list(STATUS_LABELS))
COUNTRY_YEAR = ["iso3", "year"]


def cause_years(data: Dataset, cause: CodeSet) -> pl.DataFrame:
    """Whether each country-year can count a cause, with the bounds on its count."""
    tallies = tally.tally(data, {"": cause}, data.slices.filter("counted"))
    most, reason = pl.col("deaths_max"), pl.col("reason")
    held = tallies.group_by(COUNTRY_YEAR).agg(
        pl.when(pl.col("deaths_min").count() > 0).then(pl.sum("deaths_min")).alias("deaths_min"),
        pl.when(most.null_count() == 0).then(most.sum()).alias("deaths_max"),
        lumped=(reason == tally.LUMPED).any(),
        partial=reason.is_in([tally.ABSENT, tally.PARTIAL]).any(),
        coarse=reason.is_in([tally.TOO_COARSE, tally.STRADDLED]).any(),
    )
    able = [
        name for name in LISTS if (rows := select(cause, name, ())) and rows.lower == rows.upper
    ]
    judged = with_status(
        data, held, able, f"the list of causes is too coarse to count {cause.title}"
    )
    least, usable = pl.col("deaths_min"), pl.col("status").is_null()
    bounded = (pl.col("status") == "totals_only") & least.is_not_null()
    return judged.with_columns(
        pl.col("status").fill_null("usable"),
        reason=pl.when(usable & least.eq_missing(most))
        .then(pl.lit(f"deaths from {cause.title} can be counted"))
        .when(usable)
        .then(pl.lit(f"deaths from {cause.title} can be counted, but for hidden or missing rows"))
        .when(bounded & least.ne_missing(most))
        .then(pl.lit(f"the list of causes gives only bounds on {cause.title}"))
        .otherwise(reason),
    )


def listed_years(units: pl.DataFrame, able: list[str] = DETAILED) -> pl.DataFrame:
    """For each country-year: is it ``national``, and is it wholly in one of the ``able`` lists?"""
    counted = pl.col("counted")
    marked = units if "counted" in units else with_counted(units)
    return marked.group_by(COUNTRY_YEAR).agg(
        national=counted.any(),
        able=counted.any() & pl.col("list").filter(counted).is_in(able).all(),
    )


def availability(data: Dataset) -> pl.DataFrame:
    """WHO's list of what it holds: the data's own, else the latest that the package bundles."""
    if data.availability is not None:
        return data.availability
    return releases.reporting_history()[max(releases.reporting_history())]


def with_status(
    data: Dataset, held: pl.DataFrame, able: list[str], too_coarse: str
) -> pl.DataFrame:
    """Every status that needs no threshold. The rest are left null."""
    in_store = listed_years(data.slices, able)
    only_listed = listed_years(availability(data), able).join(
        in_store.filter("national"), COUNTRY_YEAR, "anti"
    )
    years = pl.concat([only_listed, in_store.join(only_listed, COUNTRY_YEAR, "anti")])
    rules = [
        (~pl.col("national"), "subnational", "the data cover only part of the country"),
        (~pl.col("able") | pl.col("coarse"), "totals_only", too_coarse),
        (pl.col("partial").is_null(), "not_inspected", "WHO holds data that have not been read"),
        (pl.col("lumped"), "no_external_detail", tally.LUMPED),
        (pl.col("partial"), "not_inspected", "the data that were read lack rows for this cause"),
    ]
    return (
        years.join(held, COUNTRY_YEAR, "left")
        .with_columns(
            status=pl.coalesce(pl.when(test).then(pl.lit(name, STATUS)) for test, name, _ in rules),
            reason=pl.coalesce(pl.when(test).then(pl.lit(why)) for test, _, why in rules),
        )
        .drop("lumped", "partial", "coarse")
        .sort(COUNTRY_YEAR)
    )

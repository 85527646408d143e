"""The status of each country-year: can its deaths from a cause, or its suicide methods, be read?"""

import tomllib
from dataclasses import dataclass, fields
from functools import cache, lru_cache

import polars as pl

from mortaudit.codes.lists import DETAILED, LISTS, select
from mortaudit.codes.sets import CodeSet, from_entry, method_groups, named_sets
from mortaudit.core.disclosure import SMALLEST_SHOWN
from mortaudit.core.errors import InputError
from mortaudit.core.paths import DATA
from mortaudit.counts import tally
from mortaudit.sources import reference, releases
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.slices import with_counted

SETTINGS = tomllib.loads((DATA / "coverage.toml").read_text(encoding="utf-8"))
RESIDUAL = from_entry("residual", SETTINGS["residual"])
STATUSES = (
    "usable",
    "weak",
    "no_external_detail",
    "not_inspected",
    "totals_only",
    "subnational",
    "absent",
)
"""From best to worst. A state's status in a window is that of its best year."""
STATUS = pl.Enum(STATUSES)
COUNTRY_YEAR = ["iso3", "year"]


@dataclass(frozen=True)
class Thresholds:
    """A year of detailed data is ``weak`` if it fails any of these.

    Attributes:
        min_recorded: Recorded suicides over WHO's estimate for 2021, scaled to the year's
            population. Not applied to a state that has no estimate.
        max_unspecified: The share of suicides with no method.
        max_undetermined: Injuries of undetermined intent, as a share of these and suicides.
    """

    min_recorded: float = SETTINGS["thresholds"]["min_recorded"]["default"]
    max_unspecified: float = SETTINGS["thresholds"]["max_unspecified"]["default"]
    max_undetermined: float = SETTINGS["thresholds"]["max_undetermined"]["default"]

    def __post_init__(self) -> None:
        for field in fields(self):
            if not 0 <= (value := getattr(self, field.name)) <= 1:
                raise InputError(f"{field.name} is {value}; give a share from 0 to 1, such as 0.2.")


def country_years(data: Dataset, thresholds: Thresholds | None = None) -> pl.DataFrame:
    """Whether the suicide methods of each country-year, held or only listed, are known.

    Beside ``status`` and ``reason`` are the figures behind them: ``suicides``, ``undetermined``
    and ``residual`` deaths, a column for each method, and WHO's ``estimated`` suicides. Counts are
    as recorded, and ``at_least`` says that hidden or missing rows may hold more.
    """
    limits = thresholds or Thresholds()
    suicides, unspecified, undetermined = map(pl.col, ("suicides", "unspecified", "undetermined"))
    estimated = pl.col("estimated")

    def percent(share: pl.Expr) -> pl.Expr:
        return (100 * share).round().cast(pl.Int64, strict=False)

    def written(count: pl.Expr) -> pl.Expr:
        return count.cast(pl.String).str.replace(r"(\d)(\d{3})$", "${1},${2}")

    # The reason is printed on pages, so it must not give away a small count by method.
    specified = suicides - unspecified
    small = (unspecified < SMALLEST_SHOWN) | specified.is_between(1, SMALLEST_SHOWN - 1)
    faults = [
        pl.when(suicides == 0).then(pl.lit("no suicide is recorded")),
        pl.when(suicides > 0, suicides < limits.min_recorded * estimated).then(
            pl.format(
                "recorded suicides number {} against an estimated {}",
                written(suicides),
                written(estimated.round().cast(pl.Int64)),
            )
        ),
        pl.when(unspecified > limits.max_unspecified * suicides).then(
            pl.format(
                "the method is unspecified in {}% of suicides",
                pl.when(small)
                .then(pl.lit(f"over {100 * limits.max_unspecified:g}"))
                .otherwise(percent(unspecified / suicides).cast(pl.String)),
            )
        ),
        pl.when(undetermined > limits.max_undetermined * (undetermined + suicides)).then(
            pl.format(
                "deaths of undetermined intent number {} beside {} recorded as suicide",
                written(undetermined),
                written(suicides),
            )
        ),
    ]
    weakness = pl.concat_str(faults, separator="; ", ignore_nulls=True)
    open_question = pl.col("status").is_null()
    return _suicide_figures(data).with_columns(
        status=pl.when(~open_question)
        .then("status")
        .when(weakness == "")
        .then(pl.lit("usable", STATUS))
        .otherwise(pl.lit("weak", STATUS)),
        reason=pl.when(~open_question)
        .then("reason")
        .when(weakness == "")
        .then(pl.lit("suicides are recorded by method, and pass each check"))
        .otherwise(weakness),
    )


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
    judged = _judged(data, held, able, f"the list of causes is too coarse to count {cause.title}")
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


@lru_cache(maxsize=4)
def _suicide_figures(data: Dataset) -> pl.DataFrame:
    methods = list(method_groups())
    causes = {**method_groups(), "undetermined": named_sets()["undetermined"], "residual": RESIDUAL}
    slices = data.slices.filter("counted", pl.col("list").is_in(DETAILED))
    tallies = tally.tally(data, causes, slices)
    label, reason = pl.col("label"), pl.col("reason")
    doubt = reason.filter(label.is_in(methods))
    held = (
        tallies.group_by(COUNTRY_YEAR)
        .agg(
            *(pl.col("recorded").filter(label == name).sum().alias(name) for name in causes),
            at_least=doubt.is_not_null().any(),
            lumped=(doubt == tally.LUMPED).any(),
            partial=doubt.is_in([tally.ABSENT, tally.PARTIAL]).any(),
            coarse=(doubt == tally.STRADDLED).any(),
        )
        .with_columns(suicides=pl.sum_horizontal(methods))
    )
    judged = _judged(data, held, DETAILED, "the list of causes gives no methods")
    return judged.join(_estimates(), COUNTRY_YEAR, "left").with_columns(
        pl.col("estimated").fill_null(
            pl.col("iso3").replace_strict(reference.suicides_by_state(), default=None)
        )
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


def _judged(data: Dataset, held: pl.DataFrame, able: list[str], too_coarse: str) -> pl.DataFrame:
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


@cache
def _estimates() -> pl.DataFrame:
    """WHO's one estimate, carried to other years at the same rate."""
    people = pl.col("population")
    base = people.filter(pl.col("year") == reference.ESTIMATE_YEAR).first().over("iso3")
    estimate = pl.col("iso3").replace_strict(reference.suicides_by_state(), default=None)
    totals = reference.bundled("un_totals.parquet")
    return totals.select(*COUNTRY_YEAR, estimated=estimate * (people / base))

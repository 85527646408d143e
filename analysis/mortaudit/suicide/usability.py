"""Whether the suicide methods of each country-year can be read."""

from dataclasses import dataclass, fields
from functools import cache, lru_cache
from numbers import Real

import polars as pl

from mortaudit.audit.usability import COUNTRY_YEAR, SETTINGS, STATUS, with_status
from mortaudit.codes.lists import DETAILED
from mortaudit.codes.sets import from_entry, method_groups, named_sets
from mortaudit.core.errors import InputError
from mortaudit.counts import tally
from mortaudit.sources import reference
from mortaudit.sources.dataset import Dataset

RESIDUAL = from_entry("residual", SETTINGS["residual"])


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
            if not (
                isinstance(value := getattr(self, field.name), Real) and 0 <= float(value) <= 1
            ):
                raise InputError(
                    f"{field.name} is {value!r}; give a share from 0 to 1, such as 0.2."
                )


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
                percent(unspecified / suicides),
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
    judged = with_status(data, held, DETAILED, "the list of causes gives no methods")
    return judged.join(_estimates(), COUNTRY_YEAR, "left").with_columns(
        pl.col("estimated").fill_null(
            pl.col("iso3").replace_strict(reference.suicides_by_state(), default=None)
        )
    )


@cache
def _estimates() -> pl.DataFrame:
    """WHO's one estimate, carried to other years at the same rate."""
    people = pl.col("population")
    base = people.filter(pl.col("year") == reference.ESTIMATE_YEAR).first().over("iso3")
    estimate = pl.col("iso3").replace_strict(reference.suicides_by_state(), default=None)
    totals = reference.bundled("un_totals.parquet")
    return totals.select(*COUNTRY_YEAR, estimated=estimate * (people / base))

"""Counts and rates for any cause."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import polars as pl

from mortaudit.causes import redistribution
from mortaudit.codes import ages as age_bands
from mortaudit.codes.sets import CodeSet, code_set, method_groups, named_sets
from mortaudit.core import frames
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.frames import to_pandas
from mortaudit.core.result import Result
from mortaudit.core.words import listing
from mortaudit.core.years import Years
from mortaudit.counts import blanks, grouping, query, trends
from mortaudit.counts.query import Query
from mortaudit.counts.tally import tally
from mortaudit.sources import choose
from mortaudit.sources.dataset import Dataset

if TYPE_CHECKING:
    from plotnine import ggplot

KEYS = ("iso3", "region", "year", "sex", "age", "method")
_COUNTS = ["deaths", "deaths_min", "deaths_max"]
_CRUDE = ["population", "rate", "rate_lower", "rate_upper"]
_STANDARDISED = ["asr", "asr_lower", "asr_upper"]
_REDISTRIBUTED = [f"redistributed{end}" for end in ("", "_lower", "_upper", "_rate", "_asr")]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Deaths(Result):
    """Deaths from one cause.

    The table has the columns asked for, then ``deaths`` (empty unless exact), ``deaths_min``,
    ``deaths_max``, the rates per 100,000, and a ``reason`` wherever the count is not exact. A sum
    over areas that were not named has the number of ``areas`` that it holds. With
    ``trend`` it has a row for each series: ``change``, ``change_lower`` and ``change_upper``.

    Attributes:
        cause: The cause counted.
        by: The columns asked for.
    """

    cause: CodeSet
    by: tuple[str, ...]

    def summary(self) -> str:
        rows = frames.cells(self.held())
        if "change" in rows:
            return f"The change a year in deaths from {self.cause.title}, in percent."
        ends = list(zip(rows["deaths_min"], rows["deaths_max"], strict=True))
        unknown = sum(least is None for least, _ in ends)
        exact = sum(least is not None and least == most for least, most in ends)
        kinds = {"exact": exact, "bounded": len(ends) - exact - unknown, "unknown": unknown}
        told = listing(f"{count:,} {kind}" for kind, count in kinds.items() if count)
        return f"Counts of deaths from {self.cause.title}: {told or 'none'}."

    def plot(self) -> ggplot:
        """Counts over the years, or by the last column asked for, with bounds as bars."""
        from mortaudit.counts.deaths_plot import plot, plot_changes

        draw = plot_changes if "change" in self.table else plot
        return draw(self.table, self.by, f"Deaths from {self.cause.title}")


@checked
def deaths(
    cause: str | PathLike[str] | CodeSet = "all",
    by: str | Sequence[str] = ("iso3", "year"),
    *,
    country: choose.Country = None,
    years: Years | None = None,
    ages: str | Sequence[int] | None = None,
    rates: bool = True,
    redistribute: bool = False,
    trend: bool = False,
    release: str | None = None,
    source: choose.Source = None,
    columns: choose.Columns = None,
    layout: choose.LayoutFile = None,
    where: choose.Columns = None,
    population: choose.Files | None = None,
) -> Deaths:
    """Count deaths from a cause, across ICD revisions, with crude and age-standardised rates.

    Args:
        cause: ``all``, a name such as ``stroke``, or codes such as ``X60-X84,Y87.0``.
        by: Columns, from ``iso3``, ``region``, ``year``, ``sex``, ``age`` and ``method``.
        country: One ISO3 code or several. By default, every area.
        years: A year or a window. By default, every year.
        ages: The ages at which bands should start. Bands that the data cannot split are merged.
        rates: Whether to add rates.
        redistribute: Whether to add the count, with its interval, and the rates once the deaths
            under vague codes are shared out, as in ``causes``.
        trend: Whether to give, in place of each year, the average ``change`` a year in percent.
        release: A stored release. By default, the current one.
        source: Your own files or frame, or what ``read`` made of them, in place of the store.
        columns: Which of its columns are which, such as ``cause=CAUSA,deaths=CUENTA``.
        layout: How to read it: a layout's file, or a publisher's name.
        where: The rows of it to keep, such as ``basis=residence``.
        population: Your own denominators.
    """
    counted_cause, asked = code_set(cause), query.keys(by, KEYS)
    if trend and "year" not in asked:
        asked.append("year")
    if redistribute and ({"age", "method"} & {*asked} or trend):
        raise InputError("--redistribute takes no age, method or trend; `causes` can go by age.")
    if redistribute and 10 not in counted_cause.codes:
        raise InputError("--redistribute needs a cause in ICD-10; give its codes there.")
    if population is not None and not rates:
        raise InputError("--population serves only rates; drop it, or --no-rates.")
    finest = query.age_layout(ages, asked, age_bands.FIVE_YEARS)
    causes = _by_method(counted_cause) if "method" in asked else {"": counted_cause}
    data = choose.dataset(
        source,
        release=release,
        columns=columns,
        layout=layout,
        where=where,
        country=country,
        years=years,
        population=population,
    )
    wanted = Query.of(data, asked, list(causes.values()), country, years)
    data, tables = wanted.data, []
    for slices, keys, unreported in wanted.levels():
        rows = _table(wanted, causes, slices, unreported, keys, finest, rates)
        if redistribute:
            rows = redistribution.added(rows, *wanted.in_full(slices), counted_cause, keys)
        tables.append(rows if keys == wanted.keys else rows.with_columns(region=pl.lit("")))
    table = pl.concat(tables, how="diagonal_relaxed") if tables else None
    notes = list(wanted.notes())
    if table is not None and not trend:
        notes += [*blanks.notes(data, table), *redistribution.notes(data, table)]
    tidy = _with_months(_tidy(wanted, table, rates, redistribute), data, wanted.slices)
    if trend:
        tidy = tidy.filter(~pl.col("year").is_in(list(data.partial)))
        tidy = trends.yearly_change(to_pandas(tidy), [key for key in asked if key != "year"])
    else:
        tidy = wanted.with_areas_counted(tidy)
        notes += [query.AREAS] * ("areas" in tidy)
    return Deaths(
        table=tidy,
        notes=(*notes, *data.analyst_notes),
        cause=counted_cause,
        by=tuple(asked),
    )


def _by_method(cause: CodeSet) -> dict[str, CodeSet]:
    suicide = named_sets()["suicide"].codes
    if not all(codes <= suicide[revision] for revision, codes in cause.codes.items()):
        raise InputError("Only suicides have a method; use --cause suicide, or leave out method.")
    parts = {name: cause & group for name, group in method_groups().items()}
    return {name: part for name, part in parts.items() if any(part.codes.values())}


def _with_months(rows: pl.DataFrame, data: Dataset, slices: pl.DataFrame) -> pl.DataFrame:
    """Say which months a row holds, where a year is not January to December."""
    if not data.months or not (years := sorted(set(data.months) & set(slices["year"]))):
        return rows
    months = pl.lit("; ".join(f"{year}: {data.months[year]}" for year in years))
    if "year" in rows:
        months = pl.col("year").replace_strict(data.months, default=None, return_dtype=pl.String)
    return rows.select(pl.exclude("reason"), months.alias("months"), "reason")


def _table(
    wanted: Query,
    causes: dict[str, CodeSet],
    slices: pl.DataFrame,
    unreported: pl.DataFrame,
    asked: list[str],
    layout: int,
    rates: bool,
) -> pl.DataFrame:
    data, keys = wanted.data, [key for key in asked if key != "age"]
    standardise = rates and "age" not in asked and data.has_fine_ages
    tallies = tally(data, causes, slices, by_age=standardise or "age" in asked)
    groups = grouping.summed(tallies.rename({"label": "method"}), keys)
    aged = wanted.whole.answering([*wanted.apart, "age"], wanted.causes) if standardise else data
    if aged.rows is not data.rows:  # The counts are totals, which have no ages.
        parts_by_age = tally(aged, causes, wanted.alike(aged, slices), by_age=True)
        groups = grouping.with_cells_of(groups, parts_by_age.rename({"label": "method"}), keys)
    if rates:
        groups = grouping.with_population(groups, data, slices, keys)
    groups = grouping.with_unreported(groups, unreported)
    if standardise:
        groups = grouping.with_standardised_rates(groups)
    if "age" in asked:
        groups = grouping.by_age(groups, keys, layout, data.ages)
    return grouping.with_crude_rates(groups) if rates else groups


def _tidy(
    wanted: Query, table: pl.DataFrame | None, rates: bool, redistribute: bool
) -> pl.DataFrame:
    asked = wanted.asked
    rated = [*_CRUDE, *([] if "age" in asked else _STANDARDISED), "few_deaths", "denominator"]
    shared_out = _REDISTRIBUTED[: None if rates else 3] if redistribute else []
    columns = [*asked, *_COUNTS, *(rated if rates else []), *shared_out, *wanted.extent]
    types: dict[str, Any] = dict.fromkeys([*_CRUDE, *_STANDARDISED, *_REDISTRIBUTED], pl.Float64)
    types |= {"population": pl.Int64, "denominator": pl.String, "few_deaths": pl.Boolean}
    rows = wanted.tidy(table, pl.Schema(types))
    exact = pl.when(pl.col("deaths_min") == pl.col("deaths_max")).then("deaths_min")
    rows = rows.with_columns(deaths=exact)
    if rows.schema["deaths_min"].is_float():
        rows = rows.with_columns(pl.col(_COUNTS).round(5))
    return rows.select(*columns, "reason")

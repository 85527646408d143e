"""Counts and rates for any cause."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from os import PathLike
from typing import TYPE_CHECKING

import polars as pl

from mortaudit.codes import ages as age_bands
from mortaudit.codes.lists import DETAILED
from mortaudit.codes.sets import CodeSet, code_set, method_groups, named_sets
from mortaudit.core import frames
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.frames import to_pandas
from mortaudit.core.result import Result
from mortaudit.core.words import counted, listing, period, periods
from mortaudit.core.years import Window, Years, window
from mortaudit.counts import blanks, grouping, parts, trends
from mortaudit.counts.grouping import WHO_REGION
from mortaudit.counts.redistribution import TARGET
from mortaudit.counts.tally import tally
from mortaudit.sources import choose, irregular
from mortaudit.sources.dataset import Dataset, within
from mortaudit.sources.table import AVAILABILITY_SCHEMA, SEXES, UNIT

if TYPE_CHECKING:
    from plotnine import ggplot

KEYS = ("iso3", "region", "year", "sex", "age", "method")
_COUNTS = ["deaths", "deaths_min", "deaths_max"]
_CRUDE = ["population", "rate", "rate_lower", "rate_upper"]
_STANDARDISED = ["asr", "asr_lower", "asr_upper"]
_REDISTRIBUTED = ["redistributed", "redistributed_rate", "redistributed_asr"]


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
        cause: ``all``, a named set such as ``suicide``, or codes such as ``X60-X84,Y87.0``.
        by: Columns, from ``iso3``, ``region``, ``year``, ``sex``, ``age`` and ``method``.
        country: One ISO3 code or several. By default, every area.
        years: A year or a window. By default, every year.
        ages: The ages at which bands should start. Bands that the data cannot split are merged.
        rates: Whether to add rates.
        redistribute: For suicide, whether to add the count and rates after deaths of undetermined
            intent and of ill-defined cause are shared out in proportion.
        trend: Whether to give, in place of each year, the average ``change`` a year in percent.
        release: A stored release. By default, the current one.
        source: Your own files or frame, or what ``read`` made of them, in place of the store.
        columns: Which of its columns are which, such as ``cause=CAUSA,deaths=CUENTA``.
        layout: How to read it: a layout's file, or a publisher's name.
        where: The rows of it to keep, such as ``basis=residence``.
        population: Your own denominators.
    """
    counted_cause, asked = code_set(cause), _keys(by)
    if trend and "year" not in asked:
        asked.append("year")
    if redistribute and (counted_cause != TARGET or {"age", "method"} & {*asked} or trend):
        raise InputError("--redistribute needs --cause suicide, and no age, method or trend.")
    if ages is not None and "age" not in asked:
        raise InputError("--ages sets the bands of --by age; add age to --by, or drop --ages.")
    if population is not None and not rates:
        raise InputError("--population serves only rates; drop it, or --no-rates.")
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
    countries, span = data.countries(country), None if years is None else window(years)
    # A total over all the years answers only for all of them.
    apart = [
        *asked,
        *["year"] * bool(data.views and data.slices.filter(~within(None, span)).height),
    ]
    whole, data = data, data.answering(apart, list(causes.values()))
    selected = data.slices.filter(within(countries, span))
    unread = _listed_but_not_held(data, countries, span)
    by_who_region = "region" in asked and not whole.has_own_regions
    keys = asked
    if by_who_region and "iso3" not in asked:
        keys = [WHO_REGION if key == "region" else key for key in asked]
    slices = parts.counted_once(selected, keys)
    if slices.is_empty() and not (countries or selected.height):
        held = periods(data.slices["year"]) or "no year"
        raise InputError(f"{data.name} has deaths for {held}; choose other years, or run `fetch`.")

    table = None
    if slices.height:
        aged = whole.answering([*apart, "age"], list(causes.values())) if rates else data
        tables = []
        for part, own_keys in parts.levels(data, slices, keys):
            unreported = parts.unreported(data, part, own_keys, countries, span)
            table = _table(data, aged, causes, part, unreported, own_keys, _layout(ages), rates)
            if redistribute:
                finest = whole.answering([*apart, "age"])
                alike = _alike(finest, data, part)
                table = grouping.with_redistribution(table, finest, alike, own_keys)
            tables.append(table if own_keys == keys else table.with_columns(region=pl.lit("")))
        table = pl.concat(tables, how="diagonal_relaxed")
    gaps = parts.gaps(data, selected, slices, unread, keys, countries, span)
    notes = list(_notes(data, counted_cause, selected, slices, unread))
    notes += [] if table is None or trend else blanks.notes(data, table)
    tidy = _tidy(table, gaps, keys, rates, redistribute, data.periods)
    if by_who_region and "iso3" in asked:
        national = pl.col("region").fill_null("") == ""
        tidy = tidy.with_columns(
            region=pl.when(national).then(grouping.who_region()).otherwise("region")
        )
    tidy = _with_months(tidy.rename({WHO_REGION: "region"}, strict=False), data, slices)
    one_area = not data.worldwide and data.slices["iso3"].n_unique() == 1
    if trend:
        tidy = tidy.filter(~pl.col("year").is_in(list(data.partial)))
        tidy = trends.yearly_change(to_pandas(tidy), [key for key in asked if key != "year"])
    elif "areas" in tidy and (countries or one_area):
        tidy = tidy.drop("areas")
    elif "areas" in tidy:
        tidy = tidy.with_columns(pl.col("areas").str.count_matches(" ") + 1)
        notes.append("Each row sums only the areas that report, whose number is in `areas`.")
    return Deaths(
        table=tidy,
        notes=(*notes, *data.analyst_notes),
        cause=counted_cause,
        by=tuple(asked),
    )


def _keys(by: str | Sequence[str]) -> list[str]:
    words = re.split(r"[,\s]+", by) if isinstance(by, str) else by
    asked = list(dict.fromkeys(word.lower() for word in words if word))
    if wrong := [word for word in asked if word not in KEYS]:
        raise InputError(f"Deaths cannot be counted by {wrong[0]!r}; use {listing(KEYS, 'or')}.")
    return asked


def _layout(starts: str | Sequence[int] | None) -> int:
    if starts is None:
        return age_bands.FIVE_YEARS
    if isinstance(starts, str):
        if not re.fullmatch(r"[0-9]{1,3}([,\s]+[0-9]{1,3})*", starts.strip()):
            raise InputError(f"{starts[:40]!r} is not a list of ages; write one such as 0,25,65.")
        starts = [int(age) for age in re.findall("[0-9]+", starts)]
    if not set(starts) <= set(age_bands.STARTS):
        raise InputError("Age bands can start at 0 to 5, and then at every fifth year to 95.")
    return age_bands.layout(starts)


def _by_method(cause: CodeSet) -> dict[str, CodeSet]:
    suicide = named_sets()["suicide"].codes
    if not all(codes <= suicide[revision] for revision, codes in cause.codes.items()):
        raise InputError("Only suicides have a method; use --cause suicide, or leave out method.")
    parts = {name: cause & group for name, group in method_groups().items()}
    return {name: part for name, part in parts.items() if any(part.codes.values())}


def _listed_but_not_held(
    data: Dataset, countries: list[str] | None, span: Window | None
) -> pl.DataFrame:
    if data.availability is None:
        return AVAILABILITY_SCHEMA.to_frame()
    unread = data.availability.filter(within(countries, span)).join(data.slices, UNIT, "anti")
    if data.abridged and span and unread.height:
        iso3, year = unread.select("iso3", "year").row(0)
        raise InputError(
            f"The bundled summary lacks data that WHO holds, such as {iso3} in {year}; run "
            f"`mortaudit fetch`, or ask for {period(*data.last_years())}."
        )
    return unread


def _alike(other: Dataset, data: Dataset, slices: pl.DataFrame) -> pl.DataFrame:
    """The same country-years, in the same data as they answer another question."""
    return (
        slices if other.rows is data.rows else other.slices.join(slices, ["iso3", "year"], "semi")
    )


def _with_months(rows: pl.DataFrame, data: Dataset, slices: pl.DataFrame) -> pl.DataFrame:
    """Say which months a row holds, where a year is not January to December."""
    if not data.months or not (years := sorted(set(data.months) & set(slices["year"]))):
        return rows
    months = pl.lit("; ".join(f"{year}: {data.months[year]}" for year in years))
    if "year" in rows:
        months = pl.col("year").replace_strict(data.months, default=None, return_dtype=pl.String)
    return rows.select(pl.exclude("reason"), months.alias("months"), "reason")


def _table(
    data: Dataset,
    aged: Dataset,
    causes: dict[str, CodeSet],
    slices: pl.DataFrame,
    unreported: pl.DataFrame,
    asked: list[str],
    layout: int,
    rates: bool,
) -> pl.DataFrame:
    keys = [key for key in asked if key != "age"]
    standardise = rates and "age" not in asked and data.has_fine_ages
    tallies = tally(data, causes, slices, by_age=standardise or "age" in asked)
    groups = grouping.summed(tallies.rename({"label": "method"}), keys)
    if standardise and aged.rows is not data.rows:  # The counts are totals, which have no ages.
        parts_by_age = tally(aged, causes, _alike(aged, data, slices), by_age=True)
        groups = grouping.with_cells_of(groups, parts_by_age.rename({"label": "method"}), keys)
    if rates:
        groups = grouping.with_population(groups, data, slices, keys)
    groups = grouping.with_unreported(groups, unreported)
    if standardise:
        groups = grouping.with_standardised_rates(groups)
    if "age" in asked:
        groups = grouping.by_age(groups, keys, layout, data.ages)
    return grouping.with_crude_rates(groups) if rates else groups


@cache
def _no_rows() -> pl.DataFrame:
    types = {
        **dict.fromkeys([*KEYS, WHO_REGION, "years", "areas", "denominator", "reason"], pl.String),
        **dict.fromkeys([*_CRUDE, *_STANDARDISED, *_REDISTRIBUTED], pl.Float64),
        **dict.fromkeys([*_COUNTS, "population", "year", "age_start"], pl.Int64),
        "few_deaths": pl.Boolean,
    }
    return pl.Schema(types).to_frame()


def _tidy(
    table: pl.DataFrame | None,
    gaps: pl.DataFrame,
    asked: list[str],
    rates: bool,
    redistribute: bool,
    pooled: Mapping[int, Window],
) -> pl.DataFrame:
    rated = [*_CRUDE, *([] if "age" in asked else _STANDARDISED), "few_deaths", "denominator"]
    shared_out = _REDISTRIBUTED[: 3 if rates else 1] if redistribute else []
    spanned = ["years"] if pooled or "year" not in asked else []
    areas = [] if "iso3" in asked else ["areas"]
    columns = [*asked, *_COUNTS, *(rated if rates else []), *shared_out, *spanned, *areas]
    if table is not None and areas:
        table = table.with_columns(pl.col("areas").list.join(" "))
    blocks = [_no_rows(), gaps]
    if table is not None and spanned:
        held = table["years"].to_list() if "years" in table else table.select("year").rows()
        within_each = {last: range(first, last + 1) for first, last in pooled.values()}
        texts = [periods(y for last in row for y in within_each.get(last, [last])) for row in held]
        blocks.append(table.with_columns(years=pl.Series(texts, dtype=pl.String)))
    elif table is not None:
        blocks.append(table)
    orders = {
        "sex": pl.col("sex").cast(pl.Enum(SEXES)),
        "age": pl.col("age_start"),
        "method": pl.col("method").cast(pl.Enum(list(method_groups())), strict=False),
    }
    rows = pl.concat(blocks, how="diagonal_relaxed")
    rows = rows.sort([orders.get(key, key) for key in asked] or "reason", nulls_last=True)
    exact = pl.when(pl.col("deaths_min") == pl.col("deaths_max")).then("deaths_min")
    rows = rows.with_columns(deaths=exact)
    if rows.schema["deaths_min"].is_float():
        rows = rows.with_columns(pl.col(_COUNTS).round(5))
    return rows.select(*columns, "reason")


def _notes(
    data: Dataset,
    cause: CodeSet,
    selected: pl.DataFrame,
    slices: pl.DataFrame,
    unread: pl.DataFrame,
) -> Iterator[str]:
    if selected.height > slices.height and (left_out := selected.join(slices, UNIT, "anti")).height:
        yield (
            "Left out, as part of a country or of a union that is counted whole, or as no more "
            f"than a part: {parts.named(data, left_out)}."
        )
    if unread.height and not data.abridged:
        yield f"WHO lists {counted(unread.height, 'more country-year')} than the store holds."
    if data.irregular.height:
        yield from irregular.notes(data.irregular.join(slices, UNIT, "semi"))
    if slices["age_faults"].sum():
        faulty = slices.filter(pl.col("age_faults") > 0)
        yield (
            "Some age cells contradict their stated format or total, and are merged into wider "
            f"bands or counted as of unknown age: {parts.named(data, faulty)}."
        )
    if data.causes.keys() <= {*DETAILED} and data.notes.is_empty():
        return
    condensed = slices.filter(pl.col("list").is_in(["101", "UE1"]))
    if cause.sequelae.get(10) and condensed.height:
        places = parts.named(data, condensed)
        yield f"Late effects cannot be told apart, and are left out, in {places}."
    territory = data.notes.join(selected, ["iso3", "year"], "semi").sort("iso3", "year")
    for (iso3, note), rows in territory.group_by("iso3", "note", maintain_order=True):
        yield f"{data.area_name(iso3)}, {periods(rows['year'])}: {note.rstrip('.')} (WHO's note)."

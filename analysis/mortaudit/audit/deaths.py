"""Counts and rates for any cause."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from mortaudit.audit import grouping, trends
from mortaudit.audit.tally import tally
from mortaudit.codes import ages as age_bands
from mortaudit.codes.sets import CodeSet, code_set, method_groups, named_sets
from mortaudit.core.errors import InputError
from mortaudit.core.frames import to_pandas
from mortaudit.core.result import Result
from mortaudit.core.words import counted, listing, period, periods
from mortaudit.core.years import Window, Years, window
from mortaudit.sources import choose, reference
from mortaudit.sources.dataset import Dataset, within
from mortaudit.sources.table import SEXES, UNIT

if TYPE_CHECKING:
    from plotnine import ggplot

KEYS = ("iso3", "region", "year", "sex", "age", "method")
_COUNTS = ["deaths", "deaths_min", "deaths_max"]
_CRUDE = ["population", "rate", "rate_lower", "rate_upper"]
_STANDARDISED = ["asr", "asr_lower", "asr_upper"]
_REDISTRIBUTED = ["redistributed", "redistributed_rate", "redistributed_asr"]
_MOST_NAMED = 8


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Deaths(Result):
    """Deaths from one cause.

    The table has the columns asked for, then ``deaths`` (empty unless exact), ``deaths_min``,
    ``deaths_max``, the rates per 100,000, and a ``reason`` wherever the count is not exact. With
    ``trend`` it has a row for each series: ``change``, ``change_lower`` and ``change_upper``.

    Attributes:
        cause: The cause counted.
        by: The columns asked for.
    """

    cause: CodeSet
    by: tuple[str, ...]

    def plot(self) -> ggplot:
        """Counts over the years, or by the last column asked for, with bounds as bars."""
        from mortaudit.audit.deaths_plot import plot, plot_changes

        return plot_changes(self) if "change" in self.table else plot(self)


def deaths(
    cause: str | CodeSet = "all",
    by: str | Sequence[str] = ("iso3", "year"),
    *,
    country: choose.Country = None,
    years: Years | None = None,
    ages: Sequence[int] | None = None,
    rates: bool = True,
    redistribute: bool = False,
    trend: bool = False,
    release: str | None = None,
    source: choose.Source = None,
    columns: choose.Columns = None,
    population: choose.Table | None = None,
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
        source: Your own file or DataFrame, in place of the store.
        columns: Which of its columns are which, such as ``cause=CAUSA,deaths=CUENTA``.
        population: Your own denominators.
    """
    counted_cause, asked = code_set(cause), _keys(by)
    if trend and "year" not in asked:
        asked.append("year")
    if redistribute and (counted_cause.name != "suicide" or {"age", "method"} & {*asked} or trend):
        raise InputError("--redistribute needs --cause suicide, and no age, method or trend.")
    causes = _by_method(counted_cause) if "method" in asked else {"": counted_cause}
    data = choose.dataset(
        source,
        release=release,
        columns=columns,
        country=country,
        years=years,
        population=population,
        by=asked,
    )
    countries, span = data.countries(country), None if years is None else window(years)
    selected = data.slices.filter(within(countries, span))
    unread = _listed_but_not_held(data, countries, span)
    slices = _counted_once(selected, asked)
    if slices.is_empty() and not (countries or selected.height):
        held = periods(data.slices["year"]) or "no year"
        raise InputError(f"{data.name} has deaths for {held}; choose other years, or run `fetch`.")

    table = _table(data, causes, slices, asked, _layout(ages), rates) if slices.height else None
    if redistribute and table is not None:
        table = grouping.with_redistribution(table, data, slices, asked)
    gaps = _gaps(selected, slices, unread, asked, countries, span)
    notes = _notes(data, counted_cause, selected, slices, unread, asked, span)
    tidy = _tidy(table, gaps, asked, rates, redistribute, data.periods)
    series = [key for key in asked if key != "year"]
    return Deaths(
        table=trends.yearly_change(to_pandas(tidy), series) if trend else tidy,
        notes=(*notes, *data.remarks),
        cause=counted_cause,
        by=tuple(asked),
    )


def _keys(by: str | Sequence[str]) -> list[str]:
    words = re.split(r"[,\s]+", by) if isinstance(by, str) else by
    asked = list(dict.fromkeys(word.lower() for word in words if word))
    if wrong := [word for word in asked if word not in KEYS]:
        raise InputError(f"Deaths cannot be counted by {wrong[0]!r}; use {listing(KEYS, 'or')}.")
    return asked


def _layout(starts: Sequence[int] | None) -> int:
    if starts is None:
        return age_bands.FIVE_YEARS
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
    listed = data.slices.select(UNIT) if data.availability is None else data.availability
    unread = listed.filter(within(countries, span)).join(data.slices, UNIT, "anti")
    if data.summary and span and unread.height:
        iso3, year = unread.select("iso3", "year").row(0)
        raise InputError(
            f"The bundled summary lacks data that WHO holds, such as {iso3} in {year}; run "
            f"`mortaudit fetch`, or ask for {period(*data.last_years())}."
        )
    return unread


def _counted_once(selected: pl.DataFrame, asked: list[str]) -> pl.DataFrame:
    """The slices to add up: no region beside its country, no state beside a union that held it."""
    slices = selected if "region" in asked and "iso3" in asked else selected.filter("counted")
    if "iso3" in asked:
        return slices
    pairs = [
        (part, whole) for part, wholes in reference.containing_areas().items() for whole in wholes
    ]
    wholes = slices.select("year", whole="iso3").unique()
    inside = pl.DataFrame(pairs, ["iso3", "whole"], orient="row").join(wholes, "whole")
    return slices.join(inside, ["iso3", "year"], "anti")


def _table(
    data: Dataset,
    causes: dict[str, CodeSet],
    slices: pl.DataFrame,
    asked: list[str],
    layout: int,
    rates: bool,
) -> pl.DataFrame:
    keys = [key for key in asked if key != "age"]
    standardise = rates and "age" not in asked and data.has_fine_ages
    tallies = tally(data, causes, slices, by_age=standardise or "age" in asked)
    groups = grouping.summed(tallies.rename({"label": "method"}), keys)
    if rates:
        groups = grouping.with_population(groups, data, slices, keys)
    if standardise:
        groups = grouping.with_standardised_rates(groups)
    if "age" in asked:
        groups = grouping.by_age(groups, keys, layout, data.ages)
    return grouping.with_crude_rates(groups) if rates else groups


def _gaps(
    selected: pl.DataFrame,
    slices: pl.DataFrame,
    unread: pl.DataFrame,
    asked: list[str],
    countries: list[str] | None,
    span: Window | None,
) -> pl.DataFrame:
    """Rows of unknowns for what was asked for by name, or has only regions, and has no count."""
    keys = [key for key in ("iso3", "year") if key in asked]
    reasons = [
        (selected, "the data cover only part of the country"),
        (unread if countries else unread.clear(), "WHO holds these data, but the store does not"),
    ]
    if countries:
        named = pl.DataFrame({"iso3": countries})
        years = (
            pl.int_range(span[0], span[1] + 1, dtype=pl.Int32) if span else pl.lit(None, pl.Int32)
        )
        reasons.append((named.join(pl.select(year=years), how="cross"), "there are no data"))
    gaps = pl.concat(rows.select("iso3", "year", reason=pl.lit(why)) for rows, why in reasons)
    if slices.height and not keys:
        return gaps.clear()
    if not span:
        gaps = gaps.join(slices, "iso3", "anti").unique("iso3", keep="first")
    gaps = gaps.join(slices, keys, "anti").unique(keys, keep="first") if keys else gaps.head(1)
    return gaps.select(*keys, "reason")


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
    columns = [*asked, *_COUNTS, *(rated if rates else []), *shared_out, *spanned]
    types = dict.fromkeys([*KEYS, "years", "denominator"], pl.String) | {
        **dict.fromkeys([*_CRUDE, *_STANDARDISED, *_REDISTRIBUTED], pl.Float64),
        **dict.fromkeys([*_COUNTS, "population", "year", "age_start"], pl.Int64),
        "few_deaths": pl.Boolean,
    }
    parts = [pl.Schema(types).to_frame(), gaps]
    if table is not None and spanned:
        held = table["years"].to_list() if "years" in table else table.select("year").rows()
        within_each = {last: range(first, last + 1) for first, last in pooled.values()}
        texts = [periods(y for last in row for y in within_each.get(last, [last])) for row in held]
        parts.append(table.with_columns(years=pl.Series(texts, dtype=pl.String)))
    elif table is not None:
        parts.append(table)
    orders = {
        "sex": pl.col("sex").cast(pl.Enum(SEXES)),
        "age": pl.col("age_start"),
        "method": pl.col("method").cast(pl.Enum(list(method_groups())), strict=False),
    }
    rows = pl.concat(parts, how="diagonal_relaxed")
    rows = rows.sort([orders.get(key, key) for key in asked] or "reason", nulls_last=True)
    exact = pl.when(pl.col("deaths_min") == pl.col("deaths_max")).then("deaths_min")
    return rows.with_columns(deaths=exact).select(*columns, "reason")


def _notes(
    data: Dataset,
    cause: CodeSet,
    selected: pl.DataFrame,
    slices: pl.DataFrame,
    unread: pl.DataFrame,
    asked: list[str],
    span: Window | None,
) -> Iterator[str]:
    if (left_out := selected.join(slices, UNIT, "anti")).height:
        yield (
            "Left out, as part of a country or of a union that is counted whole, or as no more "
            f"than a part: {_named(data, left_out)}."
        )
    if unread.height and not data.summary:
        yield f"WHO lists {counted(unread.height, 'more country-year')} than the store holds."
    if "year" not in asked and span and slices.height:
        held = slices.group_by("iso3").agg(pl.col("year").n_unique())["year"]
        if short := int((held <= span[1] - span[0]).sum()):
            yield f"Sums cover the years reported, and {counted(short, 'area')} did not report all."
    if (faulty := slices.filter(pl.col("age_faults") > 0)).height:
        yield (
            "Some age cells contradict their stated format or total, and are merged into wider "
            f"bands or counted as of unknown age: {_named(data, faulty)}."
        )
    condensed = slices.filter(pl.col("list").is_in(["101", "UE1"]))
    if cause.sequelae.get(10) and condensed.height:
        yield f"Late effects cannot be told apart, and are left out, in {_named(data, condensed)}."
    territory = data.notes.join(selected, ["iso3", "year"], "semi").sort("iso3", "year")
    for (iso3, note), rows in territory.group_by("iso3", "note", maintain_order=True):
        yield f"{data.area_name(iso3)}, {periods(rows['year'])}: {note.rstrip('.')} (WHO's note)."


def _named(data: Dataset, slices: pl.DataFrame) -> str:
    areas = slices.group_by("iso3", "region").agg(pl.col("year").unique()).sort("iso3", "region")
    names = [
        f"{' '.join(filter(None, [data.area_name(iso3), region and f'region {region}']))} "
        f"({periods(years)})"
        for iso3, region, years in areas.head(_MOST_NAMED).iter_rows()
    ]
    more = areas.height - len(names)
    return listing([*names, f"{more} more"] if more else names)

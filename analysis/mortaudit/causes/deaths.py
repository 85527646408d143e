"""Counts and rates for any cause."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from mortaudit.causes import redistribution
from mortaudit.codes import ages as age_bands
from mortaudit.codes.lists import LISTS
from mortaudit.codes.sets import ALL, CodeSet, code_set, method_groups, named_sets
from mortaudit.core import frames
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.frames import to_pandas
from mortaudit.core.result import Result
from mortaudit.core.words import listing
from mortaudit.core.years import Years
from mortaudit.counts import blanks, query, standards, trend_words, trends, years_lost
from mortaudit.counts.joinpoint import MOST_TURNS
from mortaudit.counts.measures import EXPECTANCY, NO_EXPECTANCY, YEARS_LOST, Sums
from mortaudit.counts.query import Query
from mortaudit.sources import choose
from mortaudit.sources.dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd
    from plotnine import ggplot

KEYS = ("iso3", "region", "year", "sex", "age", "method")
_COUNTS = ["deaths", "deaths_min", "deaths_max"]
_CRUDE = ["population", "rate", "rate_lower", "rate_upper"]
_STANDARDISED = ["asr", "asr_lower", "asr_upper"]
_ERROR = "asr_error"
_TEXTS = ["denominator", "rate_reason", "yll_reason", NO_EXPECTANCY]
_REDISTRIBUTED = [f"redistributed{end}" for end in ("", "_lower", "_upper", "_rate", "_asr")]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Deaths(Result):
    """Deaths from one cause.

    The table has the columns asked for, then ``deaths`` (empty unless exact), ``deaths_min``,
    ``deaths_max``, the rates per 100,000, and each year's ICD ``revision`` and ``list``. A
    ``rate_reason`` says why a rate is empty, and a ``reason`` why the count is not exact. A sum
    over areas that were not named has the number of ``areas`` that it holds.

    With ``trend`` it has a row for each segment between turning points: ``start``, ``end``, and its
    ``change`` a year in percent, beside the ``average`` of the series. Both have intervals.

    Attributes:
        cause: The cause counted.
        by: The columns asked for.
        measure: ``deaths``, ``yll`` or ``life_expectancy``.
        standard: The standard population of ``asr``, in words.
        source: Where the deaths came from.
        partial: The years that hold only some months.
        names: What each area is called.
        series: With ``trend``, the table by year, with the ``fitted`` value of its ``measure``
            and whether the year has a ``step``.
        steps: With ``trend``, each ``change`` of level in the first ``year`` of a ``revision``.
    """

    cause: CodeSet
    by: tuple[str, ...]
    measure: str
    standard: str
    source: str
    partial: frozenset[int]
    names: Mapping[str, str]
    series: pd.DataFrame | None = None
    steps: pd.DataFrame | None = None

    def summary(self) -> str:
        rows = frames.cells(self.held())
        if self.series is not None:
            return trend_words.summary(self.table, self.by, self.cause.title)
        ends = list(zip(rows["deaths_min"], rows["deaths_max"], strict=True))
        unknown = sum(least is None for least, _ in ends)
        exact = sum(least is not None and least == most for least, most in ends)
        kinds = {"exact": exact, "bounded": len(ends) - exact - unknown, "unknown": unknown}
        told = listing(f"{count:,} {kind}" for kind, count in kinds.items() if count)
        return f"Counts of deaths from {self.cause.title}: {told or 'none'}."

    def plot(self) -> ggplot:
        """The best rate that the rows have, or else their counts, with any fitted lines."""
        from mortaudit.counts import deaths_plot

        table = self.table if self.series is None else self.series
        about = deaths_plot.About(
            self.cause.title, self.measure, self.standard, self.source, self.names, self.partial
        )
        return deaths_plot.plot(table, self.by, about, None if self.series is None else self.table)


@checked
def deaths(
    cause: str | PathLike[str] | CodeSet = "all",
    by: str | Sequence[str] = ("iso3", "year"),
    *,
    country: choose.Country = None,
    years: Years | None = None,
    ages: str | Sequence[int] | None = None,
    rates: bool = True,
    standard: choose.Table | None = None,
    measure: Literal["deaths", "yll", "life_expectancy"] = "deaths",
    redistribute: bool = False,
    trend: bool = False,
    turns: int | None = None,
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
        country: Codes, names or a WHO region. By default, every area.
        years: A year or a window. By default, every year.
        ages: The ages at which bands should start. Bands that the data cannot split are merged.
        rates: Whether to add rates.
        standard: The population to standardise to: ``who`` (the default), ``esp2013``, ``esp1976``,
            ``us2000``, ``segi``, or a table of ``age`` and ``population``.
        measure: ``yll`` adds years of life lost, and ``life_expectancy`` that, for all causes.
        redistribute: Whether to add the count, with its interval, and the rates once the deaths
            under vague codes are shared out, as in ``causes``.
        trend: Whether to give, in place of each year, the ``change`` between turning points.
        turns: The most turning points to allow, from 0 to 3. By default, 3.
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
    measure_name = measure.lower().replace("-", "_")
    conflicts = {
        "--measure must be deaths, yll or life_expectancy": (
            measure_name not in ("deaths", "yll", "life_expectancy")
        ),
        "--redistribute takes no age, method or trend; `causes` can go by age": (
            redistribute and ({"age", "method"} & {*asked} or trend)
        ),
        "--redistribute needs a cause in ICD-10; give its codes there": (
            redistribute and 10 not in counted_cause.codes
        ),
        "--trend and --redistribute are of deaths; drop --measure, or use `causes`": (
            measure_name != "deaths" and (trend or redistribute)
        ),
        "Life expectancy needs all causes and a population; drop --cause and --no-rates": (
            measure_name == "life_expectancy" and not (counted_cause is ALL and rates)
        ),
        "--population and --standard serve only rates; drop them, or --no-rates": (
            not rates and (population is not None or standard is not None)
        ),
        "Rates by age are not standardised; drop --standard, or age from --by": (
            standard is not None and "age" in asked
        ),
        f"--turns goes with --trend, and is from 0 to {MOST_TURNS}": (
            turns is not None and not (trend and 0 <= turns <= MOST_TURNS)
        ),
    }
    for fault in filter(conflicts.get, conflicts):
        raise InputError(f"{fault}.")
    weights = standards.standard("who" if standard is None else standard)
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
    data, countries, tables = wanted.data, wanted.countries, []
    for slices, keys, unreported in wanted.levels():
        sums = Sums(wanted, slices, keys, unreported, causes, finest, weights if rates else None)
        rows = sums.deaths()
        if redistribute:
            rows = redistribution.added(rows, *wanted.in_full(slices), counted_cause, keys, weights)
        if measure_name != "deaths":
            rows = (
                sums.with_years_lost(rows) if measure_name == "yll" else sums.with_expectancy(rows)
            )
        rows = blanks.without_uneven(rows)
        tables.append(rows if keys == wanted.keys else rows.with_columns(region=pl.lit("")))
    table = pl.concat(tables, how="diagonal_relaxed") if tables else None
    notes = list(wanted.notes())
    if table is not None and not trend:
        notes += [*blanks.notes(data, table), *redistribution.notes(data, table)]
        notes += _of_measure(data, table, measure_name)
    notes += [f"Rates are standardised to {weights.title}."] * (standard is not None)
    tidy = _with_months(
        _tidy(wanted, table, rates, redistribute, measure_name), data, wanted.slices
    )
    areas = tidy["iso3"].unique() if "iso3" in tidy else countries or wanted.slices["iso3"].unique()
    names, series, steps = {iso3: data.area_name(iso3) for iso3 in areas}, None, None
    if trend:
        apart = [key for key in asked if key != "year"]
        whole_years = to_pandas(tidy.filter(~pl.col("year").is_in(list(data.partial))))
        spans = {year - data.periods.get(year, [year])[0] for year in whole_years["year"].dropna()}
        if len(spans) > 1:
            raise InputError("A trend needs periods of one length; choose such with --years.")
        most = MOST_TURNS if turns is None else turns
        tidy, steps, series = trends.fit(whole_years, apart, most, listed=not data.coded_rows)
        series = series.drop(columns=_ERROR)
        notes += trend_words.steps(steps, apart, names)
    else:
        tidy = wanted.with_areas_counted(tidy.drop(_ERROR))
        notes += [query.AREAS] * ("areas" in tidy)
    return Deaths(
        table=tidy,
        notes=(*notes, *data.analyst_notes),
        cause=counted_cause,
        by=tuple(asked),
        measure=measure_name,
        standard=weights.title,
        source=data.credit,
        partial=data.partial,
        names=names,
        series=series,
        steps=steps,
    )


def _of_measure(data: Dataset, table: pl.DataFrame, measure: str) -> Iterator[str]:
    if measure == "yll":
        yield years_lost.NOTE
    elif measure == "life_expectancy":
        known = (pl.col(key) != "unknown" for key in ("age", "sex") if key in table)
        rows = table.filter(pl.col(EXPECTANCY[0]).is_null(), *known)
        rows = rows.drop_nulls(NO_EXPECTANCY).sort(NO_EXPECTANCY)
        for (why,), some in rows.group_by(NO_EXPECTANCY, maintain_order=True):
            yield f"There is no life expectancy for {blanks.named(data, some)}: {why}."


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


def _tidy(
    wanted: Query, table: pl.DataFrame | None, rates: bool, redistribute: bool, measure: str
) -> pl.DataFrame:
    asked, by_age = wanted.asked, "age" in wanted.asked
    rated = [*_CRUDE, *([] if by_age else _STANDARDISED), "few_deaths", "denominator"] * rates
    further = {
        "deaths": [],
        "yll": ["yll", *YEARS_LOST.values()][: 3 + rates + (rates and not by_age)],
        "life_expectancy": [*EXPECTANCY, NO_EXPECTANCY],
    }[measure] + _REDISTRIBUTED[: None if rates else 3] * redistribute
    types: dict[str, Any] = dict.fromkeys([*_CRUDE, *_STANDARDISED, _ERROR, *further], pl.Float64)
    types |= {"population": pl.Int64, "few_deaths": pl.Boolean, "lists": pl.List(pl.String)}
    rows = wanted.tidy(table, pl.Schema(types | dict.fromkeys(_TEXTS, pl.String)))

    def exact(name: str) -> pl.Expr:
        return (
            pl.when(pl.col(f"{name}_min") == pl.col(f"{name}_max")).then(f"{name}_min").alias(name)
        )

    revisions = {name: one.revision for name, one in LISTS.items()}
    revision = pl.col("lists").list.eval(
        pl.element().replace_strict(revisions, return_dtype=pl.Int64)
    )
    rows = rows.with_columns(
        *map(exact, ["deaths", *["yll"] * (measure == "yll")]),
        revision=pl.when(revision.list.n_unique() == 1).then(revision.list.first()),
        list=pl.col("lists").list.join(" "),
        reason=pl.coalesce("reason", "yll_reason"),
        rate_reason=pl.coalesce(
            "rate_reason", pl.when(pl.col("deaths_min").is_null()).then("reason")
        ),
    )
    if rows.schema["deaths_min"].is_float():
        rows = rows.with_columns(pl.col(_COUNTS).round(5))
    coding = ["revision", "list"] * ("year" in asked)
    columns = [
        *asked,
        *_COUNTS,
        *rated,
        *further,
        *wanted.extent,
        *coding,
        *["rate_reason"] * rates,
    ]
    return rows.select(*columns, _ERROR, "reason")

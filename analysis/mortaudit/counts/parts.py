"""Which country-years go into each sum, and which it lacks."""

import polars as pl

from mortaudit.core.words import listing, periods
from mortaudit.core.years import Window
from mortaudit.counts.grouping import EVERYTHING, WHO_REGION, keyed
from mortaudit.sources import reference
from mortaudit.sources.dataset import Dataset

_COUNTRY_YEAR = ["iso3", "year"]
_MOST_NAMED = 8
_MOST_IN_A_REASON = 3


def counted_once(selected: pl.DataFrame, asked: list[str]) -> pl.DataFrame:
    """The slices to add up: no region beside its country, no state beside a union that held it."""
    slices = selected if "region" in asked and "iso3" in asked else selected.filter("counted")
    return slices if "iso3" in asked else _outside_unions(slices, slices)


def levels(
    data: Dataset, slices: pl.DataFrame, asked: list[str]
) -> list[tuple[pl.DataFrame, list[str]]]:
    """The slices and keys of each set of sums. A country's parts may also stand in for it."""
    if data.has_own_regions or not {"iso3", "region"} <= set(asked):
        return [(slices, asked)]
    nations = slices.filter("counted"), [key for key in asked if key != "region"]
    regions = slices.filter(pl.col("region") != ""), asked
    return [level for level in (nations, regions) if level[0].height]


def _outside_unions(rows: pl.DataFrame, slices: pl.DataFrame) -> pl.DataFrame:
    """The rows, but for country-years whose deaths are in those of a union among ``slices``."""
    held = set(slices["iso3"].unique())
    unions = reference.containing_areas().items()
    pairs = [(part, whole) for part, wholes in unions for whole in wholes if whole in held]
    if not pairs:
        return rows
    wholes = slices.select("year", whole="iso3").unique()
    within = pl.DataFrame(pairs, ["iso3", "whole"], orient="row").join(wholes, "whole")
    return rows.join(within, _COUNTRY_YEAR, "anti")


def unreported(
    data: Dataset,
    slices: pl.DataFrame,
    asked: list[str],
    countries: list[str] | None,
    span: Window | None,
) -> pl.DataFrame:
    """For each sum that lacks some of its country-years, its keys and a sentence, ``unreported``.

    A sum stands for the countries named, or else for those that it holds, in each of the years
    named, or else in those that it holds.
    """
    one_country = len({*(countries or ()), *slices["iso3"].unique()}) == 1
    if "year" in asked and ("iso3" in asked or one_country):
        return pl.DataFrame()
    keys = [EVERYTHING, *(key for key in asked if key in (*_COUNTRY_YEAR, "region", WHO_REGION))]
    reported = keyed(slices, keys).select(list({*keys, *_COUNTRY_YEAR})).unique()

    def beside_keys(*names: str) -> pl.DataFrame:
        return reported.select(list({*keys, *names})).unique()

    def joined(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
        return one.join(other, [key for key in one.columns if key in other])

    areas, years = beside_keys("iso3"), beside_keys("year")
    if countries and "region" not in keys:
        areas = joined(beside_keys(), keyed(pl.DataFrame({"iso3": countries}), keys))
    if span and "year" not in keys:
        years = keyed(_years_of(span, data), ())
    lacking = joined(areas, years).join(reported, reported.columns, "anti")
    if "iso3" not in keys:
        lacking = _outside_unions(lacking, slices)
    sentences = [
        (*key, f"there are no data for {named(data, rows, _MOST_IN_A_REASON)}")
        for key, rows in lacking.group_by(keys)
    ]
    schema = {**reported.select(keys).schema, "unreported": pl.String()}
    return pl.DataFrame(sentences, schema, orient="row")


def _years_of(span: Window, data: Dataset) -> pl.DataFrame:
    """The years in a window, with each pooled period under its last."""
    pooled = {year for first, last in data.periods.values() for year in range(first, last)}
    years = sorted(set(range(span[0], span[1] + 1)) - pooled)
    return pl.DataFrame({"year": years}, {"year": pl.Int32})


def gaps(
    data: Dataset,
    selected: pl.DataFrame,
    slices: pl.DataFrame,
    unread: pl.DataFrame,
    asked: list[str],
    countries: list[str] | None,
    span: Window | None,
) -> pl.DataFrame:
    """Rows of unknowns for what was asked for by name, or has only regions, and has no count."""
    if not countries and 0 < slices.height == selected.height:
        return pl.DataFrame()
    keys = [key for key in (*_COUNTRY_YEAR, WHO_REGION) if key in asked]
    reasons = [
        (selected, "the data cover only part of the country"),
        (unread if countries else unread.clear(), "WHO holds these data, but the store does not"),
    ]
    if countries:
        years = _years_of(span, data) if span else pl.select(year=pl.lit(None, pl.Int32))
        named_areas = pl.DataFrame({"iso3": countries})
        reasons.append((named_areas.join(years, how="cross"), "there are no data"))
    rows = pl.concat(part.select(*_COUNTRY_YEAR, reason=pl.lit(why)) for part, why in reasons)
    rows, slices = keyed(rows, keys), keyed(slices, keys)
    if slices.height and not keys:
        return rows.clear().select("reason")
    if not span:
        # With no window, only an area that has no count in any year is a gap.
        places = [key for key in keys if key != "year"]
        if slices.height:
            rows = rows.join(slices, places, "anti") if places else rows.clear()
        rows = rows.unique("iso3", keep="first", maintain_order=True)
    rows = rows.join(slices, keys, "anti").unique(keys, keep="first") if keys else rows.head(1)
    return rows.select(*keys, "reason")


def named(data: Dataset, slices: pl.DataFrame, most: int = _MOST_NAMED) -> str:
    """``Brazil (2022), India (2021–2022) and 3 more``."""
    if "region" not in slices:
        slices = slices.with_columns(region=pl.lit(""))
    areas = slices.group_by("iso3", "region").agg(pl.col("year").unique()).sort("iso3", "region")
    names = [
        f"{' '.join(filter(None, [data.area_name(iso3), region and f'region {region}']))} "
        f"({periods(years)})"
        for iso3, region, years in areas.head(most).iter_rows()
    ]
    more = areas.height - len(names)
    return listing([*names, f"{more} more"] if more else names)

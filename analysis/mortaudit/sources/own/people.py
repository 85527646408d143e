"""Denominators that match a user's deaths: in place, period, sex and age."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.core.errors import InputError
from mortaudit.core.years import Window
from mortaudit.sources import table
from mortaudit.sources.own import age_labels, axes, scope
from mortaudit.sources.own.age_labels import OPEN, Band
from mortaudit.sources.own.axes import NO_REGION, TOTAL
from mortaudit.sources.own.entries import Entries
from mortaudit.sources.own.labels import Label

_SUMMED = [pl.sum("population", *table.AGE_COLUMNS), pl.col("bands").bitwise_and()]
_MOST_UNMATCHED = 0.05
"""The share of deaths that may lie in regions with no population, such as ``abroad``."""


def from_entries(name: str, entries: Entries, held: Sequence[Band], repeated: bool) -> pl.DataFrame:
    """The population of the ``held`` ages in each place and period; ``first`` is its first year.

    With ``repeated``, the figures stand beside the deaths, once for each cause.
    """
    nodes, keys = entries.axes, ["country", "year", "region", "sex"]
    frame = entries.frame().filter(pl.col("low") == pl.col("high"), pl.col("year") != TOTAL)
    if "summed" in nodes:
        summed = pl.col("summed") == TOTAL
        frame = frame.filter(summed == summed.any().over(*keys, "age"))
    figures = frame.group_by(*keys, "age").agg(
        low=pl.max("low") if repeated else pl.sum("low"), ways=pl.col("low").n_unique()
    )
    if repeated and (figures["ways"] > 1).any():  # They differ by a column that is not read.
        figures = figures.clear()
    twice = frame.filter(pl.struct(*keys, "age").is_duplicated())
    if not repeated and twice.height and len(np.unique(entries.cells.detail)) == 1:
        raise InputError(f"{name}, line {twice['line'][-1]}, repeats an earlier row; keep one.")
    found = []
    for place, rows in figures.group_by(keys):
        iso3, window, region, sex = (
            nodes[key].values[n] for key, n in zip(keys, place, strict=True)
        )
        people = _by_age(dict(rows.select("age", "low").iter_rows()), nodes["age"], held, repeated)
        if people and sex is not Label.UNKNOWN:
            region, sex = (
                "" if region is Label.TOTAL else region,
                "all" if sex is Label.TOTAL else sex,
            )
            found.append((iso3, region, window[1], sex, *people, window[0]))
    return pl.DataFrame(
        found, pl.Schema({**table.POPULATION_SCHEMA, "first": pl.Int32()}), orient="row"
    )


def _by_age(
    counts: Mapping[int, float], axis: axes.Axis, held: Sequence[Band], repeated: bool
) -> tuple | None:
    """A total, a layout and cells; None if the figures are not for the held ages."""
    wider = {int(axis.parents[node]) for node in counts if node != TOTAL}
    bands = {
        axis.values[n]: count
        for n, count in counts.items()
        if n not in wider and isinstance(axis.values[n], Band)
    }
    inside = {
        b: n for b, n in bands.items() if any(h.start <= b.start and b.end <= h.end for h in held)
    }
    width = sum(min(b.end, 85) - min(b.start, 85) for b in inside)
    whole = width == sum(min(h.end, 85) - min(h.start, 85) for h in held)
    whole &= max((b.end for b in inside), default=0) >= min(held[-1].end, 90)
    cells, layout = np.zeros(len(table.AGE_COLUMNS)), ages.FINEST
    if whole and inside:
        for band, count in inside.items():
            cells[age_labels.cell(band)] += count
            layout &= age_labels.layout(band)
    everyone = list(held) == [Band(0, OPEN)]
    total = counts.get(TOTAL) if everyone or repeated else None
    total = total or cells.sum()
    return (total, layout if cells.any() else 1, *cells) if total else None


def matched(
    people: pl.DataFrame, slices: pl.DataFrame, periods: Mapping[int, Window]
) -> pl.DataFrame:
    """Name regions as the deaths do, and add the country where its regions make it up."""
    names = {axes.region_key(region): region for region in slices["region"].unique()}
    renamed = {
        region: names.get(axes.region_key(region), region) for region in people["region"].unique()
    }
    people = _over_periods(people.with_columns(pl.col("region").replace(renamed)), periods)
    deaths = slices.filter(~pl.col("region").is_in(["", NO_REGION]))
    regional = people.filter(pl.col("region") != "")
    if deaths.height:
        regional = regional.join(deaths, ["iso3", "region"], "semi")
    listed = pl.col("listed_min")
    lacking = (
        deaths.join(regional.select(*table.UNIT, known=True).unique(), table.UNIT, "left")
        .group_by("iso3", "year")
        .agg(share=listed.filter(pl.col("known").is_null()).sum() / listed.sum())
        .filter(pl.col("share").fill_nan(0) > _MOST_UNMATCHED)
    )
    country = ["iso3", "year", "sex"]
    sums = (
        regional.filter(pl.len().over(country) == pl.col("region").n_unique().over("iso3", "year"))
        .group_by(country)
        .agg(_SUMMED)
        .join(lacking, ["iso3", "year"], "anti")
        .join(people.filter(region=""), country, "anti")
    )
    return pl.concat([people, sums.with_columns(region=pl.lit(""))], how="diagonal")


def _over_periods(people: pl.DataFrame, periods: Mapping[int, Window]) -> pl.DataFrame:
    """Person-years for each period in which deaths are pooled, under its last year."""
    year, first = pl.col("year"), pl.col("first")
    start = year.replace({last: window[0] for last, window in periods.items()})
    found = [people.filter(first == start).select(table.POPULATION_SCHEMA.names())]
    for last, (begin, _) in periods.items():
        sums = (
            people.filter(first == year, year.is_between(begin, last))
            .filter(pl.len().over("iso3", "region", "sex") == last - begin + 1)
            .group_by("iso3", "region", "sex")
            .agg(_SUMMED)
            .with_columns(year=pl.lit(last, pl.Int32))
        )
        found.append(sums.join(found[0], table.SLICE, "anti"))
    return pl.concat(found, how="diagonal")


def from_un(
    slices: pl.DataFrame, periods: Mapping[int, Window], held: Sequence[Band]
) -> pl.DataFrame:
    """The UN's population of the held ages, summed over pooled years."""
    from mortaudit.sources.dataset import Dataset
    from mortaudit.sources.population import denominators

    if not scope.fits_cells(held, range(0, 100, 5)):
        return table.POPULATION_SCHEMA.to_frame()
    wanted = [
        (iso3, "", year, sex)
        for iso3, last in slices.select("iso3", "year").unique().iter_rows()
        for year in range(periods.get(last, (last,))[0], last + 1)
        for sex in ("male", "female")
    ]
    nothing = Dataset.from_rows("", table.SCHEMA.to_frame())
    schema = {key: table.SCHEMA[key] for key in table.SLICE}
    people = denominators(nothing, pl.DataFrame(wanted, schema, orient="row").unique())
    mask = scope.mask(held)
    cells = [pl.col(name) * (mask >> cell & 1) for cell, name in enumerate(table.AGE_COLUMNS)]
    people = people.with_columns(cells).with_columns(
        population=pl.sum_horizontal(table.AGE_COLUMNS), first="year"
    )
    return _over_periods(people, periods)

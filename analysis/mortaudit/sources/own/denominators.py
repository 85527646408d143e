"""Which population a user's deaths are divided by."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.core.words import listing, period
from mortaudit.sources import reference, table, text_tables, who_layout
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.own import cells, columns, entries, files, people, scope, who_raw
from mortaudit.sources.own.age_labels import OPEN, Band
from mortaudit.sources.own.axes import TOTAL
from mortaudit.sources.own.labels import Label
from mortaudit.sources.population import UN

EVERYONE = (Band(0, OPEN),)
_SAME_COUNTRY = (0.8, 1.25)
"""A population within this ratio of the UN's is that of the whole country."""


def from_file(
    source: Any, data: Dataset, given: Mapping[str, str], held: Sequence[Band]
) -> tuple[str, pl.DataFrame]:
    """The name and figures of ``--population``. The deaths supply a missing country or year."""
    opened = files.open_source(source)
    plan = columns.plan(opened, given, "population")
    needed = who_layout.HEADERS["population"]
    if set(needed) <= set(map(text_tables.column_key, plan.names)):
        text = who_raw.text(opened.name, plan, needed).filter(pl.col("country") != "")
        found = who_layout.population(opened.name, text).with_columns(first="year")
        return opened.name, found if tuple(held) == EVERYONE else found.clear()
    stated = {}
    for role, values in (
        ("country", data.slices["iso3"].unique()),
        ("year", data.slices["year"].unique()),
    ):
        if not plan.has(role):
            if len(values) > 1:
                raise InputError(
                    f"{opened.name} has no column for {role}, but the deaths have several; add one."
                )
            stated[role] = (
                period(*data.periods[values[0]]) if values[0] in data.periods else str(values[0])
            )
    if "year" in stated and data.periods:
        raise InputError(
            f"{opened.name} has no column for year, but the deaths pool several; add one."
        )
    plan = replace(plan, stated=stated)
    read = entries.read(opened.name, plan, cells.read(opened.name, plan)[0], [], [], causes=False)
    _refuse_gaps(opened.name, read)
    found = people.from_entries(opened.name, read, held, repeated=False)
    if found.is_empty():
        raise InputError(
            f"{opened.name} gives no population aged {scope.describe(held)}; add those ages."
        )
    return opened.name, found


def _refuse_gaps(name: str, read: entries.Entries) -> None:
    """A population that lacks one of its parts would give too high a rate."""
    lacking = read.cells.low != read.cells.high
    for axis in (read.axes["age"], read.axes["sex"]):
        lacking &= np.array([value is not Label.UNKNOWN for value in axis.values])[axis.ids]
        if len(axis.values) > 1:
            lacking &= axis.ids != TOTAL
    if lacking.any():
        raise InputError(
            f"{name}, line {read.cells.lines[lacking].min()}: a population is blank or hidden; "
            "give its number, or 0 if there is no one."
        )


def _refuse_too_few(name: str, found: pl.DataFrame, data: Dataset) -> None:
    place = ["iso3", "year"]
    nations = found.filter(region="").group_by(place).agg(pl.sum("population"))
    both = data.slices.filter("counted").group_by(place).agg(pl.sum("listed_min", "total"))
    deaths = pl.when(pl.col("total") > 0).then("total").otherwise("listed_min")
    if (over := both.join(nations, place).filter(deaths > pl.col("population"))).height:
        raise InputError(
            f"{name} has fewer people than there are deaths in {over['year'].min()!s}; give "
            "persons, not thousands."
        )


def attach(
    data: Dataset, own: tuple[str, pl.DataFrame] | None, held: Sequence[Band] = EVERYONE
) -> Dataset:
    """The data set with its denominators: its own if it has any, else the UN's where they fit."""
    everyone = tuple(held) == EVERYONE
    aged = "" if everyone else f", ages {scope.describe(held)}"
    exact = everyone and not data.periods
    if own is None or own[1].is_empty():
        if exact or not data.whole_population:
            return data
        found = people.from_un(data.slices, data.periods, held)
        return replace(data, population=found, population_source=UN + aged, whole_population=False)
    name, figures = own
    found = people.matched(figures, data.slices, data.periods)
    remarks, regions = [], data.slices.filter(pl.col("region") != "")
    if not found.join(data.slices, ["iso3", "year"], "semi").height:
        raise InputError(
            f"{name} has no population for the countries and years of the deaths; add it."
        )
    _refuse_too_few(name, found, data)
    lacking = regions.join(found, table.UNIT, "anti")["region"].unique().sort()
    if len(lacking) and found.filter(pl.col("region") != "").height:
        shown = [*(region[:40] for region in lacking[:5]), *["others"] * (len(lacking) > 5)]
        remarks.append(f"{name} has no population, in some or all years, for {listing(shown)}.")
    national = data.national and _is_national(found, data, everyone)
    return replace(
        data,
        population=found,
        population_source=name + aged,
        whole_population=data.whole_population and exact and national,
        national=national,
        remarks=(*data.remarks, *remarks),
    )


def _is_national(found: pl.DataFrame, data: Dataset, everyone: bool) -> bool:
    if not everyone or data.periods:
        return True
    sums = (
        found.filter(region="")
        .group_by("iso3", "year")
        .agg(
            own=pl.coalesce(
                pl.col("population").filter(sex="all").first(), 2 * pl.mean("population")
            )
        )
    )
    both = sums.join(reference.bundled("un_totals.parquet"), ["iso3", "year"])
    return sums.height > 0 and bool(
        (both["own"] / both["population"]).is_between(*_SAME_COUNTRY).all()
    )

"""Which population a user's deaths are divided by."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.core.words import listing, period
from mortaudit.sources import reference, table, text_tables, who_layout
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.own import cells, columns, entries, files, people, scope, who_raw
from mortaudit.sources.own.age_labels import OPEN, Band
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
    read = entries.read(opened.name, plan, cells.read(opened.name, plan)[0], [], causes=False)
    found = people.from_entries(opened.name, read, held, repeated=False)
    if found.is_empty():
        raise InputError(
            f"{opened.name} gives no population aged {scope.describe(held)}; add those ages."
        )
    return opened.name, found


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
    if (
        regions.height
        and (lacking := regions.join(found, table.UNIT, "anti")["region"].unique().sort()).len()
        < regions["region"].n_unique()
        and len(lacking)
    ):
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

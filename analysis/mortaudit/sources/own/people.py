"""Denominators that match a user's deaths: in place, period, sex and age."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.core.errors import InputError
from mortaudit.core.words import listing
from mortaudit.core.years import Window
from mortaudit.sources import reference, table
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.own import age_labels, labels
from mortaudit.sources.own.age_labels import OPEN, Band
from mortaudit.sources.own.axes import NO_REGION, TOTAL, Axis
from mortaudit.sources.own.entries import EVERYONE, PLACE, Entries
from mortaudit.sources.own.labels import Label
from mortaudit.sources.population import UN, denominators

_SUMMED = [pl.sum("population", *table.AGE_COLUMNS), pl.col("bands").bitwise_and()]
_MOST_UNMATCHED = 0.05
"""The share of deaths that may lie in regions with no population, such as ``abroad``."""
_SAME_COUNTRY = (0.8, 1.25)
"""A population within this ratio of the UN's is that of the whole country."""


def from_entries(read: Entries, held: Sequence[Band], beside_deaths: bool) -> pl.DataFrame:
    """The population of the ``held`` ages in each place and period; ``first`` is its first year.

    Figures ``beside_deaths`` stand once for each cause and month, and must agree.
    """
    cells, trees = read.cells, {key: axis for key, axis in read.axes.items() if key != "month"}
    assert cells.low is not None
    frame = pl.DataFrame(
        {key: np.ascontiguousarray(axis.ids) for key, axis in trees.items()}
        | {"people": cells.low, "age_label": trees["age"].column.codes.copy()}
    )
    exact = cells.low == cells.high
    if not beside_deaths:
        _refuse_faults(read, frame, exact)
    frame = _summed(frame.filter(exact, pl.col("year") != TOTAL), trees, beside_deaths)
    places = frame.select(PLACE).unique().with_row_index("place")
    frame, age = frame.join(places, PLACE), trees["age"]
    counts = np.full((places.height, len(age.values)), np.nan)
    counts[frame["place"].to_numpy(), frame["age"].to_numpy()] = frame["people"].to_numpy()
    total, bands, by_age = _by_age(counts, read, held, beside_deaths)

    def text(key: str, whole: str) -> pl.Expr:
        names = (value if isinstance(value, str) else None for value in trees[key].values[1:])
        return pl.lit(pl.Series([whole, *names], dtype=pl.String)).gather(key)

    def year(end: int) -> pl.Expr:
        years = (window[end] for window in trees["year"].values[1:])
        return pl.lit(pl.Series([None, *years], dtype=pl.Int32)).gather("year")

    named = places.select(
        iso3=text("country", ""),
        region=text("region", ""),
        year=year(1),
        sex=text("sex", "all"),
        population=total,
        bands=pl.lit(pl.Series(bands, dtype=pl.Int32)),
        **dict(zip(table.AGE_COLUMNS, by_age.T, strict=True)),
        first=year(0),
    )
    return named.filter(pl.col("population").fill_nan(0) > 0).drop_nulls("sex")


def _summed(frame: pl.DataFrame, trees: Mapping[str, Axis], beside_deaths: bool) -> pl.DataFrame:
    """The people of each place and age, where figures agree and no summed level is lacking."""
    keys, people = list(trees), pl.col("people")
    once = frame.group_by(*keys, "age_label").agg(people.first(), agreed=people.n_unique() == 1)
    frame = once.group_by(keys).agg(people.sum(), pl.all("agreed")).filter("agreed").drop("agreed")
    for key in (key for key in trees if key.startswith("sum ")):
        keys.remove(key)
        total = pl.col(key) == TOTAL
        levels = sum(not labels.common(str(level)) for level in trees[key].values[1:])
        # A file of people may divide each region in its own way, as into its districts.
        in_region = pl.col(key).filter(~total).n_unique().over("country", "region")
        frame = frame.with_columns(
            levels=pl.lit(levels) if beside_deaths else pl.min_horizontal(in_region, levels)
        )
        whole = pl.when((~total).sum() >= pl.first("levels")).then(people.filter(~total).sum())
        frame = frame.group_by(keys).agg(people=pl.coalesce(people.filter(total).first(), whole))
        frame = frame.drop_nulls()
    return frame


def _refuse_faults(read: Entries, frame: pl.DataFrame, exact: np.ndarray) -> None:
    """A population that lacks one of its parts would give too high a rate."""
    lacking = ~exact
    for axis in (read.axes["age"], read.axes["sex"]):
        needed = [value is not Label.UNKNOWN for value in axis.values]
        needed[TOTAL] = len(axis.values) == 1
        lacking &= np.array(needed)[axis.ids]
    twice = ~frame.drop("people").to_struct().is_first_distinct().to_numpy()
    faults = {
        ": a population is blank or hidden; give its number, or 0 if there is no one": lacking,
        ", repeats an earlier row; keep one": twice,
    }
    for fault, faulty in faults.items():
        if faulty.any():
            place = read.cells.table.place(int(read.cells.positions(np.flatnonzero(faulty)).min()))
            raise InputError(f"{read.cells.table.name}, {place}{fault}.")


def _by_age(
    counts: np.ndarray, read: Entries, held: Sequence[Band], beside_deaths: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each place's total, layout and cells, from ``counts`` of shape (place, node of age)."""
    axis = read.axes["age"]
    bands = [
        band if isinstance(band, Band) and not age_labels.gaps(held, [band]) else None
        for band in axis.values
    ]
    finest = ~np.isnan(counts) & np.array([band is not None for band in bands])
    for node in np.argsort(axis.heights)[:-1]:
        finest[:, axis.parents[node]] &= np.isnan(counts[:, node])
    widths = np.array([min(b.end, 85) - min(b.start, 85) if b else 0 for b in bands])
    ends = np.array([band.end if band else 0 for band in bands])
    whole = np.isclose(
        finest @ widths, sum(min(h.end, 85) - min(h.start, 85) for h in held), atol=0.01
    )
    whole &= (finest * ends).max(axis=1, initial=0) >= min(held[-1].end, 90)
    finest &= whole[:, None]
    cells = np.where(finest, counts, 0) @ np.eye(len(table.AGE_COLUMNS))[read.age_cells]
    layouts = np.bitwise_and.reduce(
        np.where(finest, [age_labels.layout(b) if b else 0 for b in bands], ages.FINEST), axis=1
    )
    printed = counts[:, TOTAL] * (list(held) == EVERYONE or beside_deaths)
    return np.where(printed > 0, printed, cells.sum(axis=1)), np.where(whole, layouts, 1), cells


def attach(
    data: Dataset, own: tuple[str, pl.DataFrame] | None, held: Sequence[Band], every_region: bool
) -> Dataset:
    """The data set with its denominators: its own if it has any, else the UN's where they fit.

    With ``every_region``, the country's people include those of regions that have no deaths.
    """
    everyone = list(held) == EVERYONE
    aged = "" if everyone else f", ages {listing(map(age_labels.show, held))}"
    exact = everyone and not data.periods
    if own is None or own[1].is_empty():
        if exact or not data.whole_population:
            return data
        people = _from_un(data.slices, data.periods, held)
        return replace(data, population=people, population_source=UN + aged, whole_population=False)
    name, figures = own
    people = _matched(figures, data.slices, data.periods, every_region)
    if not people.join(data.slices, ["iso3", "year"], "semi").height:
        raise InputError(
            f"{name} has no population for the countries and years of the deaths; add it."
        )
    _refuse_too_few(name, people, data)
    remarks, regions = [], data.slices.filter(~pl.col("region").is_in(["", NO_REGION]))
    lacking = regions.join(people, table.UNIT, "anti")["region"].unique().sort()
    if len(lacking) and people.filter(pl.col("region") != "").height:
        shown = [*(region[:40] for region in lacking[:5]), *["others"] * (len(lacking) > 5)]
        remarks.append(f"{name} has no population, in some or all years, for {listing(shown)}.")
    national = data.national and (not exact or _is_national(people))
    return replace(
        data,
        population=people,
        population_source=name + aged,
        whole_population=data.whole_population and exact and national,
        national=national,
        remarks=(*data.remarks, *remarks),
    )


def deaths_held(data: Dataset) -> pl.DataFrame:
    """The ``deaths`` of each ``iso3`` and ``year``."""
    sums = data.slices.filter("counted").group_by("iso3", "year").agg(pl.sum("listed_min", "total"))
    return sums.select(
        "iso3", "year", deaths=pl.when(pl.col("total") > 0).then("total").otherwise("listed_min")
    )


def _refuse_too_few(name: str, people: pl.DataFrame, data: Dataset) -> None:
    nations = people.filter(region="").group_by("iso3", "year").agg(pl.sum("population"))
    both = deaths_held(data).join(nations, ["iso3", "year"])
    if len(years := both.filter(pl.col("deaths") > pl.col("population"))["year"]):
        raise InputError(
            f"{name} has fewer people than there are deaths in {min(years)}; give persons, not "
            "thousands."
        )


def _is_national(people: pl.DataFrame) -> bool:
    both_sexes = pl.coalesce(
        pl.col("population").filter(sex="all").first(), 2 * pl.mean("population")
    )
    sums = people.filter(region="").group_by("iso3", "year").agg(own=both_sexes)
    both = sums.join(reference.bundled("un_totals.parquet"), ["iso3", "year"])
    return sums.height > 0 and bool(
        (both["own"] / both["population"]).is_between(*_SAME_COUNTRY).all()
    )


def _matched(
    people: pl.DataFrame, slices: pl.DataFrame, periods: Mapping[int, Window], every_region: bool
) -> pl.DataFrame:
    """Name regions as the deaths do, and add the country where its regions make it up."""
    names = {labels.key(region): region for region in slices["region"].unique()}
    renamed = {
        region: names.get(labels.key(region), region) for region in people["region"].unique()
    }
    people = _over_periods(people.with_columns(pl.col("region").replace(renamed)), periods)
    deaths = slices.filter(~pl.col("region").is_in(["", NO_REGION]))
    regional = people.filter(pl.col("region") != "")
    if deaths.height and not every_region:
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


def _from_un(
    slices: pl.DataFrame, periods: Mapping[int, Window], held: Sequence[Band]
) -> pl.DataFrame:
    """The UN's population of the held ages, summed over pooled years."""
    if not all(edge in (*range(0, 100, 5), OPEN) for band in held for edge in band):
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
    mask = age_labels.mask(held)
    cells = [pl.col(name) * (mask >> cell & 1) for cell, name in enumerate(table.AGE_COLUMNS)]
    people = people.with_columns(cells).with_columns(
        population=pl.sum_horizontal(table.AGE_COLUMNS), first="year"
    )
    return _over_periods(people, periods)

"""Denominators: the source's own where it has them, else the UN's."""

from functools import cache

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.sources import reference
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.table import AGE_COLUMNS, POPULATION_SCHEMA, SLICE, UNIT

UN = "UN World Population Prospects 2024"
MAX_YEARS_PROJECTED = 7
_UN_STARTS = range(0, 100, 5)
_UN_COLUMNS = [f"age_{start}" for start in _UN_STARTS]


def denominators(data: Dataset, wanted: pl.DataFrame) -> pl.DataFrame:
    """The population by age, and its ``denominator``'s name, for those slices that have one.

    ``wanted`` has the columns of a slice; its ``sex`` is male, female or all.
    """
    if data.partial or data.unrated:
        unrated = pl.DataFrame(
            list(data.unrated), wanted.select("iso3", "year").schema, orient="row"
        )
        wanted = wanted.filter(~pl.col("year").is_in(list(data.partial))).join(
            unrated, unrated.columns, "anti"
        )
    own = _with_both_sexes(data.population).join(wanted, SLICE, "semi")
    own = own.with_columns(denominator=pl.lit(data.population_source))
    rest = wanted.join(own, SLICE, "anti").filter(
        pl.col("region") == "", pl.col("sex") != "unknown"
    )
    return pl.concat([own, _from_un(rest)]) if data.whole_population and rest.height else own


def _with_both_sexes(population: pl.DataFrame) -> pl.DataFrame:
    sex = pl.col("sex")
    summable = (sex.is_in(["male", "female"]).sum() == 2) & ~(sex == "all").any()
    both = (
        population.filter(summable.over(UNIT))
        .group_by(UNIT)
        .agg(pl.col("bands").bitwise_and(), pl.sum("population", *AGE_COLUMNS))
    )
    both = both.with_columns(sex=pl.lit("all")).select(POPULATION_SCHEMA.names())
    return pl.concat([population.filter(sex != "unknown"), both])


@cache
def _un_structure() -> pl.DataFrame:
    by_sex = reference.bundled("un_structure.parquet")
    both = by_sex.group_by("iso3", "year").agg(pl.sum(*_UN_COLUMNS)).with_columns(sex=pl.lit("all"))
    return pl.concat([by_sex, both], how="diagonal")


def _from_un(wanted: pl.DataFrame) -> pl.DataFrame:
    """Ages are known every fifth year: interpolate them, and scale to each year's total."""
    totals, structure = reference.bundled("un_totals.parquet"), _un_structure()
    last_total, last_ages = (
        totals.select(pl.max("year")).item(),
        structure.select(pl.max("year")).item(),
    )
    year = pl.col("year")
    totals = totals.sort("iso3", "year").select(
        "iso3",
        "population",
        growth=(pl.col("population") / pl.col("population").shift()).over("iso3").fill_null(1),
        total_year=year,
    )
    before = (year // 5 * 5).clip(upper_bound=last_ages)
    found = (
        wanted.filter(year <= last_total + MAX_YEARS_PROJECTED)
        .with_columns(
            total_year=year.clip(upper_bound=last_total),
            before=before,
            after=(before + 5).clip(upper_bound=last_ages),
        )
        .join(totals, ["iso3", "total_year"])
    )

    def shares(when: str) -> np.ndarray:
        keys = found.select("iso3", "sex", year=when)
        known = keys.join(structure, keys.columns, "left", maintain_order="left")
        return known.select(_UN_COLUMNS).to_numpy() / 1e6

    weight = found.select((year - before) / 5).to_numpy()
    size = found.select(pl.col("population") * pl.col("growth") ** (year - pl.col("total_year")))
    people = size.to_numpy() * ((1 - weight) * shares("before") + weight * shares("after"))
    carried = f"{UN} (ages of {last_ages} carried forward"
    name = (
        pl.when(year > last_total)
        .then(pl.lit(f"{carried}; total projected from {last_total})"))
        .when(year > last_ages)
        .then(pl.lit(f"{carried})"))
        .otherwise(pl.lit(UN))
    )
    cells = dict.fromkeys(AGE_COLUMNS, pl.lit(0.0)) | dict(zip(_UN_COLUMNS, people.T, strict=True))
    return found.select(
        *SLICE,
        population=people.sum(axis=1),
        bands=pl.lit(ages.layout(_UN_STARTS), pl.Int32),
        **cells,
        denominator=name,
    )

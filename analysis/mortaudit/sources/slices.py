"""The index of deaths in WHO's layout, completed alike for a release and for a user's file."""

import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.sources import reference, table


def require_one_list(index: pl.DataFrame, name: str) -> None:
    """Refuse a file that gives a unit in two lists, whose deaths would be counted twice."""
    if (mixed := index.filter(pl.col("list").n_unique().over(table.UNIT) > 1)).height:
        iso3, year = mixed.select("iso3", "year").sort("iso3", "year").row(0)
        raise InputError(f"{name} gives {iso3} in {year} in two lists; keep the rows of one.")


def completed(
    index: pl.DataFrame, covers: pl.Expr | None = None, name: str = "The file"
) -> pl.DataFrame:
    """The slices of the data set ``name``, from ``table.index``.

    A sex that a unit lacks gets an empty slice, so that it reads as unknown and not as no deaths.
    ``covers`` gives that column for the slices that have rows.
    """
    require_one_list(index, name)
    units = index.group_by(table.UNIT).agg(pl.first("list"), pl.col("bands").bitwise_and())
    expected = units.join(pl.DataFrame({"sex": ["male", "female"]}), how="cross")
    missing = expected.join(index, table.SLICE, "anti").with_columns(covers=pl.lit(""))
    present = index.with_columns(covers=pl.lit("") if covers is None else covers)
    # A stray row of unknown sex, with no total of its own, does not make a year partial.
    stray = (pl.col("sex") == "unknown") & (pl.col("total").count().over(table.UNIT) > 0)
    filled = pl.concat([present, missing], how="diagonal").with_columns(
        pl.col(pl.Int64).exclude("total").fill_null(0), pl.coalesce("total", pl.when(stray).then(0))
    )
    return with_counted(filled.sort(table.SLICE))


def with_counted(units: pl.DataFrame) -> pl.DataFrame:
    """Mark the rows that count for their country: national ones, or else a full set of parts."""
    parts = reference.bundled("who_codes.csv").drop_nulls("region")
    needed = dict(parts.group_by("iso3").len().iter_rows())
    region, country_year = pl.col("region"), ["iso3", "year"]
    national, part = region == "", region.is_in(parts["region"].to_list())
    found = region.filter(part).n_unique().over(country_year)
    complete = found == pl.col("iso3").replace_strict(needed, default=-1)
    return units.with_columns(
        counted=national | (part & complete & ~national.any().over(country_year))
    )

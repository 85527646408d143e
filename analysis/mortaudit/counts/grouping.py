"""Tallies of slices, summed into the rows that a user asked for, with their rates."""

from collections.abc import Collection

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.counts import rates
from mortaudit.counts.standards import Standard
from mortaudit.counts.tally import SPARE_COLUMNS
from mortaudit.sources import reference
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.population import denominators
from mortaudit.sources.table import AGE_COLUMNS

AGES_SUPPRESSED = "small counts by age are suppressed"
_PEOPLE = [f"people_{column}" for column in AGE_COLUMNS]
EVERYTHING = "_everything"
"""A constant key, so that asking for no columns is one group like any other."""
WHO_REGION = "who_region"
NO_WHO_REGION = "(none)"


def keyed(rows: pl.DataFrame, keys: Collection[str]) -> pl.DataFrame:
    """Add the keys that follow from a row's ``iso3`` alone."""
    regions = [who_region().alias(WHO_REGION)] if WHO_REGION in keys else []
    return rows.with_columns(pl.lit(0).alias(EVERYTHING), *regions)


def who_region() -> pl.Expr:
    """The WHO region of a row's ``iso3``. Most territories are in none."""
    return pl.col("iso3").replace_strict(reference.who_regions(), default=NO_WHO_REGION)


def summed(tallies: pl.DataFrame, keys: list[str], lists: bool = False) -> pl.DataFrame:
    """Add up slices, and perhaps name their ``lists``. One unknown leaves no upper bound."""
    least, most = pl.col("deaths_min"), pl.col("deaths_max")
    cells = [column for column in (*AGE_COLUMNS, *SPARE_COLUMNS) if column in tallies]
    return (
        keyed(tallies, keys)
        .group_by(EVERYTHING, *keys)
        .agg(
            pl.when(least.count() > 0).then(least.sum()).alias("deaths_min"),
            pl.when(most.null_count() == 0).then(most.sum()).alias("deaths_max"),
            pl.coalesce(pl.col("reason").filter(most.is_null()).min(), pl.min("reason")),
            pl.col("bands").bitwise_and(),
            *([] if "iso3" in keys else [pl.col("bands").bitwise_or().alias("any_bands")]),
            *([] if "year" in keys else [pl.col("year").unique().alias("years")]),
            *([] if "iso3" in keys else [pl.col("iso3").unique().sort().alias("areas")]),
            *([pl.col("list").unique().sort().alias("lists")] if lists else []),
            *([pl.sum(*cells)] if cells else []),
        )
    )


def with_cells_of(groups: pl.DataFrame, tallies: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Take the age cells from other tallies of the same groups."""
    keys, cells = [EVERYTHING, *keys], [*AGE_COLUMNS, *SPARE_COLUMNS]
    bounded = summed(tallies, keys[1:]).filter(pl.col("deaths_max").is_not_null())
    return groups.drop(cells).join(bounded.select(*keys, *cells), keys, "left")


def with_unreported(groups: pl.DataFrame, unreported: pl.DataFrame) -> pl.DataFrame:
    """Leave only a floor, and no population, where a group lacks ``unreported`` parts."""
    if unreported.is_empty():
        return groups
    keys = unreported.drop("unreported").columns
    lacking = pl.col("unreported")
    whole = [name for name in ("deaths_max", "population", "denominator") if name in groups]
    return groups.join(unreported, keys, "left").with_columns(
        pl.when(lacking.is_null()).then(pl.col(whole)),
        reason=pl.when(lacking.is_null())
        .then("reason")
        .otherwise(pl.concat_str(lacking, "reason", separator="; ", ignore_nulls=True)),
    )


def with_population(
    groups: pl.DataFrame, data: Dataset, slices: pl.DataFrame, keys: list[str]
) -> pl.DataFrame:
    """Add each group's person-years, null unless every country-year in it has a denominator."""
    keys = [EVERYTHING, *(key for key in keys if key != "method")]
    sexes = set(data.slices["sex"].unique()) - {"unknown"}
    wanted = slices.select(
        "iso3",
        "year",
        region=pl.col("region") if "region" in keys else pl.lit(""),
        sex=pl.col("sex") if "sex" in keys else pl.lit(sexes.pop() if len(sexes) == 1 else "all"),
    ).unique()
    found = wanted.join(denominators(data, wanted), wanted.columns, "left")
    people = (
        keyed(found, keys)
        .group_by(keys)
        .agg(
            pl.sum("population"),
            *(pl.sum(cell).alias(name) for cell, name in zip(AGE_COLUMNS, _PEOPLE, strict=True)),
            pl.col("denominator").drop_nulls().unique().sort(),
            people_bands=pl.col("bands").bitwise_and(),
            whole=pl.col("population").null_count() == 0,
        )
        .filter("whole")
        .with_columns(pl.col("denominator").list.join("; "))
    )
    common = pl.col("bands") & pl.col("people_bands").fill_null(ages.FINEST)
    return groups.join(people, keys, "left").with_columns(common_bands=common)


def with_standardised_rates(
    groups: pl.DataFrame, standard: Standard, of_deaths: bool = True
) -> pl.DataFrame:
    """Add ``asr`` and its interval, on the coarsest bands that deaths and population share."""
    asr, lower, upper, error = rates.standardised(
        groups.select(AGE_COLUMNS).to_numpy(),
        groups.select(SPARE_COLUMNS).to_numpy(),
        people_by_age(groups),
        groups["common_bands"].to_numpy(),
        standard,
        of_deaths,
        groups.select(
            pl.col("deaths_min").fill_null(0).cast(float),
            pl.col("deaths_max").cast(float).fill_null(np.inf),
        ).to_numpy(),
    )
    least, most = (groups[bound].is_not_null().to_numpy() for bound in ("deaths_min", "deaths_max"))
    return groups.with_columns(
        asr=np.where(most, asr, np.nan),
        asr_error=error,
        asr_lower=np.where(least, lower, np.nan),
        asr_upper=np.where(most, upper, np.nan),
    )


def with_crude_rates(groups: pl.DataFrame) -> pl.DataFrame:
    """Add ``rate`` and its interval, which spans the bounds of a count that is not exact."""
    least, most, people = groups.select("deaths_min", "deaths_max", "population").to_numpy().T
    per_person = rates.PER / np.where(people > 0, people, np.nan)
    lower, upper = rates.poisson_interval(least, most)
    return groups.with_columns(
        pl.col("population").round().cast(pl.Int64),
        rate=np.where(least == most, least, np.nan) * per_person,
        rate_lower=lower * per_person,
        rate_upper=upper * per_person,
        few_deaths=pl.col("deaths_min") < rates.FEW_DEATHS,
    )


def by_age(groups: pl.DataFrame, keys: list[str], finest: int, held: int) -> pl.DataFrame:
    """A row for each band that reaches the ``held`` ages. Sexes and methods share their bands."""
    has_people = "population" in groups
    shared = [EVERYTHING, *(key for key in keys if key not in ("sex", "method", "label"))]
    own = pl.col("common_bands" if has_people else "bands")
    groups = groups.with_columns(bands=own.bitwise_and().over(shared) & finest)
    return pl.concat(
        _bands_of(part, layout, has_people).filter(~pl.col("age").is_in(_outside(layout, held)))
        for (layout,), part in groups.group_by("bands")
    )


def _outside(layout: int, held: int) -> list[str]:
    """The bands of which the data hold no age, and which must not be shown as zero."""
    reached = ages.merge(held >> np.arange(ages.UNKNOWN) & 1, layout)
    return [label for label, cells in zip(ages.labels(layout), reached, strict=True) if not cells]


def _bands_of(groups: pl.DataFrame, layout: int, has_people: bool) -> pl.DataFrame:
    def banded(cells: np.ndarray) -> np.ndarray:
        return np.column_stack([ages.merge(cells, layout), cells[:, ages.UNKNOWN]])

    labels = [*ages.labels(layout), "unknown"]
    starts = [*(ages.STARTS[cell] for cell in ages.first_cells(layout)), None]
    known = banded(groups.select(AGE_COLUMNS).to_numpy())
    spare = banded(groups.select(SPARE_COLUMNS).to_numpy())
    room = pl.col("deaths_max") - pl.sum_horizontal(AGE_COLUMNS)
    # Where no death has an age, the bands would read as zeros.
    ageless = (pl.sum_horizontal(AGE_COLUMNS[:-1]) == 0) & (pl.col("age_unknown") > 0)
    kept = groups.with_columns(room=room, ageless=ageless).drop(
        *AGE_COLUMNS, *SPARE_COLUMNS, *_PEOPLE, strict=False
    )
    rows = kept.join(
        pl.DataFrame({"age": labels, "age_start": starts}), how="cross", maintain_order="left_right"
    )
    if has_people:
        people = banded(people_by_age(groups))
        people[:, -1] = np.nan
        rows = rows.with_columns(population=pl.Series(people.ravel(), nan_to_null=True))
    least = pl.lit(pl.Series(known.ravel()))
    most = least + pl.min_horizontal(pl.lit(pl.Series(spare.ravel())), "room")
    rows = rows.with_columns(
        deaths_min=pl.when(pl.col("deaths_min").is_not_null()).then(least),
        deaths_max=pl.when(pl.col("deaths_max").is_not_null()).then(most),
    )
    exact = (pl.col("deaths_min") == pl.col("deaths_max")).fill_null(False)
    unknown_age = pl.col("age") == "unknown"
    return rows.with_columns(
        reason=pl.when(~exact).then(pl.col("reason").fill_null(AGES_SUPPRESSED))
    ).filter(
        pl.when(unknown_age)
        .then(pl.max_horizontal("deaths_min", "deaths_max").fill_null(0) > 0)
        .otherwise(~pl.col("ageless"))
    )


def people_by_age(groups: pl.DataFrame) -> np.ndarray:
    """Age cells of the population, with people of unknown age spread over the known ages."""
    known = pl.sum_horizontal(_PEOPLE[:-1])
    return groups.select(pl.col(_PEOPLE) * (pl.col("population") / known)).to_numpy()

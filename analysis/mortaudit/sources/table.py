"""The deaths table, which every reader produces, and its index of slices.

Rows add up: a reader may give several for one cause, such as one for each age band.

===============  ===============================================================================
``iso3``         The country or area.
``region``       Empty for a whole area.
``year``, ``sex``  ``sex`` is male, female, unknown, or all where the source does not give it.
``list``         A key of ``codes.lists.LISTS``.
``cause``        The list's total, a category, a code without its dot, or ranges (``X60-X84``).
``deaths_min``   Deaths at all ages, at least ...
``deaths_max``   ... and at most; null where nothing bounds them.
``bands``        The layout of the age cells: see ``codes.ages``.
``hidden``       A mask of the cells that are suppressed, and so hold 0 in place of their count.
``hidden_max``   The most that one suppressed cell can hold; null where nothing says.
``age_fault``    Whether the source's cells contradicted its own age format or total.
``age_0`` ...    The 25 cells. Unless some are hidden, they sum to ``deaths_min``.
===============  ===============================================================================
"""

from collections.abc import Iterable, Mapping

import polars as pl

from mortaudit.codes import ages
from mortaudit.codes.lists import LISTS, select
from mortaudit.codes.sets import named_sets

AGE_COLUMNS = [*(f"age_{start}" for start in ages.STARTS), "age_unknown"]
SEXES = ("male", "female", "unknown", "all")
UNIT = ["iso3", "region", "year"]
"""What a country sends in one go."""
SLICE = [*UNIT, "sex"]

SCHEMA = pl.Schema(
    {
        "iso3": pl.String(),
        "region": pl.String(),
        "year": pl.Int32(),
        "sex": pl.String(),
        "list": pl.String(),
        "cause": pl.String(),
        "deaths_min": pl.Int32(),
        "deaths_max": pl.Int32(),
        "bands": pl.Int32(),
        "hidden": pl.Int32(),
        "hidden_max": pl.Int32(),
        "age_fault": pl.Boolean(),
        **dict.fromkeys(AGE_COLUMNS, pl.Int32()),
    }
)
POPULATION_SCHEMA = pl.Schema(
    {
        **{key: SCHEMA[key] for key in SLICE},
        "population": pl.Float64(),
        "bands": pl.Int32(),
        **dict.fromkeys(AGE_COLUMNS, pl.Float64()),
    }
)
NOTES_SCHEMA = pl.Schema({"iso3": pl.String, "year": pl.Int32, "note": pl.String})
AVAILABILITY_SCHEMA = pl.Schema({key: SCHEMA[key] for key in [*UNIT, "list"]})
IRREGULAR_SCHEMA = pl.Schema(
    {key: SCHEMA[key] for key in SLICE}
    | {"kind": pl.String()}
    | dict.fromkeys(["rows", "deaths", "line", "unplaced"], pl.Int64())
)
"""See ``sources.irregular``."""


def widened(column: str) -> pl.Expr:
    """A column of counts whose sum cannot overflow. A user's own may hold fractions."""
    return pl.col(column) * pl.lit(1, pl.Int64)


def causes_present(rows: pl.DataFrame) -> dict[str, frozenset[str]]:
    """The causes that occur in each list."""
    found = rows.group_by("list").agg(pl.col("cause").unique())
    return {name: frozenset(causes) for name, causes in found.iter_rows()}


def having(causes: Mapping[str, Iterable[str]]) -> pl.Expr:
    """Whether a row's cause is among those given for its list."""
    tests = [
        (pl.col("list") == name) & pl.col("cause").is_in(list(chosen))
        for name, chosen in causes.items()
        if chosen
    ]
    return pl.any_horizontal(tests) if tests else pl.col("cause").is_null()


def index(rows: pl.DataFrame, present: Mapping[str, frozenset[str]] | None = None) -> pl.DataFrame:
    """One row for each slice (area, year and sex) and list, with what judges its completeness.

    ``total`` is the all-cause row, null without one. ``listed_min`` and ``listed_max`` sum the
    other rows, and mean something only in a detailed list. ``lumped`` is the part of ``external``
    that sits under the list's code for injuries of no known kind.
    """
    present = causes_present(rows) if present is None else present
    lumps = {name: LISTS[name].lump for name in present}
    injuries = {
        name: {*lumps[name], *chosen.lower}
        for name, causes in present.items()
        if (chosen := select(named_sets()["external"], name, causes))
    }
    total = having({name: [LISTS[name].total] for name in present})
    least = widened("deaths_min")
    parts = rows.select(
        *SLICE,
        "list",
        "bands",
        rows=pl.lit(1, pl.Int64),
        total=pl.when(total).then(least),
        listed_min=least * ~total,
        listed_max=widened("deaths_max").fill_null(least) * ~total,
        external=least * having(injuries),
        lumped=least * having(lumps),
        age_faults=pl.col("age_fault").cast(pl.Int64),
    )
    return combine(parts).cast({pl.Enum: pl.String})


def combine(parts: pl.DataFrame) -> pl.DataFrame:
    """Merge rows of an index that describe pieces of the same slice."""
    summed = ["rows", "listed_min", "listed_max", "external", "lumped", "age_faults"]
    return parts.group_by(*SLICE, "list").agg(
        pl.col("bands").bitwise_and(),
        pl.when(pl.col("total").count() > 0).then(pl.col("total").sum()).alias("total"),
        pl.col(summed).sum(),
    )

"""Entries that add up, written as the deaths table."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from mortaudit.codes import ages, ranges
from mortaudit.codes.ranges import Codes
from mortaudit.sources import table
from mortaudit.sources.own import age_labels, scope
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.axes import NO_REGION, TOTAL, Axis
from mortaudit.sources.own.cause_axis import Cause
from mortaudit.sources.own.cause_labels import ALL_CAUSES, ANY_CODE, LISTS
from mortaudit.sources.own.labels import NO_LIMIT, Label

UNIT = ["country", "year"]
PLACE = [*UNIT, "region", "sex"]
_EVERY_CELL = (1 << ages.UNKNOWN + 1) - 1
_FEW = 20
"""A place with no row had no deaths, if places like it have fewer than this."""
_MOST_NARROWED = 2_000
_LOW, _HIGH = pl.col("low"), pl.col("high")


@dataclass(frozen=True)
class Shape:
    """What is known of a file beyond its entries.

    Attributes:
        revisions: The ICD ``revision`` and age ``bands`` of each ``country`` and ``year``.
        covers: For an extract, the codes that it holds in each revision; None for all causes.
        total_is_covers: Whether a plain Total is known to count those codes and no others.
        split: The axes that the result will keep apart.
        hidden_rows: The most that a row left out can hold, if the file leaves rows out.
    """

    axes: Mapping[str, Axis]
    revisions: pl.DataFrame
    covers: Mapping[int, Codes] | None
    total_is_covers: bool
    split: Collection[str]
    hidden_rows: int = 0


def rows(
    parts: pl.DataFrame, shown: pl.DataFrame, shape: Shape
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The deaths table, and the slices that should exist but of which nothing is known.

    ``shown`` holds the nodes at which the file prints an exact count.
    """
    causes = list(shape.axes["cause"].values)
    parts = parts.with_columns(hidden=pl.lit(0, pl.Int32), listed=True)
    if parts["remainder"].any() or parts["within"].count():
        parts = _narrowed(_with_hidden_ages(parts, shown, shape), shown, shape, causes)
    sums = _by_place(parts)
    places = _places(sums, shape)
    if _heights(sums, shape).any():
        parts = _placed(parts, shown, places, shape)
        sums = _by_place(parts)
    empty, unknown = _without_rows(sums, places, shape)
    counted = _by_cause(parts, shape, causes)
    found = pl.concat([counted, empty], how="diagonal_relaxed")
    return _named(found, shape), _named(unknown, shape)


def _with_hidden_ages(parts: pl.DataFrame, shown: pl.DataFrame, shape: Shape) -> pl.DataFrame:
    """A remainder over ages lies in the bands that have no row; with none, its age is unknown."""
    axis = shape.axes["age"]
    if len(axis.values) == 1:
        return parts
    masks = [age_labels.cells(band) if isinstance(band, Band) else 0 for band in axis.values]
    keys = [key for key in shape.axes if key not in ("age", "summed")]
    seen = shown.with_columns(seen=np.array(masks, np.int32)[shown["age"].to_numpy()])
    seen = seen.group_by(keys).agg(pl.col("seen").bitwise_or())
    lacking = pl.lit(ages.FINEST, pl.Int32).xor(pl.col("seen").fill_null(0))
    over_ages = pl.col("remainder") & (pl.col("age") == TOTAL)
    joined = parts.join(seen, keys, "left", maintain_order="left")
    return joined.with_columns(hidden=pl.when(over_ages).then(lacking).otherwise(0)).drop("seen")


def _narrowed(parts: pl.DataFrame, shown: pl.DataFrame, shape: Shape, causes: list) -> pl.DataFrame:
    """Give each remainder only the codes that it can hold. New causes are added to ``causes``."""
    axis, keys = shape.axes["cause"], [key for key in shape.axes if key not in ("cause", "summed")]
    suppressed = parts.filter(pl.col("within").is_not_null())
    # Under an all-cause total, suppressed rows keep their bounds and the total stays exact.
    total_only = (pl.col("cause") == TOTAL) & pl.col("cap").is_not_null() & (shape.covers is None)
    parts = parts.with_columns(listed=~total_only).with_row_index("row")
    bounded = pl.col("within").is_in(parts.filter(~pl.col("listed"))["line"].to_list())
    parts = parts.with_columns(
        high=pl.when(pl.col("within").is_null() | bounded).then(_HIGH).otherwise(_LOW)
    )
    over_causes = pl.Series(axis.heights[parts["cause"].to_numpy()] > 0)
    wide = parts.filter(over_causes, "remainder", "listed").head(_MOST_NARROWED)
    listed = shown.join(wide, keys, "semi").group_by(keys).agg(shown=pl.col("cause"))
    inside = suppressed.group_by(line="within").agg(inside=pl.col("cause").unique())
    wide = wide.join(listed, keys, "left").join(inside, "line", "left").join(shape.revisions, UNIT)
    nodes = parts["cause"].to_numpy().copy()
    known: dict[Cause, int] = {}
    for row in wide.iter_rows(named=True):
        node, revision = row["cause"], row["revision"]
        codes = _codes(causes[node], revision, shape)
        lifted = axis.lifted(int(axis.heights[node]))
        if row["cap"] is not None and TOTAL not in row["inside"]:
            codes &= scope.union(causes[other].codes for other in row["inside"])
        else:
            below = [n for n in row["shown"] or () if n != node and lifted[n] == node]
            codes = codes - scope.union(causes[other].codes for other in below) or codes
        if codes:
            cause = Cause(revision, ranges.as_text(codes, revision))
            nodes[row["row"]] = known.setdefault(cause, len(causes) + len(known))
    causes += known
    return parts.with_columns(stated=pl.col("cause"), cause=nodes).drop("row")


def _codes(cause: Cause | Label, revision: int, shape: Shape) -> Codes:
    if isinstance(cause, Cause):
        return cause.codes
    if shape.covers and shape.total_is_covers:
        return shape.covers[revision]
    return ranges.covered_by(ANY_CODE[revision], revision)


def _by_place(parts: pl.DataFrame) -> pl.DataFrame:
    nodes, row = _grouped(parts, PLACE)
    return pl.DataFrame(nodes | {"low": np.bincount(row, parts["low"].to_numpy())})


def _heights(parts: pl.DataFrame, shape: Shape) -> np.ndarray:
    return np.column_stack([shape.axes[key].heights[parts[key].to_numpy()] for key in PLACE[1:]])


def _places(parts: pl.DataFrame, shape: Shape) -> pl.DataFrame:
    """Every year, region and sex that each country should have a count for."""

    def leaves(key: str, by: list[str], known: bool = True) -> pl.DataFrame:
        axis, nodes = shape.axes[key], parts.select(*by, key).unique()
        vague = [n for n, value in enumerate(axis.values) if value in (Label.UNKNOWN, NO_REGION)]
        finest = nodes.filter(axis.heights[nodes[key].to_numpy()] == 0)
        return finest.filter(~pl.col(key).is_in(vague)) if known else finest

    places = leaves("year", ["country"])
    for key in ("region", "sex"):
        # A year that is not divided this way keeps its total.
        divided = places.join(leaves(key, UNIT, known=False), UNIT, "semi")
        whole = places.join(divided, UNIT, "anti").with_columns(pl.lit(TOTAL, pl.Int32).alias(key))
        places = pl.concat([divided.join(leaves(key, ["country"]), "country"), whole])
    return places


def _placed(
    parts: pl.DataFrame, shown: pl.DataFrame, places: pl.DataFrame, shape: Shape
) -> pl.DataFrame:
    """Put each entry that spans years, regions or sexes where it cannot mislead.

    It goes to an unknown region or sex, so that sums stay exact. Where the result keeps places
    apart, each place that prints no count for its cause may also hold any of it.
    """
    axes, keys, heights = shape.axes, PLACE[1:], _heights(parts, shape)
    spanning = heights.any(axis=1)
    found = [parts.filter(~spanning)]
    stated = pl.col("stated" if "stated" in parts else "cause")
    printed = shown.select(*PLACE, "age", printed="cause")
    for pattern in np.unique(heights[spanning], axis=0).tolist():
        level = dict(zip(keys, pattern, strict=True))
        group = parts.filter((heights == pattern).all(axis=1)).with_row_index("row")
        raised = {key: axes[key].lifted(level[key])[places[key].to_numpy()] for key in keys}
        below = places.with_columns(**{f"{key}_below": places[key] for key in keys}).with_columns(
            **raised
        )
        pairs = group.join(below, PLACE).with_columns(
            **{key: pl.col(f"{key}_below") for key in keys}
        )
        if level["year"]:
            last = pairs.group_by("row").agg(pl.max("year"))
            home = group.join(last, "row", "left", suffix="_last").with_columns(
                year=pl.coalesce("year_last", "year")
            )
            if "year" in shape.split:
                home = home.filter(pl.col("year_last").is_null())
        else:
            home = group
        found.append(home.select(parts.columns))
        split = [key for key in keys if level[key] and key in shape.split]
        moved = pl.any_horizontal(False, *(pl.col(key) != TOTAL for key in split))
        one_cell = pl.lit(axes["age"].heights[TOTAL] == 0 and len(axes["cause"].values) <= 2)
        doubt = pairs.filter(moved, "listed").with_columns(printed=stated)
        doubt = doubt.join(printed, printed.columns, "anti").with_columns(
            low=0.0, high=pl.min_horizontal(_HIGH, pl.when(one_cell).then("cap")), within=None
        )
        found.append(doubt.select(parts.columns).cast(parts.schema))
        # A suppressed row under an all-cause total keeps its bounds in its own place's total.
        if split and not group["listed"].all():
            lines = group.filter(~pl.col("listed"))["line"].to_list()
            found = [
                part.with_columns(within=pl.when(~pl.col("within").is_in(lines)).then("within"))
                for part in found
            ]
    return pl.concat(found)


def _without_rows(
    sums: pl.DataFrame, places: pl.DataFrame, shape: Shape
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The places with no row: those that had no deaths, and those of which nothing is known."""
    usual = sums.group_by("country", "region").agg(usual=_LOW.mean())
    lacking = places.join(sums, PLACE, "anti").join(usual, ["country", "region"], "left")
    few = (pl.col("usual").fill_null(0) < _FEW) | (shape.hidden_rows > 0)
    # Among many deaths, a whole region without a row is one that did not exist that year.
    unknown = lacking.filter(~few).join(sums, [*UNIT, "region"], "semi").select(PLACE)
    empty = (
        lacking.filter(few)
        .join(shape.revisions, UNIT)
        .select(
            *PLACE,
            cause=pl.col("revision").replace_strict(
                {
                    rev: ranges.as_text(
                        _codes(Label.TOTAL, rev, shape) if shape.hidden_rows else Codes(), rev
                    )
                    or "?"
                    for rev in set(shape.revisions["revision"])
                },
                return_dtype=pl.String,
            ),
            deaths_min=0,
            deaths_max=shape.hidden_rows,
            hidden=_EVERY_CELL * bool(shape.hidden_rows),
        )
    )
    if shape.covers is None:
        empty = pl.concat(
            [empty.filter(pl.col("deaths_max") > 0), empty.with_columns(cause=pl.lit(ALL_CAUSES))]
        )
    return empty, unknown


def _by_cause(parts: pl.DataFrame, shape: Shape, causes: list) -> pl.DataFrame:
    """A row of age cells for each place and cause, and for all causes unless in an extract."""
    bands = shape.axes["age"].values
    cell = np.array(
        [age_labels.cell(b) if isinstance(b, Band) else ages.UNKNOWN for b in bands], np.int8
    )
    first_cell = np.array(
        [
            _EVERY_CELL if b is Label.TOTAL else 1 << c
            for b, c in zip(bands, cell.tolist(), strict=True)
        ],
        np.int32,
    )
    age = parts["age"].to_numpy()
    plain = (_LOW == _HIGH) & (pl.col("hidden") == 0) & pl.col("listed")
    parts = parts.with_columns(cell=cell[age])
    odd = parts.select(~plain).to_series()
    exact = _cells(parts.filter(~odd) if odd.any() else parts, [*PLACE, "cause"])
    inexact = parts.filter(odd)
    hidden = (
        pl.when(pl.col("hidden") != 0)
        .then("hidden")
        .when(_LOW < _HIGH)
        .then(pl.Series(first_cell[inexact["age"].to_numpy()]))
        .otherwise(0)
    )
    inexact = inexact.with_columns(hidden=hidden).select(
        *PLACE,
        "cause",
        "listed",
        "within",
        "hidden",
        deaths_min=_LOW,
        deaths_max=pl.when(_HIGH < NO_LIMIT).then(_HIGH),
        **{
            name: _LOW * ((pl.col("cell") == i) & ((pl.col("hidden") == 0) | (i < ages.UNKNOWN)))
            for i, name in enumerate(table.AGE_COLUMNS)
        },
    )
    found = pl.concat([exact, inexact], how="diagonal_relaxed")
    texts = pl.Series(
        [cause.text if isinstance(cause, Cause) else None for cause in causes], dtype=pl.String
    )
    wide = {
        rev: ranges.as_text(_codes(Label.TOTAL, rev, shape), rev)
        for rev in set(shape.revisions["revision"])
    }
    listed = found.filter(pl.col("listed").fill_null(True))
    listed = listed.with_columns(cause=texts.gather(listed["cause"]))
    if listed["cause"].has_nulls():
        any_code = pl.col("revision").replace_strict(wide, return_dtype=pl.String)
        listed = (
            listed.join(shape.revisions, UNIT)
            .with_columns(pl.col("cause").fill_null(any_code))
            .drop("revision", "bands")
        )
    if shape.covers is not None:
        return listed
    totals = exact.group_by(PLACE).agg(pl.sum("deaths_min", "deaths_max", *table.AGE_COLUMNS))
    accounted = pl.when(pl.col("within").is_null()).then("deaths_max").otherwise("deaths_min")
    totals = pl.concat(
        [totals, inexact.with_columns(deaths_max=accounted).drop("cause")], how="diagonal_relaxed"
    )
    return pl.concat(
        [listed, totals.with_columns(cause=pl.lit(ALL_CAUSES))], how="diagonal_relaxed"
    )


def _grouped(parts: pl.DataFrame, keys: list[str]) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The distinct nodes of ``keys``, and each entry's position among them."""
    sizes = [int(parts[key].to_numpy().max(initial=0)) + 1 for key in keys]
    packed = np.zeros(parts.height, np.int64)
    for key, size in zip(keys, sizes, strict=True):
        if size > 1:
            packed *= size
            packed += parts[key].to_numpy()
    row: np.ndarray
    if np.prod(sizes, dtype=float) <= 8 * len(packed):  # Counting them is quicker than hashing.
        used = np.zeros(np.prod(sizes), bool)
        used[packed] = True
        distinct, row = np.flatnonzero(used), (np.cumsum(used) - 1)[packed]
    else:
        distinct, row = np.unique(packed, return_inverse=True)
    nodes = (ids.astype(np.int32) for ids in np.unravel_index(distinct, sizes))
    return dict(zip(keys, nodes, strict=True)), row


def _cells(parts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Exact entries, summed into age cells."""
    nodes, row = _grouped(parts, keys)
    shape = len(nodes[keys[0]]), len(table.AGE_COLUMNS)
    row *= shape[1]
    row += parts["cell"].to_numpy()
    sums = np.bincount(row, parts["low"].to_numpy(), shape[0] * shape[1]).reshape(shape)
    deaths = sums.sum(axis=1).astype(np.int64)
    cells = dict(zip(table.AGE_COLUMNS, sums.T.astype(np.int32, order="C"), strict=True))
    return pl.DataFrame(nodes | {"deaths_min": deaths, "deaths_max": deaths} | cells)


def _named(found: pl.DataFrame, shape: Shape) -> pl.DataFrame:
    """Nodes as the deaths table's text."""
    axes = shape.axes

    def text(key: str, total: pl.Expr) -> pl.Expr:
        names = ["unknown" if value is Label.UNKNOWN else value for value in axes[key].values[1:]]
        return pl.lit(pl.Series([None, *names], dtype=pl.String)).gather(key).fill_null(total)

    def divided(key: str, part: str, whole: str) -> pl.Expr:
        if len(axes[key].values) == 1:
            return pl.lit(whole)
        return (
            pl.when((pl.col(key) != TOTAL).any().over(UNIT))
            .then(pl.lit(part))
            .otherwise(pl.lit(whole))
        )

    last_years = pl.Series(
        [None, *(window[1] for window in axes["year"].values[1:])], dtype=pl.Int32
    )
    named = found.join(shape.revisions, UNIT).with_columns(
        iso3=text("country", pl.lit("")),
        region=text("region", divided("region", NO_REGION, "")),
        year=pl.lit(last_years).gather("year"),
        sex=text("sex", divided("sex", "unknown", "all")),
        list=pl.col("revision").replace_strict(LISTS, return_dtype=pl.String),
    )
    if "cause" not in found:
        return named.select(*table.SLICE, "list", "bands")
    filled = named.with_columns(
        pl.col("hidden", *table.AGE_COLUMNS).fill_null(0), age_fault=False, hidden_max=None
    )
    return filled.select(table.SCHEMA.names()).cast(table.SCHEMA)

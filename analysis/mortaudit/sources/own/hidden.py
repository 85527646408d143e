"""Entries for the rows that a table is said to leave out."""

from collections.abc import Sequence
from itertools import permutations
from math import inf, prod

import numpy as np
import polars as pl

from mortaudit.codes.ranges import Codes
from mortaudit.codes.sets import CodeSet
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.axes import TOTAL
from mortaudit.sources.own.entries import PLACE, UNIT, at, at_total
from mortaudit.sources.own.extent import Extent
from mortaudit.sources.own.totals import HIDDEN, REST, UNSEEN, Opened

_MOST_CELLS = 1_000_000
_MOST_TWINS = 200


def with_hidden(
    extent: Extent, opened: Opened, asked: Sequence[CodeSet]
) -> tuple[pl.DataFrame, bool]:
    """The entries, with one for each that is left out; and whether every one could be listed."""
    frame, keys = extent.frame, list(extent.trees)
    cells = _hidden_cells(extent, opened, asked) if extent.hidden else frame.clear()
    unknown = []
    if extent.layout.get("absent") == "unknown":
        unknown.append(extent.places.join(frame, PLACE, "anti"))
    if cells is None:
        unknown.append(extent.places.select(UNIT).unique())
    added = [
        one.with_columns(*at_total(extent.trees, *one.columns), high=inf, row=UNSEEN)
        for one in unknown
    ]
    lacking = (one.with_columns(low=0.0) for one in [*added, cells] if one is not None)
    whole = pl.concat([frame, *lacking], how="diagonal_relaxed").cast(frame.schema)
    complete = cells is not None and (extent.hidden < inf or _has_every_cell(extent))
    # Where a blank may hide any count, so may a row that would have been all blanks.
    complete &= bool(extent.hidden) or not _lacks_rows(extent)
    return whole.unique(keys, keep="first", maintain_order=True), complete


def _lacks_rows(extent: Extent) -> bool:
    """Whether a table has counts of unknown size, and no entry for some of its finest cells."""
    frame, trees = extent.entries.frame, extent.trees
    finest = frame.filter(at(axis.heights, key) == 0 for key, axis in trees.items())
    cells = prod(axis.sizes[TOTAL] for axis in trees.values())
    return finest.height < cells and finest["high"].is_infinite().any()


def _has_every_cell(extent: Extent) -> bool:
    """Whether each place has a row at each of its year's ages."""
    ages = extent.seen("age").filter(at(extent.trees["age"].heights, "age") == 0)
    cells = extent.places.join(ages, UNIT)
    return cells.join(extent.entries.frame, cells.columns, "anti").is_empty()


def _hidden_cells(extent: Extent, opened: Opened, asked: Sequence[CodeSet]) -> pl.DataFrame | None:
    """Each cause that the question needs in every cell, and their total; None if too many."""
    tree, others = extent.trees["cause"], [key for key in extent.trees if key != "cause"]
    # A subtotal is small where it is left out only if the table prints it for single cells.
    finest = extent.frame.filter(at(extent.trees[key].heights, key) == 0 for key in others)
    printed = {*finest["cause"].unique(), *tree.nodes[tree.heights[tree.nodes] == 0].tolist()}
    usable = {node for node in printed if not opened["cause"][node]}
    wanted = [(r, one.codes.get(r, Codes())) for one in asked for r in extent.revisions]
    chosen = [
        node
        for node in usable
        if usable.isdisjoint(tree.ancestors(node))
        and any(extent.codes(node, r) & codes for r, codes in wanted)
    ]
    cells = (
        extent.frame.select(others).unique().with_columns(high=inf)
        if extent.hidden == inf and not extent.entries.hides_cells
        else _small_cells(extent, opened)
    )
    if cells is None or cells.height * len(chosen) > _MOST_CELLS:
        return None
    hidden = cells.join(_causes_lacking(extent, chosen), UNIT).with_columns(row=HIDDEN)
    rest = cells.with_columns(cause=TOTAL, high=inf, row=REST).filter(TOTAL not in chosen)
    return pl.concat([hidden, rest], how="diagonal_relaxed")


def _causes_lacking(extent: Extent, chosen: list[int]) -> pl.DataFrame:
    """Those of these causes for which each country and year may have left rows out."""
    keys, causes = [*UNIT, "cause"], pl.DataFrame({"cause": chosen}, {"cause": pl.Int32})
    nodes = extent.units.select(UNIT).join(causes, how="cross")
    seen = nodes.join(extent.entries.frame, keys, "semi")
    # A cause that is written in two ways is looked for in each unit as that unit writes it.
    pairs = permutations(chosen[:_MOST_TWINS], 2)
    twins = [
        (one, other) for one, other in pairs if extent.codes(one, 10) & extent.codes(other, 10)
    ]
    twice = pl.DataFrame(twins, dict.fromkeys(["cause", "twin"], pl.Int32), orient="row")
    unused = twice.join(seen, "cause").select(*UNIT, cause="twin").join(seen, keys, "anti")
    nodes = nodes.join(unused, keys, "anti")
    return nodes.join(seen, keys, "anti") if extent.layout.get("hidden") == "causes" else nodes


def _small_cells(extent: Extent, opened: Opened) -> pl.DataFrame | None:
    """Every place, month and age, with the most that it can hide; None if regions may be unseen."""
    trees, age = extent.trees, extent.trees["age"]
    unseen = [key for key in trees if key == "region" or key.startswith("sum ")]
    if any(len(trees[key].values) > 1 and not opened[key][TOTAL] for key in unseen):
        return None
    leaves = np.flatnonzero(age.heights == 0).astype(np.int32)
    # Ages at which no row is shown may have had a row for each year.
    rows = [
        min(b.end, 101) - b.start
        if isinstance(b := age.values[n], Band) and n not in age.nodes
        else 1
        for n in leaves
    ]
    limits = pl.DataFrame({"age": leaves, "high": extent.hidden * np.maximum(rows, 1.0)})
    months = extent.seen("month").filter(at(trees["month"].heights, "month") == 0)
    cells = extent.places.join(months, UNIT).join(limits, how="cross")
    return cells.with_columns(at_total(trees, "cause", *cells.columns))

"""Entries with their labels read: the one form in which deaths and populations are worked on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.sources.own import age_labels, axes, cause_axis, columns, labels
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.axes import Axis
from mortaudit.sources.own.cells import Cells, any_of
from mortaudit.sources.own.columns import Plan
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.texts import spread

NO_YEAR = "its year cannot be read"
TOTAL_ROW = "a total, checked against its parts"
_LESSER_TOTAL = "a subtotal in a column that is not read"
_UNFIT = "one of several rows that overlap, whose total is used"
_ALL = slice(None)
_ABROAD = "a total over countries"


@dataclass(frozen=True)
class Entries:
    """Entries as nodes of their axes.

    Attributes:
        units: The ICD ``revision`` and the age ``bands`` of each ``country`` and ``year``.
    """

    cells: Cells
    axes: Mapping[str, Axis]
    units: pl.DataFrame

    def frame(self, chosen: np.ndarray | slice = _ALL) -> pl.DataFrame:
        """A row for each entry, or for the chosen ones."""
        nodes = {key: axis.ids for key, axis in self.axes.items()}
        counts = {"low": self.cells.low, "high": self.cells.high, "line": self.cells.lines}
        return pl.DataFrame({key: values[chosen] for key, values in (nodes | counts).items()})

    def spellings(self) -> np.ndarray:
        """A number for the way in which each entry's totals are written."""
        found = np.zeros(len(self.cells.lines), np.int64)
        for role, column in self.cells.labels.items():
            if role in self.axes:
                found = found * 1_009 + column.codes * (self.axes[role].ids == axes.TOTAL)
        return found


def read(
    name: str, plan: Plan, cells: Cells, remarks: list[str], slips: list[str], causes: bool = True
) -> Entries:
    """Read the labels. Anything that a reader of the results must know is added to ``remarks``.

    What has a count or a line number is added to ``slips``.
    """
    records = plan.records
    cells = _placeable(name, _with_unlabelled_total(cells, records), records)
    cells = _with_one_unread_total(cells)
    country = axes.countries(name, cells)
    found = {
        "country": country,
        "year": axes.years(name, cells, records),
        "region": axes.regions(cells, records, country),
        "sex": axes.sexes(name, cells, records, remarks, slips),
        "age": axes.ages(name, cells, records, bool(plan.spread), slips),
    }
    _refuse_numbered_groups(name, plan, found["age"])
    width = len(found["year"].values)
    units = country.ids.astype(np.intp)  # The type that NumPy counts and indexes with.
    units *= width
    units += found["year"].ids
    used = np.flatnonzero(np.bincount(units))
    revision = cause_axis.revisions(name, cells, units) if causes else np.zeros(used[-1] + 1, int)
    if causes:
        cause = cause_axis.causes(
            name, cells, spread(revision.astype(np.int8), units), records, remarks
        )
        if not records:
            disjoint = plan.layout == columns.ANACOD
            cause = cause_axis.with_subtotals(name, cause, found, cells, remarks, not disjoint)
        found["cause"] = cause
    if cells.summed.any():
        found["summed"] = Axis.of((cells.summed > 0).astype(np.int8), ["part", Label.TOTAL])
    table = pl.DataFrame(
        {"country": used // width, "year": used % width, "revision": revision[used]}
        | {"bands": _layouts(found["age"], units)[used]}
    )
    return Entries(cells, found, table.cast(pl.Int32))


def _with_unlabelled_total(cells: Cells, records: bool) -> Cells:
    """A count with no label at all, as large as the rest together, is their sum."""
    varied = {role: column for role, column in cells.labels.items() if len(column.texts) > 1}
    if records or not varied:
        return cells
    bare = ~np.logical_or.reduce([column.map(bool) for column in varied.values()])
    if not bare.any() or cells.low[bare].sum() < cells.low[~bare].sum():
        return cells
    named = {role: column.replaced(bare, "total") for role, column in varied.items()}
    return replace(cells, labels={**cells.labels, **named})


def _with_one_unread_total(cells: Cells) -> Cells:
    """Where columns that are not read hold totals, keep the grand one, and its parts if all fit.

    Nothing says which of those parts are subtotals of others, so an excess is taken for that.
    """
    if not cells.summed.any():
        return cells
    keys, low, level = list(cells.labels), pl.col("low"), pl.col("level")
    rows = pl.DataFrame(
        {role: column.codes for role, column in cells.labels.items()}
        | {"level": cells.summed, "wording": cells.wording, "low": cells.low, "high": cells.high}
    )
    # Of Total (States) and Total (All India), the grand total is the larger.
    rows = rows.with_columns(sum=low.sum().over(*keys, "wording"))
    best = pl.col("wording").sort_by("level", "sum", "wording").last().over(keys)
    rows = rows.with_columns(grand=(level > 0) & (pl.col("wording") == best))
    room = pl.when("grand").then("high").otherwise(0).sum().over(keys)
    excess = ((low * (level == 0)).sum().over(keys) > room) & pl.col("grand").any().over(keys)
    known = (pl.col("grand") & (low == pl.col("high"))).any().over(keys)
    lesser, unfit = rows.select(
        lesser=(level > 0) & ~pl.col("grand"), unfit=(level == 0) & known & excess.any()
    )
    kept = cells.without(lesser.to_numpy(), _LESSER_TOTAL)
    return kept.without(unfit.filter(~lesser).to_numpy(), _UNFIT)


def _placeable(name: str, cells: Cells, records: bool) -> Cells:
    """Leave out the entries that belong to no country or year."""
    if "country" in cells.labels:
        column = cells.labels["country"]
        summed = column.map(lambda text: labels.common(text) is Label.TOTAL or text == "World")
        cells = cells.without(summed, _ABROAD)
    if records:
        totals = (column.map(labels.says_total) for column in cells.labels.values())
        cells = cells.without(any_of(totals, len(cells.lines)), "a total among single deaths")
    if not len(cells.lines):
        raise InputError(f"{name} has no row that can be read as deaths; check --columns.")
    column = cells.labels["year"]
    lacking = column.map(lambda text: labels.years(text) in (None, Label.UNKNOWN))
    if lacking.sum() > max(axes.MOST_UNREADABLE * len(lacking), 1) or lacking.all():
        first = int(np.argmax(lacking))
        text = column.texts[column.codes[first]][:40]
        raise InputError(
            f"{name}, line {cells.lines[first]}: the year {text!r} cannot be read; give every row "
            "a year of four digits."
        )
    cells = cells.without(lacking, NO_YEAR)
    if all(labels.years(text) is Label.TOTAL for text in cells.labels["year"].texts):
        raise InputError(f"{name} names no year; drop that column and give --years.")
    return cells


def _refuse_numbered_groups(name: str, plan: Plan, age: Axis) -> None:
    bands = [band for band in age.values if isinstance(band, Band)]
    title = plan.names[plan.roles["age"]] if "age" in plan.roles else ""
    grouped = any(word in title.lower() for word in ("group", "grup", "band", "grp"))
    if grouped and len(bands) > 5 and all(b.end - b.start == 1 and b.end <= 30 for b in bands):
        raise InputError(
            f"{name} numbers the groups in {title[:40]}; write their ages, such as 15-19."
        )


def _layouts(age: Axis, units: np.ndarray) -> np.ndarray:
    """For each unit, the finest layout that splits none of its finest bands."""
    width = len(age.values)
    seen = np.zeros((units.max() + 1, width), bool)
    seen[units, age.ids] = True
    divided = np.zeros_like(seen)
    for node in range(1, width):
        divided[:, age.parents[node]] |= seen[:, node]
    own = [age_labels.layout(band) if isinstance(band, Band) else -1 for band in age.values]
    layouts: np.ndarray = np.bitwise_and.reduce(np.where(seen & ~divided, own, -1), axis=1)
    return layouts & age_labels.layout(Band(0, 1))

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
from mortaudit.sources.own.cells import Cells
from mortaudit.sources.own.columns import Plan
from mortaudit.sources.own.labels import Label

NO_YEAR = "its year cannot be read"
TOTAL_ROW = "a total, checked against its parts"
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

    def frame(self) -> pl.DataFrame:
        """A row for each entry."""
        nodes = {key: axis.ids for key, axis in self.axes.items()}
        bounds = {"low": self.cells.low, "high": self.cells.high}
        return pl.DataFrame(nodes | bounds | {"line": self.cells.lines})

    def spellings(self) -> np.ndarray:
        """A number for the way in which each entry's totals are written."""
        found = np.zeros(len(self.cells.lines), np.int64)
        for role, column in self.cells.labels.items():
            if role in self.axes:
                found = found * 1_009 + column.codes * (self.axes[role].ids == axes.TOTAL)
        return found


def read(name: str, plan: Plan, cells: Cells, remarks: list[str], causes: bool = True) -> Entries:
    """Read the labels. Anything that a reader of the results must know is added to ``remarks``."""
    records = plan.records
    cells = _placeable(name, _with_unlabelled_total(cells, records), records)
    country = axes.countries(name, cells)
    found = {
        "country": country,
        "year": axes.years(name, cells, records),
        "region": axes.regions(cells, records, country),
        "sex": axes.sexes(name, cells, records, remarks),
        "age": axes.ages(name, cells, records, bool(plan.spread), remarks),
    }
    _refuse_numbered_groups(name, plan, found["age"])
    width = len(found["year"].values)
    units = country.ids * width + found["year"].ids
    used = np.flatnonzero(np.bincount(units))
    revision = cause_axis.revisions(name, cells, units) if causes else np.zeros(used[-1] + 1, int)
    if causes:
        cause = cause_axis.causes(name, cells, revision.astype(np.int8)[units], records, remarks)
        if not records:
            disjoint = plan.layout == columns.ANACOD
            cause = cause_axis.with_subtotals(name, cause, found, cells, remarks, not disjoint)
        found["cause"] = cause
    if cells.summed.any():
        found["summed"] = Axis.of(cells.summed.astype(np.int8), ["part", Label.TOTAL])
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
    rows = np.arange(len(bare))
    return replace(cells, labels={**cells.labels, **{r: c.take(rows) for r, c in named.items()}})


def _placeable(name: str, cells: Cells, records: bool) -> Cells:
    """Leave out the entries that belong to no country or year."""
    if "country" in cells.labels:
        column = cells.labels["country"]
        summed = column.map(lambda text: labels.common(text) is Label.TOTAL or text == "World")
        cells = cells.without(summed, _ABROAD)
    if records:
        totals = [column.map(labels.says_total) for column in cells.labels.values()]
        cells = cells.without(np.logical_or.reduce(totals), "a total among single deaths")
    if not len(cells.lines):
        raise InputError(f"{name} has no row that can be read as deaths; check --columns.")
    column = cells.labels["year"]
    lacking = column.map(lambda text: labels.years(text) in (None, Label.UNKNOWN))
    if lacking.sum() > max(axes.MOST_UNREADABLE * len(lacking), 1) or lacking.all():
        first = int(np.argmax(lacking))
        raise InputError(
            f"{name}, line {cells.lines[first]}: the year {column.texts[column.codes[first]][:40]!r} "
            "cannot be read; give every row a year of four digits."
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
    seen = np.bincount(units * width + age.ids, minlength=(units.max() + 1) * width) > 0
    seen = seen.reshape(-1, width)
    divided = np.zeros_like(seen)
    for node in range(1, width):
        divided[:, age.parents[node]] |= seen[:, node]
    own = [age_labels.layout(band) if isinstance(band, Band) else -1 for band in age.values]
    layouts: np.ndarray = np.bitwise_and.reduce(np.where(seen & ~divided, own, -1), axis=1)
    return layouts & age_labels.layout(Band(0, 1))

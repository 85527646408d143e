"""Entries with their labels read: the one form in which deaths and populations are worked on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, prod

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.core.errors import InputError
from mortaudit.sources.own import age_labels, axes, causes, labels
from mortaudit.sources.own.age_labels import OPEN, Band
from mortaudit.sources.own.axes import TOTAL, Axis
from mortaudit.sources.own.cells import Cells
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.layout import Layout
from mortaudit.sources.own.table import Column, combined, distinct
from mortaudit.sources.table import AGE_COLUMNS

UNIT = ["country", "year"]
PLACE = [*UNIT, "region", "sex"]
EVERYONE = [Band(0, OPEN)]
NO_YEAR = "its year cannot be read"
_ABROAD = "a total over countries"
_UNNAMED = "its cause is not named in a way that can be read"


@dataclass(frozen=True)
class Entries:
    """Entries as nodes of their axes. A column that is summed over has the axis ``sum NAME``.

    Attributes:
        lacks_cells: Whether some place or age has rows only for causes that cannot be read.
    """

    cells: Cells
    layout: Layout
    axes: Mapping[str, Axis]
    overlaps: Mapping[str, Sequence[tuple[int, int]]]
    lacks_cells: bool = False

    @property
    def hides_cells(self) -> bool:
        """Whether a place or age that has no entry may have deaths from any cause."""
        return self.lacks_cells and self.layout.get("hidden") == "any"

    @property
    def has_totals(self) -> bool:
        """Whether any entry is a total or subtotal of others."""
        return any(axis.has_totals for axis in self.axes.values())

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The count at each cell, with its first ``row``. Of two totals there, the larger."""
        ones = np.ones(len(self.cells))
        low, high = (
            ones if bound is None else bound for bound in (self.cells.low, self.cells.high)
        )
        spelling = np.zeros(len(ones), np.int64)
        for axis in (axis for axis in self.axes.values() if axis.has_totals):
            spelling = spelling * 1_009 + (axis.column.codes + 1) * axis.sums[axis.column.codes]
        nodes = {key: np.ascontiguousarray(axis.ids) for key, axis in self.axes.items()}
        rows = self.cells.positions(np.arange(len(ones)))
        frame = pl.DataFrame(nodes | {"spelling": spelling, "low": low, "high": high, "row": rows})
        if self.layout.get("repeats") == "once":
            frame = frame.with_columns(spelling=pl.int_range(pl.len()))
        summed = frame.group_by(*nodes, "spelling").agg(pl.sum("low", "high"), pl.min("row"))
        larger = summed.sort("low", "row").unique(list(nodes), keep="last", maintain_order=True)
        return larger.drop("spelling")

    @cached_property
    def by_age(self) -> pl.DataFrame:
        """The sure deaths of each place and cause, in age cells."""
        keys, cell = [*PLACE, "cause"], self.age_cells[self.axes["age"].nodes]
        lookups = {key: (self.axes[key].nodes, self.axes[key].column.codes) for key in keys}
        return in_cells(lookups, (cell, self.axes["age"].column.codes), self.cells.low)

    @cached_property
    def age_cells(self) -> np.ndarray:
        """The cell in which each node of age starts."""
        bands = self.axes["age"].values
        return np.array(
            [age_labels.cell(b) if isinstance(b, Band) else ages.UNKNOWN for b in bands]
        )

    def pooled(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows under their own ``year``, and again under each period that holds it."""
        years = self.axes["year"]
        periods = (at(years.lifted(height), "year") for height in range(years.heights[TOTAL] + 1))
        return pl.concat(map(rows.with_columns, periods)).unique()

    def line_up(self, rows: np.ndarray) -> pl.DataFrame:
        """The nodes of ``PLACE``, and the ``row``, of the entries with these numbers."""
        nodes = {key: self.axes[key].nodes[self.axes[key].column.codes[rows]] for key in PLACE}
        return pl.DataFrame(nodes | {"row": self.cells.positions(rows)})


def in_cells(
    lookups: Mapping[str, tuple[np.ndarray, np.ndarray]],
    age: tuple[np.ndarray, np.ndarray],
    deaths: np.ndarray | None,
) -> pl.DataFrame:
    """Sum entries, given as ``values[codes]``, into a row of age cells for each set of nodes."""
    width, length = len(AGE_COLUMNS), len(age[1])
    used = {key: np.unique(values, return_inverse=True) for key, (values, _) in lookups.items()}
    sizes = [len(nodes) for nodes, _ in used.values()]
    dense = prod(sizes) * width <= 2 * length + 100_000  # Then counting is quicker than sorting.
    kind, scale = (np.int32, width) if dense else (np.int64, 1)
    packed: np.ndarray = age[0].astype(kind).take(age[1]) if dense else np.zeros(length, kind)
    for position, (key, (_, ranks)) in enumerate(used.items()):
        if sizes[position] > 1:
            steps = (ranks * (prod(sizes[position + 1 :]) * scale)).astype(kind)
            packed += steps.take(lookups[key][1])
    if dense:
        counted = np.bincount(packed, minlength=prod(sizes) * width).reshape(-1, width)
        present = np.flatnonzero(counted.any(axis=1))
        summed = counted if deaths is None else np.bincount(packed, deaths, counted.size)
        sums = summed.reshape(-1, width)[present]
    else:
        present, row = distinct(packed, prod(sizes))
        packed = row * np.int64(width) + age[0].take(age[1])
        sums = np.bincount(packed, deaths, len(present) * width).reshape(-1, width)
    places = zip(used.items(), np.unravel_index(present, sizes), strict=True)
    nodes = {key: values.astype(np.int32)[ranks] for (key, (values, _)), ranks in places}
    cells = sums.T.astype(np.int32 if deaths is None else float, order="C")
    return pl.DataFrame(
        nodes | {"deaths_min": cells.sum(axis=0)} | dict(zip(AGE_COLUMNS, cells, strict=True))
    )


def ages_held(layout: Layout) -> list[Band]:
    """The ages that the table holds."""
    bands = [
        age_labels.band(part) for part in layout.get("ages").replace(";", ",").split(",") if part
    ]
    if None in bands:
        written = layout.get("ages")[:40]
        raise InputError(f"ages={written} cannot be read; give all, or ages such as 25-34 or 15+.")
    return age_labels.gaps([], [band for band in bands if isinstance(band, Band)]) or EVERYONE


def hidden_deaths(layout: Layout) -> float:
    """The most that a row can hold if the table leaves it out."""
    hidden = layout.get("hidden")
    return inf if hidden in ("any", "causes") else int(hidden) if hidden.isdigit() else 0


def read(cells: Cells, layout: Layout, with_causes: bool = True) -> Entries:
    """Read the labels, and set aside the entries that belong to no country, year or cause."""
    misplaced = _misplaced(cells, layout, with_causes)
    lacks_cells = _UNNAMED in misplaced and _lacks_cells(cells, misplaced)
    cells = cells.without(misplaced)
    if not len(cells):
        raise InputError(
            f"{cells.table.name} has no row that can be read as deaths; check --columns."
        )
    age, overlaps = axes.ages(cells, layout)
    hides_ages = 0 < hidden_deaths(layout) < inf or (lacks_cells and layout.get("hidden") == "any")
    if hides_ages and len(age.values) > 1:
        unseen = age_labels.gaps([b for b in age.values if isinstance(b, Band)], ages_held(layout))
        unknown = [Label.UNKNOWN] * (ages_held(layout) == EVERYONE)
        age, overlaps = axes.ages(cells, layout, *unseen, *unknown)
    trees = {
        "country": axes.countries(cells),
        "year": axes.years(cells, layout),
        "region": axes.regions(cells, layout),
        "sex": axes.sexes(cells),
        "age": age,
    }
    if cells.low is not None:
        trees["month"] = axes.months(cells)
        trees |= {
            f"sum {name}": axes.levels(column)
            for name, column in cells.labels.get("sum", {}).items()
            if len(column.texts) > 1
            or (layout.get("hidden").isdigit() and name not in layout.where)
        }
    crossing = {"age": overlaps}
    if with_causes:
        trees["cause"], crossing["cause"] = causes.axis_of(cells, layout)
    return Entries(cells, layout, trees, crossing, lacks_cells)


def _misplaced(cells: Cells, layout: Layout, with_causes: bool) -> dict[str, np.ndarray]:
    year = cells.column("year")
    assert year
    reasons = {
        NO_YEAR: year.map(lambda written: axes.year_of(written, layout) in (None, Label.UNKNOWN))
    }
    if country := cells.column("country"):
        reasons[_ABROAD] = country.map(lambda written: labels.common(written[-1]) is Label.TOTAL)
    if with_causes and layout.get("unnamed") == "ignore":
        column, meant, _ = causes.meanings(cells, layout)
        extract = layout.get("covers") != "all"
        # With rows set aside, a plain Total is no longer the sum of those that are read.
        unread = [one is None or (one is Label.TOTAL and extract) for one in meant]
        reasons[_UNNAMED] = Column(column.codes, unread).map(bool)
    return reasons


def _lacks_cells(cells: Cells, misplaced: Mapping[str, np.ndarray]) -> bool:
    others = (c for role, of in cells.labels.items() if role != "cause" for c in of.values())
    cell, unnamed = combined(others, len(cells))[0], misplaced[_UNNAMED]
    return bool(np.setdiff1d(cell[unnamed & ~misplaced[NO_YEAR]], cell[~unnamed]).size)


def heights(frame: pl.DataFrame, trees: Mapping[str, Axis]) -> np.ndarray:
    """The height of each entry's node on each axis, with a row for each entry."""
    return np.column_stack([axis.heights[frame[key].to_numpy()] for key, axis in trees.items()])


def at(values: Sequence | np.ndarray | pl.Series, key: str) -> pl.Expr:
    """The value for each row's node in the column ``key``, under that name."""
    return pl.lit(pl.Series(values)).gather(key).alias(key)


def at_total(trees: Mapping[str, Axis], *but: str) -> list[pl.Expr]:
    """The total's node, for every axis but some."""
    return [pl.lit(TOTAL, pl.Int32).alias(key) for key in trees if key not in but]

"""Each label of an entry as a node in a tree, under the subtotals and the total that hold it."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from operator import and_
from typing import Any

import numpy as np

from mortaudit.codes.ranges import Codes
from mortaudit.core.errors import InputError
from mortaudit.core.years import Window
from mortaudit.sources.own import age_labels, labels
from mortaudit.sources.own.age_labels import OPEN, Band
from mortaudit.sources.own.cells import Cells
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.layout import Layout, look_up
from mortaudit.sources.own.table import Column, spread

TOTAL = 0
"""The node at the top of every tree."""
NO_COUNTRY = "OWN"
NO_REGION = "(not given)"
MOST_GROUPS = 5_000


@dataclass(frozen=True)
class Axis:
    """A tree. The label ``column.texts[i]`` is at ``nodes[i]``; node n means ``values[n]``."""

    column: Column
    nodes: np.ndarray
    values: list[Any]
    parents: np.ndarray

    @staticmethod
    def of(column: Column, meanings: Sequence[Hashable], *more: Hashable) -> Axis:
        """A tree with every meaning directly under the total. What cannot be read is unknown."""
        meanings = [Label.UNKNOWN if meaning is None else meaning for meaning in meanings]
        values = [Label.TOTAL, *sorted({*meanings, *more} - {Label.TOTAL}, key=str)]
        numbers = {value: node for node, value in enumerate(values)}
        nodes = np.array([numbers[meaning] for meaning in meanings], np.int32)
        return Axis(column, nodes, values, np.zeros(len(values), np.int32))

    @cached_property
    def ids(self) -> np.ndarray:
        """Each entry's node."""
        return spread(self.nodes, self.column.codes)

    @cached_property
    def heights(self) -> np.ndarray:
        """How many levels lie below each node."""
        heights = np.zeros(len(self.values), np.int32)
        for _ in self.values:
            before = heights.copy()
            np.maximum.at(heights, self.parents[1:], before[1:] + 1)
            if (before == heights).all():
                break
        return heights

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many of the finest labels each node holds."""
        sizes = np.zeros(len(self.values))
        for node in {*self.nodes.tolist()}:
            sizes[[node, *self.ancestors(node)]] += not self.heights[node]
        return np.maximum(sizes, 1)

    @property
    def has_totals(self) -> bool:
        """Whether any label is a total."""
        return bool(self.sums.any())

    @cached_property
    def sums(self) -> np.ndarray:
        """Whether each label is a total. One in its last column may be that of a single part."""
        texts, wide = self.column.texts, self.heights[self.nodes] > 0
        if isinstance(texts[0], str) or len(texts[0]) == 1:
            return wide
        summed = np.array([[labels.says_total(t) or t == "all causes" for t in w] for w in texts])
        return np.asarray(wide | summed[:, ~summed.all(axis=0)].any(axis=1))

    @property
    def vague(self) -> list[int]:
        """The nodes of deaths whose label is not known."""
        return [n for n, value in enumerate(self.values) if value in (Label.UNKNOWN, NO_REGION)]

    def ancestors(self, node: int) -> list[int]:
        """The nodes that hold one, from its parent to the total."""
        parent = int(self.parents[node])
        return [parent, *self.ancestors(parent)] if node else []

    def lifted(self, height: int) -> np.ndarray:
        """For each node, its highest ancestor of at most this height."""
        nodes = np.arange(len(self.values), dtype=np.int32)
        for _ in range(height):
            above = self.parents[nodes]
            nodes = np.where(self.heights[above] <= height, above, nodes)
        return nodes

    def seen(self, units: Column) -> np.ndarray:
        """Whether each unit (the rows) has an entry at each node (the columns)."""
        seen = np.zeros((len(units.texts), len(self.values)), bool)
        seen[units.codes, self.ids] = True
        return seen

    def relations(
        self, spans: Mapping[int, Codes], groups: Sequence[int], units: Column
    ) -> tuple[dict[int, int], list[tuple[int, int]]]:
        """The smallest of ``groups`` that holds each node, and the pairs that merely overlap.

        Only nodes that stand side by side in some unit can count a death twice.
        """
        if len(groups) > MOST_GROUPS:
            raise InputError(
                f"The table has over {MOST_GROUPS:,} ranges; keep only the finest rows."
            )
        nodes = np.array(list(spans), np.int32)
        ends = np.array([(c.spans[0][0], c.spans[-1][1]) for c in spans.values()]).reshape(-1, 2)
        parents: dict[int, int] = {}
        overlaps, seen = [], None
        for group in sorted(groups, key=lambda node: -spans[node].size):
            whole = spans[group]
            near = nodes[(ends[:, 0] < whole.spans[-1][1]) & (ends[:, 1] > whole.spans[0][0])]
            shared = {n: c for n in near.tolist() if (c := spans[n] & whole) and c != whole}
            if not shared:
                continue
            seen = self.seen(units) if seen is None else seen
            beside = seen[seen[:, group]].any(axis=0)
            inside = [node for node, both in shared.items() if both == spans[node]]
            parents |= dict.fromkeys(inside if beside[inside].any() else (), group)
            overlaps += [(group, n) for n in shared if shared[n] != spans[n] and beside[n]]
        return parents, overlaps

    def under(self, parents: Mapping[int, int]) -> Axis:
        """The tree in which these nodes have these parents."""
        changed = self.parents.copy()
        changed[list(parents)] = list(parents.values())
        return replace(self, parents=changed)


def absent(length: int) -> Axis:
    """The axis of a table that does not divide its deaths this way."""
    return Axis.of(Column.constant(("total",), length), [Label.TOTAL])


def units(cells: Cells) -> Column:
    """The country and year of each entry."""
    country = cells.column("country") or Column.constant((NO_COUNTRY,), len(cells))
    year = cells.column("year") or Column.constant(("",), len(cells))
    return Column.zipped([country, year])


def side_by_side(cells: Cells, layout: Layout) -> Column:
    """Which entries could count the same deaths: a country's, in a year or a total over years."""
    if "year" in cells.labels and years(cells, layout).has_totals:
        return cells.column("country") or Column.constant((NO_COUNTRY,), len(cells))
    return units(cells)


def finest(meanings: Sequence[Any]) -> Any:
    """What the labels in several columns mean together: the last that is no total."""
    return next((one for one in reversed(meanings) if one is not Label.TOTAL), Label.TOTAL)


def year_of(written: Sequence[str], layout: Layout) -> Window | Label | None:
    """The years that an entry's labels stand for."""
    starts = [layout.get("fiscal").isdigit() and labels.fiscal_year(text) for text in written]
    return finest(
        [(s, s) if s else labels.years(text) for s, text in zip(starts, written, strict=True)]
    )


def years(cells: Cells, layout: Layout) -> Axis:
    """The years, each a window, under any longer period that holds them."""
    column = cells.column("year")
    assert column
    axis = Axis.of(column, [year_of(written, layout) for written in column.texts])
    spans = {
        n: Codes(((y[0], y[1] + 1),)) for n, y in enumerate(axis.values) if isinstance(y, tuple)
    }
    groups = [node for node, codes in spans.items() if codes.size > 1 and cells.low is not None]
    parents, overlaps = axis.relations(
        spans, groups, cells.column("country") or Column.constant("", len(cells))
    )
    if overlaps:
        one, other = (column.texts[list(axis.nodes).index(node)][-1][:40] for node in overlaps[0])
        raise InputError(
            f"In {cells.table.name}, periods {one} and {other} overlap; keep some with --where."
        )
    return axis.under(parents)


def months(cells: Cells) -> Axis:
    """The parts of a year, such as months, under the whole year."""
    column = cells.column("month") or cells.column("year")
    assert column

    def part(text: str) -> str | Label:
        named = labels.common(text) is Label.TOTAL
        whole = named if "month" in cells.labels else not labels.months(text)
        return Label.TOTAL if whole else labels.key(text)

    return Axis.of(column, [finest(list(map(part, written))) for written in column.texts])


def countries(cells: Cells) -> Axis:
    """The countries. A name that the package does not know is kept as it is."""
    column = cells.column("country") or Column.constant((NO_COUNTRY,), len(cells))
    return Axis.of(column, [labels.country(text) or text for *_, text in column.texts])


def regions(cells: Cells, layout: Layout) -> Axis:
    """The regions: under those in any column before theirs, and those said to hold them."""
    if (column := cells.column("region")) is None:
        return absent(len(cells))
    spelled: dict[str, str] = {}

    def path(written: Sequence[str]) -> tuple[str, ...]:
        kept = (t for t in written if cells.low is None or labels.common(t) is not Label.TOTAL)
        names = (spelled.setdefault(labels.key(text), " ".join(text.split())) for text in kept)
        return tuple(name or NO_REGION for name in names)

    paths = {written: path(written) for written in sorted(column.texts)}
    ends = [one[-1] for one in set(paths.values()) if one]
    twice = {name for name in ends if ends.count(name) > 1} if len(column.texts[0]) > 1 else set()
    names = {
        one: ", ".join(one[::-1]) if one[-1] in twice else one[-1] for one in paths.values() if one
    }
    axis = Axis.of(
        column, [names.get(paths[written], Label.TOTAL) for written in column.texts], NO_REGION
    )
    nodes = {value: node for node, value in enumerate(axis.values)}
    parents = {
        nodes[name]: nodes[names[one[:-1]]] for one, name in names.items() if one[:-1] in names
    }
    for group, within in look_up(layout.holds, list(names.values())).items():
        parents |= {
            nodes[name]: nodes[group]
            for name in look_up(dict.fromkeys(within), list(names.values()))
        }
    axis = axis.under(parents)
    if axis.heights[TOTAL] >= len(axis.values) or axis.heights.max() > axis.heights[TOTAL]:
        raise InputError(f"In {cells.table.name}, a region is said to hold itself; correct holds.")
    return axis


def levels(column: Column) -> Axis:
    """The levels of a column that is summed over."""
    return Axis.of(
        column, [Label.TOTAL if text == "total" else labels.key(text) for text in column.texts]
    )


def sex_meanings(column: Column) -> list[Any]:
    """What each label of sex means."""
    words = {labels.key(text) for written in column.texts for text in written}
    return [finest([labels.sex(text, words) for text in written]) for written in column.texts]


def sexes(cells: Cells) -> Axis:
    """The sexes."""
    if (column := cells.column("sex")) is None:
        return absent(len(cells))
    meanings = sex_meanings(column)
    return Axis.of(
        column, meanings, *[Label.UNKNOWN] * any(isinstance(sex, str) for sex in meanings)
    )


def age_column(cells: Cells, layout: Layout) -> Column | None:
    """The labels of age. Meanings given for ``COLUMN in 1998-2007`` hold in those years only."""
    if "age" not in cells.labels:
        return None
    columns = dict(cells.labels["age"])
    for owner, meanings in layout.labels.items():
        dated = re.fullmatch(r"(.+) in ([0-9]{4})-([0-9]{4})", owner)
        if not dated or "year" not in cells.labels:
            continue
        within = range(int(dated[2]), int(dated[3]) + 1)
        for name in look_up({dated[1]: True}, columns):
            both = Column.zipped([columns[name], *cells.labels["year"].values()])
            meant, texts = look_up(meanings, columns[name].texts), []
            for text, *written in both.texts:
                now = isinstance(year := year_of(written, layout), tuple) and year[0] in within
                texts.append(meant.get(text, text) if now else text)
            columns[name] = Column(both.codes, texts).merged()
    return Column.zipped([*columns.values(), *cells.labels.get("age_unit", {}).values()])


def _unpacked(numbers: list[str], layout: Layout) -> list[Any]:
    """Ages whose first digit is their unit."""
    width = max([3, *(len(number) for number in numbers if number.isdigit())])
    unit = look_up(layout.meanings("age_unit"), [*"0123456789"])
    return [
        age_labels.with_unit(text.zfill(width)[1:], unit.get(text.zfill(width)[0], "?!"))
        if text.isdigit() and text.strip("0")
        else age_labels.band("" if text.isdigit() else text)
        for text in numbers
    ]


def _shared_band(written: Sequence[str]) -> Any:
    """The ages that the labels in several columns have in common."""
    meanings = [age_labels.band(text) for text in written]
    bands = [band for band in meanings if isinstance(band, Band)]
    if len(bands) == len(meanings) and reduce(and_, map(age_labels.span, bands)):
        return Band(max(band.start for band in bands), min(band.end for band in bands))
    return finest(meanings)


def age_meanings(column: Column, cells: Cells, layout: Layout) -> list[Any]:
    """What each label of age means."""
    if "age_unit" in cells.labels:
        return [age_labels.with_unit(written[0], written[-1]) for written in column.texts]
    if layout.get("packed") == "yes":
        return _unpacked([labels.key(written[0]) for written in column.texts], layout)
    meanings = [_shared_band(written) for written in column.texts]
    if layout.get("starts") == "yes":
        ends = dict(
            pairwise([*sorted({band.start for band in meanings if isinstance(band, Band)}), OPEN])
        )
        return [Band(b.start, ends[b.start]) if isinstance(b, Band) else b for b in meanings]
    return meanings


def age_spans(axis: Axis) -> dict[int, Codes]:
    """The ages at each node."""
    return {
        n: age_labels.span(band) for n, band in enumerate(axis.values) if isinstance(band, Band)
    }


def ages(cells: Cells, layout: Layout, *more: Band | Label) -> tuple[Axis, list[tuple[int, int]]]:
    """The age bands, under any wider band that holds them; and the pairs that overlap."""
    if (column := age_column(cells, layout)) is None:
        return absent(len(cells)), []
    axis = Axis.of(column, age_meanings(column, cells, layout), *more)
    spans = age_spans(axis)
    if cells.low is None:
        return axis, []
    groups = [node for node, codes in spans.items() if codes.size >= 8760]
    parents, overlaps = axis.relations(spans, groups, side_by_side(cells, layout))
    return axis.under(parents), overlaps

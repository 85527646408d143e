"""The causes of a table, as a tree: each code under the ranges that hold it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_
from typing import Any

from mortaudit.codes import lists
from mortaudit.codes.ranges import EVERYTHING, Codes, as_text, covered_by
from mortaudit.core.errors import InputError
from mortaudit.sources.own import axes, cause_labels, labels
from mortaudit.sources.own.axes import Axis
from mortaudit.sources.own.cause_labels import ALL_CAUSES, ANY_CODE, NO_CODE, Cause, union
from mortaudit.sources.own.cells import Cells
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.layout import Layout
from mortaudit.sources.own.table import Column

REST = "rest"
"""The label of a residual row, which holds the codes that no other row does."""


def revisions(layout: Layout, year: object = None) -> list[int]:
    """The revisions that the layout allows: in a window of years, or in any."""
    allowed = []
    for item in layout.listed("icd") or ["10"]:
        years, _, revision = item.rpartition(":")
        if not (years and isinstance(year, tuple)) or years[:4] <= str(year[1]) <= years[5:]:
            allowed.append(int(revision))
    return list(dict.fromkeys(allowed))


def covers(layout: Layout, revision: int) -> Codes:
    """The codes of the deaths that the table holds."""
    codes = [cause_labels.stated(text, revision) for text in layout.listed("covers") or ["all"]]
    return union(codes)


def possible(layout: Layout, revision: int) -> Codes:
    """The codes that a death in the table can have."""
    return covers(layout, revision) & covered_by(ANY_CODE[revision], revision)


def readings(text: str, layout: Layout) -> Mapping[int, str]:
    """What a label can mean, in each revision."""
    if (name := layout.get("list")) == "own":
        return {} if labels.digits(text) else cause_labels.readings(text)
    if name:
        listed, row = lists.LISTS[name], text.upper().removesuffix(".0")
        codes = lists.categories(name).get(row)
        if codes or row == listed.total:
            return {listed.revision: as_text(codes, listed.revision) if codes else ALL_CAUSES}
    if layout.get("digits") and (number := re.fullmatch(r"([0-9]{1,3})(\.0)?", text)):
        text = number[1].zfill(int(layout.get("digits")))
    return cause_labels.readings(text)


def is_total(text: str) -> bool:
    """Whether a label stands for the sum of the rows. A disease's name may start with Total."""
    words = labels.plain(text)
    return labels.says_total(text) or (labels.says("all", words) and " " not in words)


def column_of(cells: Cells) -> Column:
    """The labels of cause. An external cause in a second column takes the place of its injury."""
    column = cells.column("cause")
    assert column
    if (external := cells.column("external")) is None:
        return column
    both = Column.zipped([column, external])
    texts = [other if cause_labels.readings(other[0]) else own for own, other in both.texts]
    return Column(both.codes, texts).merged()


def meaning(written: Sequence[str], revision: int, layout: Layout) -> Any:
    """What an entry's labels mean together: for a residual row, the codes that it is within."""
    named = [text for text in written if not is_total(text)]
    read = [readings(text, layout).get(revision) for text in named]
    if not (known := [code for code in read if code != ALL_CAUSES]):
        return Label.TOTAL
    within = reduce(and_, (covered_by(code, revision) for code in known if code), EVERYTHING)
    if None in known:
        texts = [text for text, code in zip(named, read, strict=True) if code is None]
        unnamed = layout.get("unnamed") == REST and all(texts)
        return (
            within
            if unnamed or all(labels.says("residual", labels.plain(t)) for t in texts)
            else None
        )
    if len(known) == 1 and not cause_labels.is_range(code := str(known[0])):
        return Cause(revision, code)
    return Cause.of(within & covers(layout, revision) or within, revision)


def meanings(cells: Cells, layout: Layout) -> tuple[Column, list[Any], list[int]]:
    """The labels, what each means, and its revision. A label may occur once for each revision."""
    column, allowed = column_of(cells), revisions(layout)
    if len(allowed) == 1:
        chosen = allowed * len(column.texts)
    else:
        both = Column.zipped([column, axes.units(cells)])
        column = Column(both.codes, [written for written, _ in both.texts])
        pairs = Column(
            both.codes,
            list(zip(column.texts, _revision_of(both.texts, cells, layout), strict=True)),
        ).merged()
        column, chosen = (
            Column(pairs.codes, [text for text, _ in pairs.texts]),
            [r for _, r in pairs.texts],
        )
    meant = [meaning(written, r, layout) for written, r in zip(column.texts, chosen, strict=True)]
    if any(isinstance(one, Codes) for one in meant):
        named = [
            (one, written)
            for one, written in zip(meant, column.texts, strict=True)
            if isinstance(one, Cause)
        ]
        listed = {
            r: union(c.codes for c, w in named if c.revision == r and not any(map(is_total, w)))
            for r in allowed
        }
        meant = [
            Cause.of((one & possible(layout, r)) - listed[r], r) if isinstance(one, Codes) else one
            for one, r in zip(meant, chosen, strict=True)
        ]
    return column, meant, chosen


def _revision_of(pairs: Sequence[tuple], cells: Cells, layout: Layout) -> list[int]:
    """For each label and unit. A code that fits several follows its unit's other codes."""
    allowed = {
        unit: revisions(layout, axes.year_of(unit[1], layout))
        for unit in {unit for _, unit in pairs}
    }
    fits = [
        [r for r in allowed[unit] if any(r in readings(text, layout) for text in written)]
        for written, unit in pairs
    ]
    in_use = defaultdict[tuple, set[int]](set)
    for (_, unit), fitting in zip(pairs, fits, strict=True):
        in_use[unit].update(fitting if len(fitting) == 1 else ())
    chosen = []
    for (written, unit), fitting in zip(pairs, fits, strict=True):
        left = (
            [r for r in fitting or allowed[unit] if r in in_use[unit]] or fitting or allowed[unit]
        )
        code = (
            len(left) > 1 and fitting and readings(written[-1], layout).get(left[0]) != ALL_CAUSES
        )
        if not left or (code and cause_labels.is_coded(written[-1])):
            raise InputError(
                f"In {cells.table.name}, the revision of {written[-1][:40]!r} in "
                f"{unit[1][-1][:40]} cannot be "
                "told; give each year's, as in --columns 'icd=1979-1998:9|1999-2030:10'."
            )
        chosen.append(max(left))
    return chosen


def spans_of(axis: Axis) -> dict[int, Codes]:
    """The codes at each node, with each revision's kept apart."""
    return {
        node: Codes(
            tuple(
                (a + (cause.revision << 40), b + (cause.revision << 40))
                for a, b in cause.codes.spans
            )
        )
        for node, cause in enumerate(axis.values)
        if node and cause.text != NO_CODE
    }


def categories(axis: Axis) -> dict[int, int]:
    """For each code whose category also has rows, that category's node."""
    nodes = {c: n for n, c in enumerate(axis.values) if n and not cause_labels.is_range(c.text)}
    parents = {}
    for cause, node in nodes.items():
        length = 4 if cause.revision == 11 or (cause.revision < 10 and cause.text[0] == "E") else 3
        if (parent := nodes.get(Cause(cause.revision, cause.text[:length]), node)) != node:
            parents[node] = parent
    return parents


def axis_of(cells: Cells, layout: Layout) -> tuple[Axis, list[tuple[int, int]]]:
    """The tree of causes, and the pairs that overlap."""
    column, meant, chosen = meanings(cells, layout)
    records, alone = cells.low is None, all(one is Label.TOTAL for one in meant)
    values = [
        Cause(r, ANY_CODE[r])
        if one is Label.TOTAL and records and alone
        else Cause(r, NO_CODE)
        if one is None or (one is Label.TOTAL and records)
        else one
        for one, r in zip(meant, chosen, strict=True)
    ]
    axis = Axis.of(column, values)
    if records:
        return axis, []
    groups = [
        node for node, cause in enumerate(axis.values) if node and cause_labels.is_range(cause.text)
    ]
    # A category holds any range within it, such as P07.0,P07.2.
    nodes = {cause: node for node, cause in enumerate(axis.values)}
    within = (Cause(axis.values[n].revision, axis.values[n].text[:3]) for n in groups)
    groups += {
        nodes[c]
        for c, n in zip(within, list(groups), strict=True)
        if c in nodes and axis.values[n].codes <= c.codes
    }
    if layout.get("categories") == "totals":
        groups += sorted(set(categories(axis).values()))
    parents, overlaps = (
        axis.relations(spans_of(axis), groups, axes.side_by_side(cells, layout))
        if groups
        else ({}, [])
    )
    return axis.under(parents), overlaps

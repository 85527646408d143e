"""The causes of a file: their ICD revision, and which rows are subtotals of others."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from mortaudit.codes.ranges import Codes, covered_by
from mortaudit.core.errors import InputError
from mortaudit.sources.own import axes, cause_labels, labels
from mortaudit.sources.own.axes import Axis
from mortaudit.sources.own.cause_labels import ALL_CAUSES, ANY_CODE, NO_CODE
from mortaudit.sources.own.cells import Cells
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.texts import spread

_REVISIONS = (10, 9, 11)
"""In the order in which a tie is settled."""
_NEARLY_ALL = 0.9


class Cause(NamedTuple):
    """A row's cause, as the deaths table writes it."""

    revision: int
    text: str

    @property
    def codes(self) -> Codes:
        """The codes that it stands for."""
        return covered_by(self.text, self.revision)


def revisions(name: str, cells: Cells, units: np.ndarray) -> np.ndarray:
    """The ICD revision of each unit (a country and year): that of most of its codes."""
    if stated := cells.stated.get("icd"):
        if (number := stated.lower().removeprefix("icd").strip("- ")) not in ("9", "10", "11"):
            raise InputError(f"{name} cannot be read as ICD {stated[:20]}; give icd=9, 10 or 11.")
        return np.full(units.max() + 1, int(number))
    column = cells.labels["cause"]

    def vote(text: str) -> int:
        found = list(cause_labels.readings(text))
        return _REVISIONS.index(found[0]) if len(found) == 1 else len(_REVISIONS)

    if len(named := set(map(vote, column.texts)) - {len(_REVISIONS)}) == 1:
        return np.full(units.max() + 1, _REVISIONS[named.pop()])
    ballots = np.bincount(units * 4 + column.map(vote, np.int8), minlength=4 * (units.max() + 1))
    votes = ballots.reshape(-1, 4)[:, :3]
    votes = np.where(votes.any(axis=1, keepdims=True), votes, votes.sum(axis=0))
    return np.array(_REVISIONS)[votes.argmax(axis=1)]


def causes(
    name: str, cells: Cells, revision: np.ndarray, records: bool, remarks: list[str]
) -> Axis:
    """The causes, given each entry's revision, with every code directly under the total."""
    column = cells.labels["cause"]
    width = len(column.texts)
    pairs = np.multiply(revision - 9, width, dtype=np.intp)
    pairs += column.codes
    rows = np.bincount(pairs, minlength=3 * width)
    used = [
        (9 + pair // width, column.texts[pair % width]) for pair in np.flatnonzero(rows).tolist()
    ]
    read = [cause_labels.readings(text) for _, text in used]
    # A few codes of another revision are slips. Many mean a change of revision within the year.
    foreign = [bool(found) and rev not in found for (rev, _), found in zip(used, read, strict=True)]
    mixed = sum(foreign) > 2 and rows[rows > 0][foreign].sum() > axes.MOST_UNREADABLE * len(pairs)
    if mixed:
        remarks.append(
            "Some years mix ICD revisions, so their causes are given as bounds; put each "
            "revision's rows in a file of their own."
        )
    prefixed = any(found.get(9, "").startswith("E") and len(found) == 1 for found in read)

    def meaning(rev: int, text: str) -> Cause | Label:
        found = cause_labels.readings(text)
        if found.get(rev) == ALL_CAUSES or (not found and labels.common(text) is Label.TOTAL):
            return Cause(rev, NO_CODE) if records else Label.TOTAL
        code = found.get(rev, ANY_CODE[rev] if found and mixed else NO_CODE)
        return Cause(
            rev, cause_labels.with_external_prefix(code) if rev == 9 and not prefixed else code
        )

    meanings = [meaning(rev, text) for rev, text in used]
    axis = Axis.of((np.cumsum(rows > 0) - 1).astype(np.int32)[pairs], meanings)
    _refuse_titles(name, cells, axis, records)
    return axis


def uncoded(axis: Axis) -> np.ndarray:
    """Whether each entry lacks a code that can be read."""
    lacking = [isinstance(cause, Cause) and cause.text == NO_CODE for cause in axis.values]
    return spread(np.array(lacking), axis.ids)


def _refuse_titles(name: str, cells: Cells, axis: Axis, records: bool) -> None:
    """A cause given only in words may be a subtotal, or a suicide: neither can be counted."""
    column, lacking = cells.labels["cause"], uncoded(axis)
    if not lacking.any():
        return
    written = lacking & column.map(lambda text: labels.common(text) is None)
    worded = lacking & column.map(
        lambda text: labels.common(text) is None and bool(re.search(r"[^\W\d]{5}", text))
    )
    everything = cells.low[axis.ids != axes.TOTAL].sum()
    if not records and cells.low[worded].sum() > max(axes.MOST_UNREADABLE * everything, 9):
        written = worded
    elif written.mean() <= 0.5:
        return
    first = int(np.argmax(written))
    raise InputError(
        f"{name}, line {cells.lines[first]}: the cause {column.texts[column.codes[first]][:40]!r} "
        "is no ICD-9, ICD-10 or ICD-11 code; give each row its codes, as in X70 or X60-X84."
    )


def with_subtotals(
    name: str,
    axis: Axis,
    others: Mapping[str, Axis],
    cells: Cells,
    remarks: list[str],
    categories: bool,
) -> Axis:
    """Put codes under the ranges that hold them, and under their category if that is their sum."""
    coded = {
        n: c for n, c in enumerate(axis.values) if n and c.text not in (NO_CODE, *ANY_CODE.values())
    }
    groups = [node for node, cause in coded.items() if cause_labels.is_range(cause.text)]
    if categories and (parents := _categories(axis, coded)):
        summed = _are_sums(axis, parents, others, cells)
        if summed is not None:
            how = "their subtotals" if summed else "deaths with no further digit, and added to them"
            remarks.append(f"Rows for a category beside its subdivisions are read as {how}.")
        groups += sorted(set(parents.values())) if summed else []
    if not groups:
        return axis
    spans = {
        node: Codes(
            tuple((a + (c.revision << 40), b + (c.revision << 40)) for a, b in c.codes.spans)
        )
        for node, c in coded.items()
        if c.codes
    }
    return axis.nested(name, spans, groups, lambda cause: cause.text)


def _categories(axis: Axis, coded: Mapping[int, Cause]) -> dict[int, int]:
    """For each code whose category also has rows, that category's node."""
    nodes = {cause: node for node, cause in coded.items() if not cause_labels.is_range(cause.text)}
    found = {}
    for cause, node in nodes.items():
        length = 4 if cause.revision == 11 or (cause.revision == 9 and cause.text[0] == "E") else 3
        if (parent := nodes.get(Cause(cause.revision, cause.text[:length]), node)) != node:
            found[node] = parent
    return found


def _are_sums(
    axis: Axis, parents: Mapping[int, int], others: Mapping[str, Axis], cells: Cells
) -> bool | None:
    """Whether X70 is the sum of X70.0 to X70.9 here; None if they never stand side by side."""
    rows = pl.DataFrame(
        {"cause": axis.ids, "low": cells.low, **{k: a.ids for k, a in others.items()}}
    )
    keys = [*others, "cause"]
    category = pl.col("cause").replace_strict(parents, default=None, return_dtype=pl.Int32)
    parts = rows.with_columns(category).drop_nulls().group_by(keys).agg(parts=pl.sum("low"))
    pairs = parts.join(rows.group_by(keys).agg(pl.sum("low")), keys, "left")
    both = pairs.drop_nulls()
    if both.is_empty():
        return None
    enough = (both["low"] >= both["parts"]).sum() >= _NEARLY_ALL * pairs.height
    equal = (both["low"] == both["parts"]).sum() >= both.height / 2
    if axes.TOTAL in axis.ids and equal:  # The file's own total settles a match by chance.
        plain = np.logical_and.reduce([a.heights[a.ids] == 0 for a in others.values()])
        ranged = np.array(
            [bool(n) and cause_labels.is_range(c.text) for n, c in enumerate(axis.values)]
        )
        total = cells.low[plain & (axis.ids == axes.TOTAL)].sum()
        if total == cells.low[plain & (axis.ids != axes.TOTAL) & ~ranged[axis.ids]].sum():
            return False
    return bool(enough and (equal or both.height >= 20))

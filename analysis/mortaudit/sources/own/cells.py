"""A table as one entry for each count, with its labels still in text."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from math import inf, nan
from operator import and_, or_

import numpy as np

from mortaudit.core.errors import InputError
from mortaudit.sources.own import age_labels, cause_labels, labels
from mortaudit.sources.own.layout import AXES, Layout, look_up
from mortaudit.sources.own.table import (
    BEYOND,
    FILE,
    HEADING,
    MAX_LABELS,
    MISSING,
    SHEET,
    Column,
    Table,
)

EMPTY = "an empty row"
NOTE = "a note, a heading or a repeated header"
UNWANTED = "left out by the layout"
READERS: dict[str, Callable[[str], object]] = {
    "cause": lambda text: cause_labels.readings(text) or None,
    "year": labels.years,
    "sex": labels.sex,
    "age": age_labels.band,
    "country": labels.country,
}
_LARGEST = {"deaths": 200_000_000, "population": 1e12}
_LONGEST_LABEL = 25
_BESIDE_TOTAL = re.compile(r"(?i)^(sub-?)?total,? | (sub-?)?total$")
_LABELLING = (*AXES, "external", "age_unit", "sum", "kind")


@dataclass(frozen=True)
class Cells:
    """Entries, each a count with its labels.

    Attributes:
        rows: The row of the table that each is in; None if they are its rows, all of them.
        labels: For each role, the columns that give it, by name.
        low: The least that each count can be ...
        high: ... and the most. Both are None where each entry is one death.
        left_out: The rows that gave no entry, by reason.
    """

    table: Table
    rows: np.ndarray | None
    labels: Mapping[str, Mapping[str, Column]]
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    left_out: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.table if self.rows is None else self.rows)

    def positions(self, chosen: np.ndarray) -> np.ndarray:
        """The table's rows for the entries with these numbers."""
        return chosen if self.rows is None else self.rows[chosen]

    def column(self, role: str) -> Column | None:
        """A role's labels. Each text is a tuple, with an item for each of its columns."""
        return Column.zipped(list(self.labels[role].values())) if role in self.labels else None

    def deaths_by(self, column: Column) -> np.ndarray:
        """The deaths under each of a column's texts."""
        return np.bincount(column.codes, self.low, len(column.texts))

    def place(self, column: Column, text: object) -> str:
        """Where a text first stands."""
        first = np.flatnonzero(column.codes == column.texts.index(text))[:1]
        return self.table.place(int(self.positions(first)[0]))

    def take(self, chosen: np.ndarray) -> Cells:
        """The entries with these numbers."""
        taken = {
            role: {n: c.take(chosen) for n, c in of.items()} for role, of in self.labels.items()
        }
        low, high = (None if bound is None else bound[chosen] for bound in (self.low, self.high))
        return replace(self, rows=self.positions(chosen), labels=taken, low=low, high=high)

    def without(self, reasons: Mapping[str, np.ndarray]) -> Cells:
        """The entries that remain. Each other row is listed under its first reason."""
        if not (reasons := {why: mask for why, mask in reasons.items() if any_true(mask)}):
            return self
        kept = self.take(np.flatnonzero(~reduce(or_, reasons.values())))
        listed, left_out = np.zeros(len(self.table), bool), dict(self.left_out)
        listed[kept.rows] = True
        for why, mask in reasons.items():
            rows = np.unique(self.positions(np.flatnonzero(mask)))
            if len(rows := rows[~listed[rows]]):
                left_out[why], listed[rows] = np.union1d(left_out.get(why, rows), rows), True
        return replace(kept, left_out=left_out)


def any_true(mask: np.ndarray) -> bool:
    """``mask.any()``, at once for a mask that is one value spread out."""
    return bool(mask[:1].any() if mask.strides == (0,) else mask.any())


def _either(masks: Iterable[np.ndarray], length: int) -> np.ndarray:
    masks = [mask for mask in masks if any_true(mask)]
    whole = [mask for mask in masks if mask.strides == (0,)]
    return reduce(or_, whole[:1] or masks) if masks else np.broadcast_to(False, length)


def _not(mask: np.ndarray) -> np.ndarray:
    return np.broadcast_to(~mask[0], len(mask)) if mask.strides == (0,) else ~mask


def relabelled(column: Column, layout: Layout, name: str, role: str) -> Column:
    """A column with each label replaced by what the layout says that it means."""
    meant = look_up(layout.meanings(name, role), column.texts)
    texts = [meant.get(text, text.replace(MISSING, "")) for text in column.texts]
    if role == "year" and name in (FILE, SHEET, HEADING):
        inside = map(labels.years_within, texts)
        texts = [
            text if len(years) != 1 else min(years)
            for text, years in zip(texts, inside, strict=True)
        ]
    if role == "sex" and name in (FILE, SHEET):
        texts = [labels.sex_within(text) or text for text in texts]
    return Column(column.codes, texts).merged()


def data_rows(table: Table, layout: Layout, value: str) -> Cells:
    """The rows that hold data, with their labels but not yet their counts."""
    counts = layout.counts(value) or layout.counts("deaths")
    roles = {name: role for name, role in layout.columns.items() if role in _LABELLING}
    filters = [
        name
        for name in layout.columns
        if name in layout.where or "ignore" in layout.meanings(name).values()
    ]
    table.load([*(table.headers if counts else ()), *roles, *filters] or [*table.headers][:1])
    if counts:
        table.headings  # noqa: B018 - Which fills the columns that they stand for.
    length, written = len(table), {name: table[name] for name in [*roles, *filters]}
    starts = np.zeros(length, bool)  # A new label in one column ends those to its right.
    for name in look_up(dict.fromkeys(layout.listed("fill")), table.headers):
        if name in written:
            starts = starts | written[name].map(bool)
            written[name] = written[name].carried_down(starts, "")
    given = {
        name: relabelled(written[name], layout, name, str(layout.columns[name])) for name in written
    }
    for name, column in given.items():
        if len(column.texts) > MAX_LABELS:
            raise InputError(
                f"{table.name} has too many different values in {name[:40]}; check --columns."
            )
    unwanted = [column.map("ignore".__eq__) for column in given.values()]
    for name, kept in layout.where.items():
        wanted = dict.fromkeys(kept)
        unwanted.append(
            _not(
                _either(
                    (
                        c.map(look_up(wanted, c.texts).__contains__)
                        for c in (written[name], given[name])
                    ),
                    length,
                )
            )
        )
    for name in layout.named("kind"):
        people = given[name].map(lambda text: text.lower().startswith("pop"))
        unwanted.append(_not(people) if value == "population" else people)
    if counts:
        marked = _either(
            (table[name].map(_is_marked) for name in counts),
            length,
        )
        given = _with_blank_totals(table, given, marked)
        empty, note = _among_counts(table, layout, given, marked)
    else:
        empty, note = _among_records(table, layout, given)
    by_role: dict[str, dict[str, Column]] = {}
    for name, role in roles.items():
        by_role.setdefault(str(role), {})[name] = given[name]
    by_role = {
        role: {role: Column.constant(text, length)} for role, text in layout.values.items()
    } | by_role
    rows = Cells(table, None, by_role).without(
        {EMPTY: empty, NOTE: note, UNWANTED: _either(unwanted, length)}
    )
    beyond = table[BEYOND].map(lambda text: text not in ("", MISSING))
    if any_true(beyond) and len(long := np.flatnonzero(beyond & ~note)):
        raise InputError(
            f"{table.name}, {table.place(long[0])}, has more cells than the header; put quotes "
            "around any value that holds the separator."
        )
    if not len(rows):
        raise InputError(f"{table.name} has no row left to read; check --columns and --where.")
    return rows


def _is_marked(text: str) -> bool:
    return bool(labels.digits(text) or (labels.bounds(text) and not labels.is_blank(text)))


def _with_blank_totals(
    table: Table, given: dict[str, Column], marked: np.ndarray
) -> dict[str, Column]:
    """A blank label stands for all, in a column that has blanks only in rows that say Total.

    Beside such a blank, ``North Total`` is North, as a spreadsheet writes its subtotals.
    """
    length, own = len(table), [name for name in given if name in table.headers]
    total = _either((table[name].map(_is_total) for name in table.headers), length)
    summed = np.zeros(length, bool)
    for name in own if any_true(total) else ():
        blank = given[name].map(labels.is_blank)
        if (blank & total).any() and not (blank & ~total & marked).any():
            given[name] = given[name].replaced(blank & total, Column.constant("total", length))
            summed |= blank & total
    for name in own if summed.any() else ():
        column = given[name]
        stems = [_BESIDE_TOTAL.sub("", text) for text in column.texts]
        known = [s if s in column.texts else t for s, t in zip(stems, column.texts, strict=True)]
        given[name] = column.replaced(summed, Column(column.codes, known))
    return given


def _is_total(text: str) -> bool:
    return labels.says_total(text) or text == "All" or bool(_BESIDE_TOTAL.search(text))


def _telling(
    layout: Layout, given: Mapping[str, Column], table: Table, vague: bool
) -> list[np.ndarray]:
    """For each column of labels that have a fixed form, the rows in which it can be read."""

    def readable(role: str, text: str) -> bool:
        meaning = READERS[role](text) or labels.common(text)
        return meaning is not None and (
            (vague and bool(text)) or not isinstance(meaning, labels.Label)
        )

    return [
        column.map(lambda text, role=role: readable(role, text))  # type: ignore[misc]
        for name, column in given.items()
        if name in table.headers
        and isinstance(role := layout.columns[name], str)
        and role in READERS
    ]


def _among_records(
    table: Table, layout: Layout, given: Mapping[str, Column]
) -> tuple[np.ndarray, np.ndarray]:
    """The empty rows, and the notes: those that say Total, or have no label that reads."""
    own = [column for name, column in given.items() if name in table.headers] or [
        table[next(iter(table.headers))]
    ]
    length = len(table)
    empty = _not(_either((column.map(bool) for column in own), length))
    total = _either((column.map(labels.says_total) for column in own), length)
    telling = _telling(layout, given, table, vague=False)
    if len(telling) < 2:  # A lone label that cannot be read may still be a death's.
        long = _either(
            (column.map(lambda text: len(text) > _LONGEST_LABEL) for column in own), length
        )
        telling = [*telling, _not(long)]
    note = _either([total, _not(_either(telling, length))], length)
    if any_true(doubtful := _either([empty, note], length)) and len(table.headers) > len(own):
        # A row that is filled in elsewhere is a death, however little is known of it.
        death = (
            doubtful
            & ~total
            & (table.filled[0] > 2)
            & _either((table[name].map(labels.digits) for name in table.headers), length)
        )
        empty, note = empty & ~death, note & ~death
    return empty, note


def _among_counts(
    table: Table, layout: Layout, given: Mapping[str, Column], marked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The empty rows, and the notes: those with no count, unless their labels all read."""
    length, (different, first) = len(table), table.filled
    sound = reduce(and_, _telling(layout, given, table, vague=True), np.ones(length, bool))
    below = np.arange(length) > np.flatnonzero(marked).max(initial=-1)
    footer = (
        below & (different < 3) & first.map(lambda text: len(text) > _LONGEST_LABEL or ":" in text)
    )
    used = any(
        name.startswith("(") and len(column.texts) > 1 and name not in (FILE, SHEET)
        for name, column in given.items()
    )
    repeated = reduce(
        and_, (table[name].map((cells[-1]).__eq__) for name, cells in table.headers.items())
    )
    note = repeated | (table.headings & used) | (~marked & (~sound | footer))
    return different == 0, note


def with_counts(rows: Cells, layout: Layout, value: str, lenient: bool = False) -> Cells:
    """An entry for each row and column of counts. With ``lenient``, text for a count is unknown."""
    table, counts = rows.table, layout.counts(value)
    if not counts and layout.named("kind"):
        counts = layout.counts("deaths")
    if not counts:
        return rows
    everything = np.arange(len(rows))
    columns = [
        relabelled_counts(table[name].take(rows.positions(everything)), layout, name)
        for name in counts
    ]
    which, written = np.repeat(np.arange(len(counts)), len(rows)), Column.stacked(columns)
    blank = np.array([column.map(labels.is_blank) for column in columns])
    read = np.array([_count(text, layout) for text in written.texts], float)[written.codes]
    if (
        layout.get("blank") and len(counts) > 1
    ):  # A row with no count at all is never taken for zeros.
        read[np.tile(blank.all(axis=0), len(counts))] = 0, inf
    cells = rows.take(np.tile(everything, len(counts)))
    if len(wrong := np.flatnonzero(~(read[:, 0] <= _LARGEST[value]))) and not lenient:
        name, text = list(counts)[which[wrong[0]]], written.texts[written.codes[wrong[0]]]
        raise InputError(
            f"{table.name}, {table.place(cells.positions(wrong)[0])}: {name[:40]} is "
            f"{text[:40]!r}; write "
            "a count of 0 or more, or Suppressed, or say what it means, as in --columns "
            f"'deaths:{text[:40]}=unknown'."
        )
    read[wrong] = 0, inf
    spread = {role for said in counts.values() for role in said} - {"of"}
    headed = {
        role: {
            role: relabelled(
                Column(
                    which,
                    [said.get(role, "total").replace("*", name) for name, said in counts.items()],
                ),
                layout,
                role,
                role,
            )
        }
        for role in spread
    }
    both = {
        role: {**cells.labels.get(role, {}), **headed.get(role, {})}
        for role in {*cells.labels, *headed}
    }
    read *= 1000 if value == "population" and layout.get("thousands") == "yes" else 1
    # Quantised, so that fractional counts add up exactly in any order.
    low, high = np.round(read.T * 2**24) / 2**24
    unwanted = _either((headed[role][role].map("ignore".__eq__) for role in spread), len(cells))
    return replace(cells, labels=both, low=low, high=high).without(
        {UNWANTED: unwanted | written.map(MISSING.__eq__)}
    )


def relabelled_counts(column: Column, layout: Layout, name: str) -> Column:
    """A column of counts, with any marks that the layout explains."""
    meant = look_up(layout.meanings("deaths", name), column.texts)
    return Column(column.codes, [meant.get(text, text) for text in column.texts]).merged()


def _count(text: str, layout: Layout) -> tuple[float, float]:
    if labels.is_blank(text) or text == MISSING:
        text = layout.get("blank") or "unknown"
    if (number := labels.number(text, layout.get("decimal") or ".")) is not None:
        return number, number
    return labels.bounds(text, labels.bounds(layout.get("suppressed")) or (0, inf)) or (nan, nan)

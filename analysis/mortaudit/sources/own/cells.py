"""A sheet as one entry for each count, still in text, with the rows that hold none set aside."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from mortaudit.core.errors import InputError
from mortaudit.sources.own import age_labels, cause_labels, columns, labels, wonder
from mortaudit.sources.own.columns import AXES, Plan
from mortaudit.sources.own.labels import NO_LIMIT, Label
from mortaudit.sources.own.texts import Column, read_columns

EMPTY = "an empty row"
NOTE = "a note, a footer or a repeated header"
POPULATION = "a population, not deaths"
LARGEST_COUNT = {"deaths": 200_000_000, "population": 1e12}
MOST_LABELS = 200_000
_WONDER_HIDES = 9
_LONGEST_LABEL = 20


@dataclass(frozen=True)
class Cells:
    """Entries, each a count with its labels.

    Attributes:
        lines: The line that each is on.
        labels: The text for each axis that the file or the user gives.
        low: The least that the count can be ...
        high: ... and the most.
        summed: How many unused columns say that the entry is a total.
        wording: A hash of what they say.
        detail: A hash of the unused columns, which tells apart entries with the same labels.
        identifiers: A hash of each record's identifier, if records have one.
        stated: The plan's settings, with those of a footer.
        left_out: The lines that gave no entry, by reason.
    """

    lines: np.ndarray
    labels: Mapping[str, Column]
    low: np.ndarray
    high: np.ndarray
    summed: np.ndarray
    wording: np.ndarray
    detail: np.ndarray
    identifiers: np.ndarray | None = None
    stated: Mapping[str, str] = field(default_factory=dict)
    left_out: Mapping[str, np.ndarray] = field(default_factory=dict)

    def without(self, dropped: np.ndarray, reason: str) -> Cells:
        """The entries that remain, with the others' lines listed under ``reason``."""
        if not dropped.any():
            return self
        kept = np.flatnonzero(~dropped)
        arrays = ("lines", "low", "high", "summed", "wording", "detail", "identifiers")
        gone = np.unique(self.lines[dropped])
        gone = gone[~np.isin(gone, self.lines[kept], kind="table")]  # A row may hold several.
        return replace(
            self,
            labels={role: column.take(kept) for role, column in self.labels.items()},
            left_out={**self.left_out, **({reason: gone} if len(gone) else {})},
            **{name: rows[kept] for name in arrays if (rows := getattr(self, name)) is not None},
        )


def read(name: str, plan: Plan) -> tuple[Cells, Cells | None]:
    """The entries of the plan's value, and those of a population that the same sheet holds."""
    identifier = plan.roles.get("id") if plan.records else None
    wanted = sorted(set(plan.roles.values()) - {identifier}) if plan.records else None
    found, identifiers = read_columns(
        name,
        plan.sheet,
        plan.header,
        range(len(plan.names)) if wanted is None else wanted or [len(plan.names) - 1],
        identifier,
    )
    given = {role: found[i] for role, i in plan.roles.items() if role in AXES}
    for role, column in given.items():
        if len(column.texts) > MOST_LABELS:
            raise InputError(f"{name} has too many different values for {role}; check --columns.")
    length = len(next(iter(found.values())).codes)
    lines = np.arange(length, dtype=np.int32) + plan.header + 2
    values = plan.spread or ({} if plan.records else {plan.roles[plan.value]: {}})
    empty, note = _rows_without_data(plan, found, given, [found[i] for i in values])
    stated = dict(plan.stated)
    if plan.layout == columns.WONDER:
        stated = _with_footer(name, plan, found, note, stated)
    unused = {i: found[i] for i in plan.unused if i in found and not plan.records}
    totals = [column.map(_is_total) for column in unused.values()]
    summed = sum(totals, np.zeros(length, np.int16))
    wording = hashed(
        [(c.codes + 1) * says for c, says in zip(unused.values(), totals, strict=True)], length
    )
    if not plan.records:
        # In a row that says Total, a blank label stands for all.
        texts = [*given.values(), *unused.values()]
        total = any_of([column.map(labels.says_total) for column in texts], length)
        blanks = {role: total & ~column.map(bool) for role, column in given.items()}
        given = {role: column.replaced(blanks[role], "total") for role, column in given.items()}
    detail = hashed([column.codes for column in unused.values()], length)
    ones = np.ones(length)
    rows = Cells(lines, given, ones, ones, summed, wording, detail, identifiers, stated)
    people = np.zeros(length, bool)
    if "kind" in plan.roles:
        people = found[plan.roles["kind"]].map(lambda text: "pop" in text.lower())

    def entries(counts: Mapping[int, Mapping[str, str]], value: str, other: np.ndarray) -> Cells:
        kept = rows.without(empty, EMPTY)
        kept = kept.without(note[~empty], NOTE).without(other[~empty & ~note], POPULATION)
        if counts:
            positions = kept.lines - lines[0]
            taken = {i: found[i].take(positions) for i in counts}
            kept = _with_counts(name, plan, kept, taken, counts, value)
        constants = {role: stated[role] for role in AXES if role in stated}
        more = {role: Column.constant(text, len(kept.lines)) for role, text in constants.items()}
        return replace(kept, labels=more | dict(kept.labels))

    if plan.value != "deaths":
        return entries(values, plan.value, ~people if people.any() else people), None
    population = None
    if people.any():
        population = entries(values, "population", ~people)
    elif "population" in plan.roles and not plan.records:
        population = entries({plan.roles["population"]: {}}, "population", people)
    return entries(values, "deaths", people), population


def _is_total(text: str) -> bool:
    return text[:1].isalpha() and labels.common(text) is Label.TOTAL


def hashed(numbers: Iterable[np.ndarray], length: int) -> np.ndarray:
    """One hash for each of ``length`` rows, from several columns of whole numbers."""
    found = np.zeros(length, np.uint64)
    for part in numbers:
        found *= np.uint64(1_000_003)
        np.add(found, part, out=found, dtype=np.uint64, casting="unsafe")
    return found


def any_of(masks: Iterable[np.ndarray], length: int) -> np.ndarray:
    """Whether any of the masks holds, for each of ``length`` rows."""
    return reduce(operator.ior, masks, np.zeros(length, bool))


def _rows_without_data(
    plan: Plan, found: Mapping[int, Column], given: Mapping[str, Column], values: list[Column]
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are empty, and which are notes: those with no count and no label that reads."""
    filled = sum(column.map(bool, np.int16) for column in found.values())
    assert isinstance(filled, np.ndarray)
    tests: dict[str, Callable[[str], object]] = {
        "cause": lambda text: bool(cause_labels.readings(text)),
        "year": lambda text: isinstance(labels.years(text), tuple),
        "sex": lambda text: labels.sex(text) in ("male", "female"),
        "age": lambda text: isinstance(age_labels.band(text), age_labels.Band),
    }
    telling = [given[role].map(test) for role, test in tests.items() if role in given]
    for column in values:
        least = [labels.counts(column.texts, (0, 0), whole)[:, 0] for whole in (True, False)]
        readable = ~np.isnan(least).all(axis=0)
        telling.append((readable & np.array(list(map(bool, column.texts))))[column.codes])
    note = (
        ~any_of(telling, len(filled)) if len(found) > 1 and telling else np.zeros(len(filled), bool)
    )
    if len(found) > 1 and (alone := filled == 1).any():
        for column in found.values():
            note |= alone & column.map(lambda text: len(text) > _LONGEST_LABEL)
    return filled == 0, note


def _with_footer(
    name: str, plan: Plan, found: Mapping[int, Column], note: np.ndarray, stated: dict[str, str]
) -> dict[str, str]:
    """Add what a WONDER export's footer says, and mark its rows as notes."""
    if any(text.upper().startswith(("MCD", "MULTIPLE CAUSE")) for text in plan.names):
        raise wonder.multiple_causes(name)
    notes = found[[text.lower().strip('\ufeff"') for text in plan.names].index("notes")]
    rules = np.flatnonzero(notes.map(lambda text: text == "---"))
    start = rules[0] if len(rules) else len(note)
    note[start:] = True
    said = wonder.query(name, [notes.texts[code] for code in notes.codes[start:]]) | stated
    if "covers" in said and not plan.has("cause"):
        said["cause"] = said["covers"]
    if "cause" not in said and not plan.has("cause"):
        raise InputError(
            f"{name} does not say which codes it counts; name them, as in --columns cause=suicide."
        )
    return said


def _with_counts(
    name: str,
    plan: Plan,
    rows: Cells,
    found: Mapping[int, Column],
    meanings: Mapping[int, Mapping[str, str]],
    value: str,
) -> Cells:
    """An entry for each row and column of counts."""
    if len(found) > 1:  # A column left blank throughout is a band that the file does not use.
        found = {i: column for i, column in found.items() if any(column.texts)} or found
    said = [meanings[i] for i in found]
    in_wonder = plan.layout == columns.WONDER
    cap = (int(rows.stated["least"]), _WONDER_HIDES) if in_wonder else (0, NO_LIMIT)
    # With no total to say otherwise, a blank among the columns of a cross-table is a zero.
    blank_is_zero = len(found) > 1 and all(said) and value == "deaths"
    whole = value == "deaths" or not any(labels.has_decimals(c.texts) for c in found.values())
    bounds = []
    for position, column in found.items():
        texts = [text or "0" for text in column.texts] if blank_is_zero else column.texts
        read = labels.counts(texts, cap, whole)[column.codes]
        if value != plan.value:  # A population beside the deaths is used only where it reads.
            read[np.isnan(read[:, 0])] = 0, NO_LIMIT
        if len(wrong := np.flatnonzero(~(read[:, 0] <= LARGEST_COUNT[value]))):
            raise InputError(
                f"{name}, line {rows.lines[wrong[0]]}: {plan.names[position][:40]} is "
                f"{column.texts[column.codes[wrong[0]]][:40]!r}; write a count of 0 or more, with "
                "no thousands mark, or Suppressed."
            )
        bounds.append(read)
    low, high = np.concatenate(bounds).T
    repeated = np.tile(np.arange(len(rows.lines)), len(found))
    given = {role: Column(c.codes[repeated], c.texts) for role, c in rows.labels.items()}
    which = np.repeat(np.arange(len(found)), len(rows.lines))
    for role in {role for meaning in said for role in meaning}:
        given[role] = Column(which, [meaning.get(role, "total") for meaning in said])
    return replace(
        rows,
        lines=rows.lines[repeated],
        labels=given,
        low=low,
        high=high,
        summed=rows.summed[repeated],
        wording=rows.wording[repeated],
        detail=rows.detail[repeated],
    )

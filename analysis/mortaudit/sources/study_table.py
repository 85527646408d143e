"""A table of studies, in which every column is read, known to be a remark, or asked about."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.core.words import listing
from mortaudit.sources import grid, named_columns
from mortaudit.sources.grid import Sheet
from mortaudit.sources.named_columns import HEADER_SEARCH_ROWS, LINE, column_key

if TYPE_CHECKING:
    from mortaudit.sources.choose import Columns, Table

MAX_BYTES = 50_000_000
_SETTINGS = ("ignore", "sheet", "encoding", "separator")
_REMARKS = re.compile(r"notes?|comments?|remarks?|authors?|title|journal|citation|doi|pmid|url")
_ROW_NUMBERS = re.compile(r"#1|unnamed:_0|index|id|no\.?|#")


@dataclass(frozen=True)
class Form:
    """What one kind of table of studies holds.

    Attributes:
        option: The option through which its questions are answered, if there is one.
        meanings: Each column that is read, in words.
        numbers: Those of them that hold numbers.
        required: Those that it must have.
        other_names: Names that can mean only one of them.
        labels: Columns that only describe a study.
        constants_matter: Whether a column with one value throughout could change the result.
        has_strata: Whether the columns that could matter name strata, and so raise no question.
    """

    option: str
    meanings: Mapping[str, str]
    numbers: Sequence[str]
    required: Sequence[str]
    other_names: Mapping[str, str] = field(default_factory=dict)
    labels: Sequence[str] = ()
    constants_matter: bool = True
    has_strata: bool = False


@dataclass(frozen=True)
class StudyTable:
    """A form's columns as ``text``, with ``LINE``, which counts lines or rows as ``unit`` says."""

    name: str
    unit: str
    text: pl.DataFrame
    unread: list[str]
    strata: pl.DataFrame
    title: str


def read(source: Table, form: Form, columns: Columns = None) -> StudyTable:
    """The table, or an ``InputError`` with every question that it leaves open."""
    said = _answers(columns, form)
    sheet, row = _locate(source, form, said)
    names = [name or f"#{number}" for number, name in enumerate(sheet.top[row], 1)]
    keys = list(map(column_key, names))
    if len(names) > grid.MAX_COLUMNS:
        raise InputError(f"{sheet.file} has over {grid.MAX_COLUMNS:,} columns; keep those needed.")
    ignored = [column_key(name) for name in said.get("ignore", "").split("|") if name]
    roles = _roles(sheet.file, keys, form, said, ignored)
    text = named_columns.below(sheet, row, {str(n): n for n in range(len(names))})
    unread = {
        name: cells
        for position, name in enumerate(names)
        if position not in roles.values() and (cells := text[str(position)]).ne("").any()
    }
    doubtful = {
        name: cells
        for name, cells in unread.items()
        if column_key(name) not in ignored and _could_matter(column_key(name), cells, form)
    }
    if questions := list(_questions(sheet.file, form, roles, {} if form.has_strata else doubtful)):
        plain = f"{sheet.file} needs the columns {listing(form.required)} and no other."
        raise InputError("\n".join(questions) if form.option else plain)
    unit = "line" if sheet.text else "row"
    named = {
        role: pl.col(str(roles[role])) if role in roles else pl.lit("") for role in form.meanings
    }
    lines = pl.col(LINE) - int(not (sheet.text or sheet.name))  # A frame's header is no row.
    strata = pl.DataFrame({column_key(name): cells for name, cells in doubtful.items()})
    title = " ".join(cell for above in sheet.top[:row] for cell in above)
    return StudyTable(sheet.file, unit, text.select(lines, **named), list(unread), strata, title)


def _answers(columns: Columns, form: Form) -> dict[str, str]:
    if not columns:
        return {}
    from mortaudit.sources.own.layout import pairs

    said: dict[str, str] = {}
    for name, text in pairs(columns, form.option):
        if (key := column_key(name)) not in (*form.meanings, *_SETTINGS):
            raise InputError(
                f"{form.option} cannot set {name[:40]!r}; write pairs with "
                f"{listing([*form.meanings, *_SETTINGS], 'or')} on the left."
            )
        said[key] = f"{said[key]}|{text}" if key == "ignore" and key in said else text
    return said


def _locate(source: Table, form: Form, said: Mapping[str, str]) -> tuple[Sheet, int]:
    """The sheet of studies, and its header: the row that names most of the form's columns."""
    known = {
        *form.meanings,
        *form.other_names,
        *(column_key(said.get(r, r)) for r in form.meanings),
    }

    def header(sheet: Sheet) -> tuple[int, int, int]:
        rows = named_columns.headers(sheet)[: None if sheet.text or sheet.name else 1]
        return max((len(known & {*row}), len({*row} - {""}), -n) for n, row in enumerate(rows))

    def label(sheet: Sheet) -> str:
        return (
            sheet.name
            if len({s.file for s in sheets}) == 1
            else f"{sheet.file} {sheet.name}".strip()
        )

    separator = said.get("separator", "").replace("tab", "\t") or None
    opened = grid.sheets(
        source, encoding=said.get("encoding"), separator=separator, limit=MAX_BYTES
    )
    sheets = [sheet for sheet in opened if any(map(any, sheet.top[:HEADER_SEARCH_ROWS]))]
    if not sheets:
        raise InputError(f"{opened[0].file} is empty; check that it was saved whole.")
    fitting = [sheet for sheet in sheets if header(sheet)[0] > 1] or sheets
    chosen = fitting
    if "sheet" in said:
        chosen = [s for s in sheets if column_key(label(s)) == column_key(said["sheet"])]
    if len(chosen) != 1 and not form.option:
        raise InputError(f"{fitting[0].file} has several tables; keep one.")
    if len(chosen) != 1:
        choices = listing((_words(form, "sheet", label(sheet)) for sheet in fitting), "or")
        raise InputError(
            f"Which sheet of {fitting[0].file} holds the studies? Add {choices}, or put them all "
            "in one sheet."
        )
    return chosen[0], -header(chosen[0])[2]


def _roles(
    file: str, keys: list[str], form: Form, said: Mapping[str, str], ignored: list[str]
) -> dict[str, int]:
    """The position of each of the form's columns that the table has."""
    chosen = {role: column_key(said[role]) for role in form.meanings if role in said}
    for key in (*chosen.values(), *ignored):
        if key not in keys:
            raise InputError(f"{file} has no column {key[:40]!r}; it has {listing(keys[:30])}.")
        if [*chosen.values(), *set(ignored)].count(key) > 1:
            raise InputError(f"{form.option} gives {key!r} two roles; keep one.")
    for key, role in ({role: role for role in form.meanings} | dict(form.other_names)).items():
        if key in keys and key not in (*chosen.values(), *ignored):
            chosen.setdefault(role, key)
    if twice := [key for key in chosen.values() if keys.count(key) > 1]:
        raise InputError(f"{file} has two columns named {twice[0]}; keep one.")
    return {role: keys.index(key) for role, key in chosen.items()}


def _could_matter(key: str, cells: pl.Series, form: Form) -> bool:
    if key in form.labels or _REMARKS.fullmatch(key):
        return False
    if _ROW_NUMBERS.fullmatch(key) and not cells.cast(pl.Int64, strict=False).has_nulls():
        return cells.is_duplicated().any()
    return form.constants_matter or cells.n_unique() > 1


def _questions(
    file: str, form: Form, roles: Mapping[str, int], doubtful: Mapping[str, pl.Series]
) -> Iterator[str]:
    for role in (role for role in form.required if role not in roles):
        yield (
            f"{file} has no column named {role}; add one that holds {form.meanings[role]}, or "
            f"name it with {form.option} {role}=COLUMN."
        )
    for name, cells in doubtful.items():
        shown = listing(repr(cell[:30]) for cell in cells.unique(maintain_order=True)[:3])
        yield f"{file}: what is the column {name[:40]!r}, which holds {shown}?"
        numeric = cells.str.contains(r"^[0-9][0-9.,%\s]*$").any()
        for role, meaning in form.meanings.items():
            if role not in roles and numeric == (role in form.numbers):
                yield f"  If it is {meaning}, add {_words(form, role, name)}"
        yield f"  If it changes no row's meaning, add {_words(form, 'ignore', name)}"


def _words(form: Form, key: str, value: str) -> str:
    return f"{form.option} {shlex.quote(f'{key}={value}')}"

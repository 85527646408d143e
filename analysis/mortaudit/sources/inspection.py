"""``inspect``: how a table will be read, and every question that it leaves open."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from mortaudit.core import destination, frames
from mortaudit.core.arguments import checked
from mortaudit.core.result import Result
from mortaudit.core.words import counted, listing
from mortaudit.core.years import Years
from mortaudit.sources import choose
from mortaudit.sources.own import axes, reader
from mortaudit.sources.own import layout as layouts
from mortaudit.sources.own.layout import Layout
from mortaudit.sources.own.propose.draft import Draft, Question, quoted
from mortaudit.sources.own.table import FILE

_ROWS_SHOWN = 4


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Inspection(Result):
    """How a table will be read. Its own table has each ``column``, its ``role`` and its first rows.

    Attributes:
        questions: What is left open, each with its choices and the options that state them.
        totals: The labels that are read as totals or subtotals, by role.
        layout: The layout as TOML, with comments. What a question leaves open is not in it.
        about: The source, and how its cells were found.
    """

    questions: tuple[Question, ...]
    totals: dict[str, list[str]]
    layout: str
    about: str

    def summary(self) -> str:
        lines = [
            self.about,
            *(f"Totals of {role}: {quoted(texts)}." for role, texts in self.totals.items()),
        ]
        lines.append(
            f"{counted(len(self.questions), 'question')} open:"
            if self.questions
            else "No question is open."
        )
        lines += [line for question in self.questions for line in question.lines()]
        return "\n".join(lines)

    def to_json(self) -> Any:
        """The columns, totals and questions."""
        return {
            "about": self.about,
            "columns": frames.records(self.held()),
            "totals": self.totals,
            "questions": self.questions,
        }


@checked
def inspect(
    source: choose.Files,
    *,
    layout: str | PathLike[str] | None = None,
    columns: choose.Columns = None,
    where: choose.Columns = None,
    country: choose.Country = None,
    years: Years | None = None,
    population: choose.Table | None = None,
    out: str | PathLike[str] | None = None,
) -> Inspection:
    """Show how a table will be read: each column's role, its totals, and every open question.

    Args:
        source: As for ``read``, whose other arguments these are too.
        layout: A layout's file, or a publisher's name.
        columns: Answers and amendments, such as ``cause=CAUSA,deaths=CUENTA``.
        where: The rows to keep, such as ``basis=residence``.
        country: The table's country, if it has no such column.
        years: Its year, likewise.
        population: Your own denominators.
        out: A file in which to save the layout, to edit and to give as ``layout``.
    """
    options = choose.options(layout, columns, where, country, years, population)
    tried = reader.attempt(source, replace(options, in_full=False))
    draft = tried.draft
    inspection = Inspection(
        table=_first_rows(draft),
        notes=tried.data.analyst_notes if tried.data else tuple(draft.remarks),
        questions=tuple(tried.questions),
        totals=_totals(draft) if tried.data and draft.layout.columns else {},
        layout=_saved(tried),
        about=_about(draft),
    )
    if out:
        destination.write(Path(out), inspection.layout)
    return inspection


def _first_rows(draft: Draft) -> pl.DataFrame:
    """Each column with its role and first cells. What stands around the table is shown if read."""
    table, roles, rows = draft.table, draft.layout.columns, []
    for name in table.names:
        if name in table.headers or roles.get(name, "ignore") != "ignore":
            sample = table.sample(name) * (1 if name in table.headers else _ROWS_SHOWN)
            cells = [text[:24] for text in sample[:_ROWS_SHOWN]] + [""] * _ROWS_SHOWN
            rows.append([name, _role(draft, name), *cells[:_ROWS_SHOWN]])
    header = ["column", "role", *(f"row {n + 1}" for n in range(_ROWS_SHOWN))]
    return pl.DataFrame(rows, header, orient="row")


def _role(draft: Draft, name: str) -> str:
    role = draft.layout.columns.get(name, "ignore" if draft.layout.columns else "WHO's")
    if name in draft.unsettled:
        return "?"
    if name in draft.layout.where:
        return f"kept at {listing(draft.layout.where[name])}"
    if isinstance(role, dict):
        said = ", ".join(
            f"{key} {text.replace('*', name)}" for key, text in role.items() if key != "of"
        )
        return f"{role.get('of', 'deaths')}: {said or 'total'}"
    return role


def _totals(draft: Draft) -> dict[str, list[str]]:
    def written(axis: axes.Axis) -> Iterator[str]:
        pairs = zip(axis.column.texts, axis.nodes, strict=True)
        return (
            text if isinstance(text, str) else " / ".join(text)
            for text, node in pairs
            if axis.heights[node]
        )

    return {
        key.removeprefix("sum "): sorted(set(written(axis)))
        for key, axis in draft.entries().axes.items()
        if axis.has_totals
    }


def _about(draft: Draft) -> str:
    part, layout = draft.table.parts[0], draft.layout
    text = part.sheet.text
    first, last = part.sheet.line(part.header[0]), part.sheet.line(part.header[-1])
    how = [f"text in {text.encoding}, with {text.separator!r} between cells"] if text else []
    if part.sheet.name:
        how.append(f"sheet {quoted(dict.fromkeys(one.sheet.name for one in draft.table.parts))}")
    how.append(f"header in line {first}" if first == last else f"header in lines {first}-{last}")
    how += [f"the layout of {layout.title}"] * bool(layout.title)
    said = [
        f"{name}={value[:40]}" for name, value in (layout.values | layout.settings).items() if value
    ]
    return f"{draft.table.name}: {'; '.join(how)}." + f"\nRead with {listing(said)}." * bool(said)


def _settled(draft: Draft) -> Layout:
    """The layout without what is provisional, or may not fit another file."""
    layout, passing = draft.layout, draft.of_this_file
    names = [
        n
        for n, role in layout.columns.items()
        if n not in draft.unsettled and (n in draft.table.headers or role != "ignore")
    ]
    meanings = {
        owner: {text: m for text, m in meant.items() if f"{owner}:{text}" not in passing}
        for owner, meant in layout.labels.items()
    }
    return replace(
        layout,
        columns={
            name: layout.columns[name]
            for name in names
            if not (name == FILE and layout.columns[name] == "sum" and not layout.get("disjoint"))
        },
        settings={
            name: text for name, text in layout.settings.items() if name not in passing and text
        },
        values={role: text for role, text in layout.values.items() if role not in passing},
        labels=meanings,
    )


def _saved(tried: reader.Attempt) -> str:
    draft = tried.draft
    settled = replace(
        _settled(draft),
        population=_settled(tried.people) if tried.people else draft.layout.population,
    )
    examples = {
        name: ", ".join(dict.fromkeys(draft.table.sample(name)[:_ROWS_SHOWN]))[:50]
        for name in draft.table.headers
        if settled.columns.get(name) in layouts.AXES
    }
    values = {f"values.{role}": text for role, text in draft.layout.values.items()}
    passing = {
        name: text
        for name, text in (draft.layout.settings | values).items()
        if name.removeprefix("values.") in draft.of_this_file and text
    }
    comments = [
        f"How to read {draft.table.name}. Edit it, and give it as --layout.",
        "Whatever it leaves out is proposed or asked.",
    ]
    if passing and not draft.questions:
        comments += [
            "",
            "Worked out anew for each file, unless you set them below:",
            *(f'  {name} = "{text}"' for name, text in passing.items()),
        ]
    for question in tried.questions:
        comments += ["", "An open question:", *question.lines()]
    lines = (
        "".join(letter if letter.isprintable() else " " for letter in f"# {line}").rstrip()
        for line in comments
    )
    return "\n".join([*lines, "", layouts.to_toml(settled, examples)])

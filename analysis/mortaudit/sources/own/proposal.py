"""From sources and whatever was said of them to a whole layout, or to the questions that remain."""

from __future__ import annotations

import glob
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from mortaudit.core.errors import InputError
from mortaudit.core.years import Window
from mortaudit.sources import grid, reference
from mortaudit.sources.own import doubts, header, labels, roles, scope, unread, wonder
from mortaudit.sources.own.draft import Draft, quoted
from mortaudit.sources.own.layout import Layout, look_up, matches, publishers
from mortaudit.sources.own.table import FILE, Part, Table

MAX_FILES = 1_000


def open_sheets(source: Any, layout: Layout) -> tuple[str, list[grid.Sheet]]:
    """What to call a source or several, and their sheets. A path may be a pattern."""
    sources: list[Any] = []
    for one in source if isinstance(source, list | tuple) else [source]:
        if isinstance(one, str | PathLike):
            path = Path(one).expanduser()
            found = [] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
            sources += [
                p
                for p in found or [path]
                if not any(isinstance(s, Path) and s.resolve() == p.resolve() for s in sources)
            ]
        else:
            sources.append(one)
    if not 0 < len(sources) <= MAX_FILES:
        raise InputError(f"{len(sources):,} files were given; give from 1 to {MAX_FILES:,}.")
    separator = layout.get("separator").replace("tab", "\t") or None
    try:
        sheets = [
            s
            for one in sources
            for s in grid.sheets(one, encoding=layout.get("encoding") or None, separator=separator)
        ]
    except LookupError:
        raise InputError(
            f"There is no encoding {layout.get('encoding')!r}; name one such as cp1251."
        ) from None
    files = list(dict.fromkeys(sheet.file for sheet in sheets)) or [str(sources[0])]
    return files[0] + f" with {len(files) - 1} more" * (len(files) > 1), sheets


def _parts(sheets: Sequence[grid.Sheet], layout: Layout) -> list[Part]:
    wanted = [*layout.columns, *layout.match, *(text for _, text in layout.asked)]
    if mark := layout.get("split"):
        sheets = [sheet.split(mark) for sheet in sheets if any(sheet.top)]
    return [
        Part(sheet, rows)
        for sheet in sheets
        if (rows := header.locate(sheet, layout, wanted)) is not None
    ]


def _fits(layout: Layout, part: Part) -> bool:
    """Whether a table has every column by which a publisher's is known, each under any of its names."""
    around = [f"{name}={text}" for name, text in part.around.items()]
    names = [*part.headers, *part.around, *around]
    return all(
        any(
            matches(one, name)
            for one in wanted.split("|")
            for name in names
            if name.startswith("(") == one.startswith("(")
        )
        for wanted in layout.match
    )


def recognise(sheets: Sequence[grid.Sheet], said: Layout) -> Layout:
    """The layout of the publisher whose table this is, or an empty one. The most specific wins."""
    parts = _parts(sheets[:20], said)
    fitting = [
        layout
        for layout in publishers().values()
        if layout.match and any(_fits(layout, part) for part in parts)
    ]
    return max(fitting, key=lambda layout: len(layout.match), default=Layout())


def table_of(
    name: str, sheets: Sequence[grid.Sheet], layout: Layout, value: str = "deaths"
) -> Draft:
    """The sheets that hold the table. A workbook with several must be told which."""
    chosen = layout.listed("sheet")
    if chosen and chosen != ["all"]:
        numbers = {
            id(s): str(sum(o.file == s.file for o in sheets[: n + 1])) for n, s in enumerate(sheets)
        }
        by_name = [s for s in sheets if look_up(dict.fromkeys(chosen), [s.name])]
        picked = by_name or [s for s in sheets if s.name and numbers[id(s)] in chosen]
        if not picked:
            raise InputError(
                f"{name} has no sheet {quoted(chosen)}; it has {quoted(s.name for s in sheets if s.name)}."
            )
        sheets = picked
    parts = _parts(sheets, layout)
    if layout.match and not layout.get("split") and chosen in ([], ["all"]):
        parts = [part for part in parts if not part.sheet.name or _fits(layout, part)] or parts
    # A sheet of notes, or a list of codes, has no counts and no dates beside its labels.
    tables = [part for part in parts if not part.sheet.name or _holds_data(part)] or parts
    if lacking := {sheet.file for sheet in sheets} - {part.sheet.file for part in tables}:
        raise InputError(
            f"{min(lacking)} holds no table with a header; check that it was saved whole, or give --columns header=LINE."
        )
    if not tables:
        raise InputError(f"{name} holds no table; check that it was saved whole.")
    rivals = [part for part in tables if part.sheet.file == tables[0].sheet.file]
    if len(rivals) == 1 or chosen:
        return Draft(Table(name, tables), layout, value)
    keys = [set(map(labels.key, part.headers)) for part in rivals]
    alike = all(len(keys[0] & other) >= 0.6 * len(keys[0]) for other in keys)
    draft = Draft(Table(name, tables if alike else rivals[:1]), layout, value)
    every = [("they make up one table", draft.words("sheet=all"))] * alike
    each = (
        (f"you want {part.sheet.name}", draft.words(f"sheet={part.sheet.name}"))
        for part in rivals[:12]
    )
    draft.ask(
        f"The sheets {quoted(part.sheet.name for part in rivals)} each hold a table.", *every, *each
    )
    return draft


def _holds_data(part: Part) -> bool:
    rows = [row for row in part.sheet.top[part.header.stop :][:50] if sum(map(bool, row)) > 1]
    numbered = sum(
        any(header.is_count(cell) or labels.months(cell) for cell in row[1:]) for row in rows
    )
    return (
        numbered >= max(len(rows) / 3, 1)
        or sum(bool(header.usual_roles(name)) for name in part.headers) > 2
    )


def complete(draft: Draft, countries: Sequence[str] = (), years: Window | None = None) -> None:
    """Fill in whatever the layout leaves unsaid, or ask. ``countries`` and ``years`` fill the table's gaps."""
    layout, deaths = draft.layout, draft.value == "deaths"
    roles.assign_given(draft)
    defaults, layout.values = ({}, layout.values) if not layout.match else (layout.values, {})
    roles.by_name(draft)
    roles.by_value(draft)
    roles.counts(draft)
    if deaths:
        roles.cause(draft)
    roles.around(draft)
    layout.values = {
        role: text for role, text in defaults.items() if not layout.gives(role)
    } | layout.values
    if layout.get("footer"):
        wonder.apply(draft)
    _year_and_country(draft, countries, years)
    if deaths and not layout.gives("cause"):
        draft.ask(
            f"There is no column of ICD codes among {quoted(draft.table.headers)}.",
            ("one of them gives the cause", draft.words("cause=COLUMN")),
            *(
                (f"every row is {what}", draft.words(f"cause={cause}"))
                for what, cause in (("of suicides", "suicide"), ("of all causes", "all"))
            ),
        )
    if not deaths and not layout.counts("population"):
        return
    try:
        _from_values(draft)
    except InputError:
        if not draft.questions:  # With one open, the fault may be the provisional answer's.
            raise


def _from_values(draft: Draft) -> None:
    layout, deaths = draft.layout, draft.value == "deaths"
    if layout.counts(draft.value):
        unread.fill(draft)
    unread.filters(draft)
    unread.summed(draft)
    doubts.numbers(draft)
    for check in (
        doubts.countries,
        doubts.years,
        doubts.sexes,
        doubts.ages,
        unread.check_summed,
        unread.check_regions,
    ):
        check(draft)
    if not layout.gives("year") or (deaths and not layout.gives("cause")):
        return
    if deaths:
        asked = len(draft.questions)
        doubts.revisions(draft)
        if len(draft.questions) == asked:
            doubts.unnamed_causes(draft)
        doubts.categories(draft)
    doubts.overlaps(draft)
    doubts.repeats(draft)
    if deaths:
        for check in (scope.covers, scope.ages, scope.places):
            check(draft)


def _year_and_country(draft: Draft, countries: Sequence[str], years: Window | None) -> None:
    layout, table = draft.layout, draft.table
    if countries and not layout.gives("country"):
        if len(countries) > 1 or countries[0] not in reference.area_names():
            raise InputError(
                f"{table.name} has no column of countries; give one ISO3 code, as in --country USA."
            )
        layout.values["country"] = countries[0]
        draft.of_this_file.add("country")
    dated = all(map(roles.has_one_year, table.sample(FILE)))
    if layout.columns.get(FILE) == "year" and not dated and layout.match:
        layout.columns[FILE] = "ignore"
    if layout.gives("year"):
        return
    if years:
        layout.values["year"] = f"{years[0]}-{years[1]}"
        draft.of_this_file.add("year")
    else:
        named = [("it is the year in the file's name", draft.words(f"year={FILE}"))] * dated
        known = (
            "you know it",
            "--years YEAR" if draft.value == "deaths" else draft.words("year=YEAR"),
        )
        draft.ask(
            "There is no column named year.",
            *named,
            known,
            ("a column gives it", draft.words("year=COLUMN")),
        )

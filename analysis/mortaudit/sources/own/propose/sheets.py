"""From sources to one table: its sheets, its header and its publisher."""

import glob
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from mortaudit.core.errors import InputError
from mortaudit.sources import grid
from mortaudit.sources.own import labels
from mortaudit.sources.own.layout import Layout, look_up, matches, publishers
from mortaudit.sources.own.propose import header
from mortaudit.sources.own.propose.draft import Draft, quoted
from mortaudit.sources.own.table import Part, Table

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
        opened = [
            grid.sheets(one, encoding=layout.get("encoding") or None, separator=separator)
            for one in sources
        ]
    except LookupError:
        raise InputError(
            f"There is no encoding {layout.get('encoding')!r}; name one such as cp1251."
        ) from None
    sheets = list(_told_apart(sources, opened))
    files = list(dict.fromkeys(sheet.file for sheet in sheets)) or [str(sources[0])]
    return files[0] + f" with {len(files) - 1} more" * (len(files) > 1), sheets


def _told_apart(sources: list[Any], opened: list[list[grid.Sheet]]) -> Iterator[grid.Sheet]:
    """Sources of one name are known by their folders, or else by their numbers."""
    uses = Counter(file for sheets in opened for file in {sheet.file for sheet in sheets})
    folders = [one.resolve().parent.name if isinstance(one, Path) else "" for one in sources]
    for n, (folder, sheets) in enumerate(zip(folders, opened, strict=True), 1):
        own = folder and folders.count(folder) == 1
        for sheet in sheets:
            name = f"{folder}/{sheet.file}" if own else f"{sheet.file} ({n})"
            yield replace(sheet, file=name) if uses[sheet.file] > 1 else sheet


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
    """Whether a table has every column by which a publisher's is known, under any of its names."""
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
                f"{name} has no sheet {quoted(chosen)}; it has "
                f"{quoted(s.name for s in sheets if s.name)}."
            )
        sheets = picked
    parts = _parts(sheets, layout)
    if layout.match and not layout.get("split") and chosen in ([], ["all"]):
        parts = [part for part in parts if not part.sheet.name or _fits(layout, part)] or parts
    # A sheet of notes, or a list of codes, has no counts and no dates beside its labels.
    tables = [part for part in parts if not part.sheet.name or _holds_data(part)] or parts
    if lacking := {sheet.file for sheet in sheets} - {part.sheet.file for part in tables}:
        raise InputError(
            f"{min(lacking)} holds no table with a header; check that it was saved whole, or give "
            "--columns header=LINE, or header=none."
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

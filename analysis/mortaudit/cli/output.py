"""Where a command's result goes, and in which format."""

from __future__ import annotations

import glob
import io
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mortaudit.core import destination
from mortaudit.core.errors import InputError
from mortaudit.core.words import listing

if TYPE_CHECKING:
    from mortaudit.core.result import Result

TABLES = ("csv", "json", "xlsx")
PICTURES = ("svg", "png", "pdf")
_PLAIN = ("", "txt", "text", "log", "out")
_OTHER_FORMATS = (
    "7z arrow avif bmp bz2 db dbf doc docx dta eps feather gif gz htm html ipynb jpeg jpg jsonl md "
    "ndjson ods odt parquet pickle pkl ppt pptx ps qmd rda rdata rds rtf sas7bdat sav sqlite tab "
    "tar tex tif tiff toml tsv webp xls xlsb xlsm xml xz yaml yml zip zst"
)
"""Endings that promise something which no ``--format`` gives."""


def check(options: Namespace) -> None:
    """Refuse an ``--out`` that names an input, cannot be written, or has the wrong ending."""
    if not getattr(options, "out", None):
        return
    for name, value in vars(options).items():
        if name not in ("out", "rows"):
            for path in _files(value):
                destination.reading(path)
    destination.check(options.out)
    if options.endings:
        _format(options)


def _files(value: object) -> Iterator[Path]:
    """The files that an option may name. A bare word, such as ``USA``, is taken for no file."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _files(item)
    elif isinstance(value, Path) or (isinstance(value, str) and {".", "/", os.sep} & set(value)):
        path = os.path.expanduser(str(value))  # noqa: PTH111 - Path raises on an unknown ~name.
        literal = os.path.lexists(path)
        yield from map(Path, [path] if literal else glob.glob(path))  # noqa: PTH207


def _format(options: Namespace) -> str:
    """The format that ``--format`` and the ending of ``--out`` agree on."""
    out, asked = getattr(options, "out", None), getattr(options, "format", None)
    ending = out.suffix.lower()[1:] if out else ""
    if ending in options.endings:
        if asked not in (None, ending):
            raise InputError(f"--format {asked} contradicts the ending of {out}; drop --format.")
        if ending in PICTURES and getattr(options, "show", None) not in (None, "findings"):
            raise InputError(f"--show {options.show} has no plot; drop it, or end --out in .csv.")
        return ending
    promised = ending in PICTURES or ending in _OTHER_FORMATS.split()
    if ending in _PLAIN or (asked and not promised):
        return asked or "table"
    endings = listing([f".{name}" for name in ("txt", *options.endings)], "or")
    raise InputError(
        f"This result cannot be written as {out}; end --out in {endings}"
        f"{'' if promised else ', or give --format'}."
    )


def is_page(options: Namespace, *others: str) -> bool:
    """Whether ``--out`` asks for the result's page: in HTML, or in one of the ``others``."""
    return _format(options) in ("html", *others)


def show(result: Result, options: Namespace) -> int:
    """Print or write a result as ``--format`` and ``--out`` ask, and return the exit status."""
    out, form = getattr(options, "out", None), _format(options)
    if out:
        destination.write(out, _binary(result, form) or _text(result, form))
    if not out or form in PICTURES:
        sys.stdout.write(_text(result, form))
    for note in result.notes:
        print(f"Note: {note}", file=sys.stderr)
    return exit_status(result, options)


def exit_status(result: Result, options: Namespace) -> int:
    """1 if a finding reaches ``--fail-on``, else 0."""
    from mortaudit.core.finding import any_at_least

    threshold = getattr(options, "fail_on", None)
    return int(threshold is not None and any_at_least(result.findings, threshold))


def _text(result: Result, form: str) -> str:
    from mortaudit.core import export, frames

    if form == "json":
        return export.to_json(result.to_json()) + "\n"
    if form == "csv":
        return export.to_csv(result.held())
    table = _aligned(frames.cells(result.held()))
    return "\n\n".join(filter(None, [table, result.summary()])) + "\n"


def _binary(result: Result, form: str) -> bytes | None:
    if form == "xlsx":
        from mortaudit.core import frames, workbook

        notes = {"note": list(filter(None, [result.summary(), *result.notes]))}
        return workbook.to_xlsx({"Table": frames.cells(result.held()), "Notes": notes})
    if form in PICTURES:
        picture = io.BytesIO()
        result.plot().save(picture, format=form, dpi=200, verbose=False, limitsize=False)
        return picture.getvalue()
    return None


def _aligned(table: dict[str, list]) -> str:
    """Columns for a terminal: text to the left, numbers to the right, blanks for the unknown."""

    def cell(value: object, name: str) -> str:
        if value is None:
            return ""
        if isinstance(value, float):
            if name in ("deaths", "deaths_min", "deaths_max"):
                return f"{value:.10g}"
            return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        return "".join(letter if letter.isprintable() else " " for letter in str(value))

    if not any(table.values()):
        return ""
    columns = []
    for name, values in table.items():
        cells, worded = (
            [name, *(cell(value, name) for value in values)],
            any(isinstance(v, str | bool) for v in values),
        )
        pad, width = str.ljust if worded else str.rjust, max(map(len, cells))
        columns.append([pad(text, width) for text in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))

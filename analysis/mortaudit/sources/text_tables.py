"""Small tables in CSV or Excel, as people really save them, and the numbers in them."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from mortaudit.core.destination import reading
from mortaudit.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Grid = list[list[str]]
SEPARATORS = ",;\t|"
MAX_BYTES = 200_000_000
"""The most that a table read whole may hold, once unpacked."""
HEADER_SEARCH_ROWS = 50
LINE = "_line"
"""The column that holds a row's line in its file."""
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: str | PathLike[str], expected_columns: Sequence[str]) -> pd.DataFrame:
    """Read the table that has the expected columns, as text, indexed by line number.

    Column names come back as ``column_key`` gives them. Empty rows and title rows are dropped.
    """
    file = Path(path)
    if not file.is_file():
        raise InputError(f"There is no file {file}; check the path.")
    refuse_large(file.name, file.stat().st_size)
    for grid in grids(file.name, reading(file).read_bytes()):
        if (found := find_table(file.name, grid, expected_columns)) is not None:
            return found.to_pandas().set_index(LINE).rename_axis("line")
    raise InputError(f"{file.name} has no header row with {', '.join(expected_columns)}; add one.")


def refuse_large(name: str, size: int, limit: int = MAX_BYTES) -> None:
    """Refuse a file by its unpacked size, before reading it."""
    if size > limit:
        raise InputError(
            f"{name} holds {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB; split it."
        )


def is_workbook(start: bytes) -> bool:
    """Whether a file's first bytes are Excel's."""
    return start.startswith(_WORKBOOK_STARTS)


def decode(name: str, content: bytes) -> str:
    """Bytes as text."""
    return content.decode(encoding(name, content)).removeprefix("\ufeff")


def encoding(name: str, content: bytes) -> str:
    """The encoding of a text, or of whole lines of it."""
    from charset_normalizer import from_bytes

    best = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if best is None:
        raise InputError(f"{name} is not text; save it as CSV in UTF-8.")
    return best.encoding


def grids(name: str, content: bytes) -> Iterator[Grid]:
    """The cells of each sheet of a workbook, or of a text under each likely separator."""
    if is_workbook(content):
        yield from _sheets(name, content)
        return
    text = decode(name, content)
    for separator in sorted(SEPARATORS, key=text[:100_000].count, reverse=True):
        try:
            yield list(csv.reader(io.StringIO(text, newline=None), delimiter=separator))
        except csv.Error as error:
            raise InputError(f"{name} is not a table ({error}); save it as CSV.") from error


def _sheets(name: str, content: bytes) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook

    def text(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    try:
        if content.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            refuse_large(name, sum(part.file_size for part in parts))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in book.sheet_names:
            cells = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            yield [list(map(text, row)) for row in cells]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is not a whole workbook ({error}); get it again.") from error


def column_key(name: str) -> str:
    """A column's name without the differences that mean nothing: ``First year`` is first_year."""
    return re.sub(r"[\s_-]+", "_", name.strip(' \t\r\n"\ufeff\xa0').casefold())


def find_table(name: str, grid: Grid, expected_columns: Sequence[str]) -> pl.DataFrame | None:
    """The text under the first row that names every expected column, with ``LINE``."""
    expected = set(map(column_key, expected_columns))
    headers = (list(map(column_key, row)) for row in grid[:HEADER_SEARCH_ROWS])
    top, header = next(((i, h) for i, h in enumerate(headers) if expected <= set(h)), (0, []))
    if not header:
        return None
    if twice := [key for key in header if key and header.count(key) > 1]:
        raise InputError(f"{name} has two columns named {twice[0]}; keep one.")
    width, lines, rows = len(header), [], []
    for line, row in enumerate(grid[top + 1 :], start=top + 2):
        if "".join(row[width:]).strip():
            raise InputError(
                f"{name}, line {line}, has more cells than the header; put quotes around any "
                "value that holds the separator."
            )
        if "".join(row).strip():
            lines.append(line)
            rows.append(row[:width] + [""] * (width - len(row)))
    columns = zip(header, zip(*rows, strict=True) if rows else [()] * width, strict=True)
    found = pl.DataFrame([pl.Series(key, cells, pl.String) for key, cells in columns if key])
    return found.select(pl.all().str.strip_chars(), pl.Series(LINE, lines, pl.Int64))


def whole_number(text: pl.Expr) -> pl.Expr:
    """Counts written as 1234, 1234.0, 1,234, 1 234 or 1.234. Anything else, and 1.000, is null."""
    grouped = text.str.contains(r"^[1-9][0-9]{0,2}([,.'’\s][0-9]{3})+$")
    ambiguous = text.str.contains(r"^[1-9][0-9]{0,2}\.000$")
    plain = text.str.extract(r"^([0-9]+)(?:[.,]0+)?$")
    digits = pl.when(grouped).then(text.str.replace_all("[^0-9]", "")).otherwise(plain)
    return pl.when(~ambiguous).then(digits).cast(pl.Int64, strict=False)


def decimal_number(text: pl.Expr) -> pl.Expr:
    """Numbers written as 0.5, 0,5, 1,234.5 or 1,234,567. Anything else, and 1,234, is null."""
    ambiguous = text.str.contains(r"^[1-9][0-9]{0,2},[0-9]{3}$")
    grouped = text.str.contains(r"^[1-9][0-9]{0,2}([,\s][0-9]{3})+(\.[0-9]+)?$")
    digits = pl.when(grouped).then(text.str.replace_all(r"[,\s]", "")).otherwise(text)
    value = digits.str.replace(",", ".").cast(pl.Float64, strict=False)
    return pl.when(~ambiguous & value.is_finite() & (value >= 0)).then(value)


def numbers(
    name: str, text: pl.DataFrame, columns: Sequence[str], *, whole: bool = True
) -> pl.DataFrame:
    """Read columns of ``text`` as numbers, blanks as null, or name the first that is neither."""
    read = whole_number if whole else decimal_number
    values = text.with_columns(pl.col(columns).cast(pl.UInt32, strict=False).cast(pl.Int64))
    for column in columns:
        blanks = (text[column].fill_null("") == "").sum()
        if values[column].null_count() > blanks:
            values = values.with_columns(text.select(read(pl.col(column)).alias(column)))
            bad = text.filter(values[column].is_null() & (text[column] != ""))
            if bad.height:
                raise InputError(
                    f"{name}, line {bad[LINE][0]}: {column} is {bad[column][0][:40]!r}; write "
                    f"{'a count' if whole else 'a number'} of 0 or more, with no thousands mark."
                )
    return values

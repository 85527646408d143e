"""A table whose columns are known by their names, and the numbers in it."""

import re
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.sources import grid
from mortaudit.sources.grid import Sheet

HEADER_SEARCH_ROWS = 50
LINE = "_line"
"""The column that holds a row's line in its file."""


def column_key(name: str) -> str:
    """A column's name without the differences that mean nothing: ``First year`` is first_year."""
    return re.sub(r"[\s_-]+", "_", name.strip(' \t\r\n"\ufeff\xa0').casefold())


def headers(sheet: Sheet) -> list[list[str]]:
    """The rows that could be a sheet's header, as keys."""
    return [list(map(column_key, row)) for row in sheet.top[:HEADER_SEARCH_ROWS]]


def header_row(sheet: Sheet, expected: Collection[str]) -> int | None:
    """The first row that names every expected column. It may name each only once."""
    for row, header in enumerate(headers(sheet)):
        if set(expected) <= set(header):
            if twice := [key for key in expected if header.count(key) > 1]:
                raise InputError(f"{sheet.file} has two columns named {twice[0]}; keep one.")
            return row
    return None


def below(sheet: Sheet, row: int, positions: Mapping[str, int]) -> pl.DataFrame:
    """The text of some columns in the rows under a header that are not empty, with ``LINE``."""
    width = len(sheet.top[row])
    spare = width if sheet.text else 0
    cells = sheet.scan(row + 1, width + spare).select(pl.all().fill_null("").str.strip_chars())
    filled = [pl.col(str(position)) != "" for position in range(width + spare)]
    rows = cells.with_row_index(LINE, sheet.line(row + 1)).filter(pl.any_horizontal(filled))
    named = {name: pl.col(str(position)) for name, position in positions.items()}
    long = pl.any_horizontal(False, *filled[width:])
    text = grid.collect(sheet, rows.select(pl.col(LINE).cast(pl.Int64), _long=long, **named))
    if text["_long"].any():
        raise InputError(
            f"{sheet.file}, line {text.filter('_long')[LINE][0]}, has more cells than the header; "
            "put quotes around any value that holds the separator."
        )
    return text.drop("_long")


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
    name: str, text: pl.DataFrame, columns: Sequence[str], *, whole: bool = True, unit: str = "line"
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
                    f"{name}, {unit} {bad[LINE][0]}: {column} is {bad[column][0][:40]!r}; write "
                    f"{'a count' if whole else 'a number'} of 0 or more, with no thousands mark."
                )
    return values

"""Tables as an Excel workbook."""

import io
import math
import re
from collections.abc import Mapping
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Font

from mortaudit.core.errors import InputError

MAX_ROWS = 1_048_575
"""Excel's limit, less the header."""
MAX_CHARACTERS = 32_767
_WIDEST = 60
# What XML cannot hold is written _xHHHH_, so text that looks like that is escaped as well.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def to_xlsx(sheets: Mapping[str, Mapping[str, list[Any]]]) -> bytes:
    """A sheet for each table of columns. Text stays text: never a formula, a date or a number."""
    book = Workbook()
    book.remove(book.active)
    for title, table in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for column, (name, values) in enumerate(table.items(), 1):
            if len(values) > MAX_ROWS:
                raise InputError(f"{len(values):,} rows are too many for Excel; end --out in .csv.")
            for row, value in enumerate([name, *values], 1):
                _fill(sheet.cell(row, column), value)
            header = sheet.cell(1, column)
            header.font = Font(name="Calibri", size=11, bold=True)
            width = max(len(text) for text in [name, *values] if isinstance(text, str))
            sheet.column_dimensions[header.column_letter].width = min(max(width, 10) + 2, _WIDEST)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _fill(cell: Cell, value: object) -> None:
    if value is None or (isinstance(value, int | float) and math.isfinite(value)):
        cell.value = value
        return
    text = _ESCAPED.sub(lambda letter: f"_x{ord(letter[0]):04X}_", str(value))
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The text {text[:40]!r}... is too long for Excel; end --out in .csv.")
    cell.value = text
    cell.data_type, cell.number_format = "s", "@"

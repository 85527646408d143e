"""Tables and results as CSV and JSON."""

import csv
import io
import json
import math
import re
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import Any

from mortaudit.core import frames

_ROWS_AT_ONCE = 20_000
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def to_csv(table: frames.Frame) -> str:
    """CSV in which no text can run as a spreadsheet's formula: such text gains an apostrophe."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.10g}"
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(cell(str(name)) for name in table.columns)
    for start in range(0, len(table), _ROWS_AT_ONCE):
        columns = frames.cells(table[start : start + _ROWS_AT_ONCE]).values()
        writer.writerows(zip(*(map(cell, values) for values in columns), strict=True))
    return text.getvalue()


def to_json(value: Any, indent: int | None = 2) -> str:
    """Strict JSON, in which a missing or infinite number is null."""
    return json.dumps(_plain(value), indent=indent, ensure_ascii=False, default=str)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    elif type(value).__name__ == "DataFrame":
        value = frames.records(value)
    elif is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if type(value).__name__ == "NAType" or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value

"""Tables and results as CSV and JSON."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

_FORMULA = r"^(?=\s*[=+\-@]|[\t\r])"


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which no text can run as a spreadsheet's formula: such text gains an apostrophe."""
    safe = table.copy()
    for name in table.select_dtypes(["object", "string", "category"]):
        safe[name] = table[name].astype(object).replace(_FORMULA, "'", regex=True)
    safe.columns = table.columns.astype(str).str.replace(_FORMULA, "'", regex=True)
    return safe.to_csv(index=False, lineterminator="\n", float_format="%.10g")


def to_json(value: Any, indent: int | None = 2) -> str:
    """Strict JSON, in which a missing or infinite number is null."""
    return json.dumps(_plain(value), indent=indent, ensure_ascii=False, default=str)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    elif isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value

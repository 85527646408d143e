"""Reading a table of studies: ``study``, ``events``, ``total``."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mortaudit.core.errors import InputError

COLUMNS = ["study", "events", "total"]
MAX_STUDIES = 5_000
MAX_BYTES = 5_000_000
MAX_TOTAL = 10**10
_SUM = re.compile(r"(?i)\W*(?:total|sum|all|overall|pooled)\b")


class Studies(NamedTuple):
    """Each study's name and counts. A count that could not be read is NaN."""

    names: list[str]
    events: np.ndarray
    total: np.ndarray


def read_studies(source: str | os.PathLike[str] | pd.DataFrame) -> Studies:
    """The checked studies of a CSV file, a workbook or a DataFrame."""
    if isinstance(source, pd.DataFrame):
        return _checked(
            _from_frame(source), range(1, len(source) + 1), "The table of studies", "row"
        )
    return _checked(*_from_file(Path(source)), Path(source).name, "line")


def _from_file(path: Path) -> tuple[Studies, list[int]]:
    import polars as pl

    from mortaudit.sources import text_tables

    if path.is_file():
        text_tables.refuse_large(path.name, path.stat().st_size, MAX_BYTES)
    text = text_tables.read_table(path, COLUMNS)
    lines = text.index.tolist()
    cells = [pl.Series(name, text[name].tolist(), pl.String) for name in COLUMNS]
    table = pl.DataFrame([*cells, pl.Series(text_tables.LINE, lines)])
    table = text_tables.numbers(path.name, table, COLUMNS[1:])
    events, total = (table[name].to_numpy().astype(float) for name in COLUMNS[1:])
    return Studies(table["study"].to_list(), events, total), lines


def _from_frame(frame: pd.DataFrame) -> Studies:
    frame = frame.rename(columns=lambda name: str(name).strip().lower())
    for column in COLUMNS:
        if list(frame.columns).count(column) != 1:
            raise InputError(f"The table of studies needs one column named {column}; add it.")
    events, total = (pd.to_numeric(frame[n], errors="coerce").to_numpy(float) for n in COLUMNS[1:])
    return Studies(frame["study"].astype(str).fillna("").tolist(), events, total)


def _checked(studies: Studies, rows: Sequence[int], name: str, place: str) -> Studies:
    names, events, total = studies
    if not 2 <= len(names) <= MAX_STUDIES:
        raise InputError(
            f"{name} needs from 2 to {MAX_STUDIES:,} studies, and has {len(names):,}; "
            "give a row for each study."
        )
    sums = (2 * events == events.sum()) & (2 * total == total.sum()) & (len(names) > 2)
    faults = {
        "study is empty; name the study": [not text for text in names],
        "events is not a count; write a whole number of 0 or more": (
            ~(events >= 0) | (events != events.round())
        ),
        f"total is not a sample size; write a whole number from 1 to {MAX_TOTAL:,}": (
            ~((total >= 1) & (total <= MAX_TOTAL)) | (total != total.round())
        ),
        "events is above total; correct one of them": events > total,
        "study repeats an earlier name; enter each study once": pd.Index(names).duplicated(),
        "this row is the sum of the others; remove it": (
            sums & [bool(_SUM.match(text)) for text in names]
        ),
    }
    for fault, faulty in faults.items():
        if np.any(faulty):
            raise InputError(f"{name}, {place} {rows[int(np.argmax(faulty))]}: {fault}.")
    return studies

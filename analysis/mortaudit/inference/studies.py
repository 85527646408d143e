"""Reading a table of studies: ``study``, ``events``, ``total``."""

import os
from pathlib import Path

import pandas as pd

from mortaudit.core.errors import InputError

COLUMNS = ["study", "events", "total"]
MAX_STUDIES = 5_000
MAX_BYTES = 5_000_000
MAX_TOTAL = 10**10


def read_studies(source: str | os.PathLike[str] | pd.DataFrame) -> pd.DataFrame:
    """The checked studies of a CSV file, a workbook or a DataFrame."""
    if isinstance(source, pd.DataFrame):
        return _checked(_from_frame(source), "The table of studies", "row")
    return _checked(_from_file(Path(source)), Path(source).name, "line")


def _from_file(path: Path) -> pd.DataFrame:
    import polars as pl

    from mortaudit.sources import text_tables

    if path.is_file():
        text_tables.refuse_large(path.name, path.stat().st_size, MAX_BYTES)
    text = text_tables.read_table(path, COLUMNS)[COLUMNS].reset_index(names=text_tables.LINE)
    counts = text_tables.numbers(path.name, pl.from_pandas(text), COLUMNS[1:])
    return counts.to_pandas().set_index(text_tables.LINE)


def _from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.rename(columns=lambda name: str(name).strip().lower())
    for column in COLUMNS:
        if list(frame.columns).count(column) != 1:
            raise InputError(f"The table of studies needs one column named {column}; add it.")
    columns = {
        "study": frame["study"].astype(str).fillna("").to_numpy(),
        **{
            name: pd.to_numeric(frame[name], errors="coerce").to_numpy(float)
            for name in COLUMNS[1:]
        },
    }
    return pd.DataFrame(columns, index=range(1, len(frame) + 1))


def _checked(studies: pd.DataFrame, name: str, place: str) -> pd.DataFrame:
    if not 2 <= len(studies) <= MAX_STUDIES:
        raise InputError(
            f"{name} needs from 2 to {MAX_STUDIES:,} studies, and has {len(studies):,}; "
            "give a row for each study."
        )
    events, total = (studies[column].to_numpy(float) for column in COLUMNS[1:])
    names = studies["study"]
    faults = {
        "study is empty; name the study": names == "",
        "events is not a count; write a whole number of 0 or more": ~(events >= 0)
        | (events % 1 > 0),
        f"total is not a sample size; write a whole number from 1 to {MAX_TOTAL:,}": (
            ~((total >= 1) & (total <= MAX_TOTAL)) | (total % 1 > 0)
        ),
        "events is above total; correct one of them": events > total,
        "study repeats an earlier name; enter each study once": names.duplicated(),
        "this row is the sum of the others; remove it": (
            (2 * events == events.sum()) & (2 * total == total.sum()) & (len(studies) > 2)
        )
        & names.str.contains(r"(?i)^\W*(?:total|sum|all|overall|pooled)\b"),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"{name}, {place} {studies.index[rows][0]}: {fault}.")
    return pd.DataFrame(
        {"study": names.to_numpy(), "events": events.astype(int), "total": total.astype(int)}
    )

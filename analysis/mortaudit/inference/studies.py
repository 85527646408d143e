"""Reading a table of studies: ``study``, ``events``, ``total``."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from mortaudit.core.errors import InputError

if TYPE_CHECKING:
    from mortaudit.sources.choose import Columns, Table

COLUMNS = ["study", "events", "total"]
MAX_STUDIES = 5_000
MAX_TOTAL = 10**10
MEANINGS = {
    "study": "the study's name",
    "events": "the number of events",
    "total": "the size of the sample",
}
_LABELS = ("year", "first_year", "last_year", "country", "iso3", "region", "place", "source")
_SUM = re.compile(r"(?i)\W*(?:total|sum|all|overall|pooled)\b")


class Studies(NamedTuple):
    """Each study's name and counts, and the columns that were not read. A blank count is NaN."""

    names: list[str]
    events: np.ndarray
    total: np.ndarray
    unread: list[str]


def read_studies(source: Table, columns: Columns = None) -> Studies:
    """The checked studies of a file or a frame."""
    from mortaudit.sources import study_table
    from mortaudit.sources.named_columns import LINE, numbers

    form = study_table.Form(
        "--columns", MEANINGS, COLUMNS[1:], COLUMNS, labels=_LABELS, constants_matter=False
    )
    table = study_table.read(source, form, columns)
    rows = numbers(table.name, table.text, COLUMNS[1:], unit=table.unit)
    events, total = (rows[name].to_numpy().astype(float) for name in COLUMNS[1:])
    studies = Studies(rows["study"].to_list(), events, total, table.unread)
    return _checked(studies, rows[LINE].to_list(), table.name, table.unit)


def _checked(studies: Studies, rows: list[int], name: str, place: str) -> Studies:
    names, events, total, _ = studies
    if not 2 <= len(names) <= MAX_STUDIES:
        raise InputError(
            f"{name} needs from 2 to {MAX_STUDIES:,} studies, and has {len(names):,}; "
            "give a row for each study."
        )
    sums = (2 * events == events.sum()) & (2 * total == total.sum()) & (len(names) > 2)
    faults = {
        "study is empty; name the study": [not text for text in names],
        "events is not a count; write a whole number of 0 or more": np.isnan(events),
        f"total is not a sample size; write a whole number from 1 to {MAX_TOTAL:,}": (
            ~((total >= 1) & (total <= MAX_TOTAL))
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

"""Reading a study and its target: counts and people in the same strata."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import pandas as pd

from mortaudit.core.errors import InputError
from mortaudit.core.words import listing
from mortaudit.inference.studies import MAX_TOTAL, MEANINGS
from mortaudit.sources import study_table
from mortaudit.sources.named_columns import LINE, numbers

if TYPE_CHECKING:
    from mortaudit.sources.choose import Columns, Files, Table

MAX_STRATA = 1_000
MAX_STUDIES = 100
_STUDY = study_table.Form(
    "--columns", MEANINGS, ["events", "total"], ["events", "total"], has_strata=True
)
_TARGET = study_table.Form(
    "--target-columns",
    {"population": "the number of people"},
    ["population"],
    ["population"],
    has_strata=True,
)
_TOTAL = re.compile(r"(grand |sub ?)?totals?|sum|overall|all( ages)?|both( sexes)?")


def read(
    study: Files, target: Table, columns: Columns, target_columns: Columns
) -> tuple[pd.DataFrame, pd.Series]:
    """The ``study``, ``stratum``, ``events`` and ``total`` of each cell; and people by stratum."""
    wanted = study_table.read(target, _TARGET, target_columns)
    people = _rows(wanted, _TARGET, wanted.strata.columns)
    _refuse(wanted, people, "repeats an earlier stratum; keep one", people["key"].duplicated())
    if not people["population"].sum():
        raise InputError(f"{wanted.name} has no people; fill in population.")
    spelled = people.set_index("key")["stratum"]

    parts = []
    sources = study if isinstance(study, list | tuple) else [study]
    for number, source in enumerate(sources, 1):
        table = study_table.read(source, _STUDY, columns)
        if differing := sorted(set(table.strata.columns) ^ set(wanted.strata.columns)):
            raise InputError(
                f"The study and the target need the same columns of strata, but only one has "
                f"{listing(differing)}. Add it to the other; or sum over it; or if it is no "
                f"stratum, give --columns or --target-columns ignore={differing[0]}."
            )
        rows = _rows(table, _STUDY, wanted.strata.columns)
        _check_study(table, rows, spelled)
        name = rows["study"] if len(sources) == 1 else f"{number}. " + rows["study"]
        parts.append(rows.assign(study=name, stratum=rows["key"].map(spelled)))
    if not parts or not (cells := pd.concat(parts).query("total > 0")).size:
        raise InputError("The study has no one in it; give counts under events and total.")
    if len(people) > MAX_STRATA or cells["study"].nunique() > MAX_STUDIES:
        raise InputError(
            f"The limits are {MAX_STRATA:,} strata and {MAX_STUDIES} studies; merge some."
        )
    counts = cells[["study", "stratum", "events", "total"]].reset_index(drop=True)
    return counts, people.set_index("stratum")["population"]


def _rows(table: study_table.StudyTable, form: study_table.Form, by: list[str]) -> pd.DataFrame:
    """The form's columns, each row's ``stratum``, and its ``key`` whatever the letter case."""
    counts = numbers(table.name, table.text, form.numbers, whole=form is _STUDY, unit=table.unit)
    rows, labels = counts.to_pandas(), table.strata.select(by).to_pandas()
    if rows.empty:
        raise InputError(f"{table.name} has a header but no rows; check that it was saved whole.")
    for name in form.numbers:
        _refuse(table, rows, f"{name} is blank; give its number", rows[name].isna())
        _refuse(table, rows, f"{name} is over {MAX_TOTAL:,}", rows[name] > MAX_TOTAL)
    for name, texts in labels.items():
        _refuse(table, rows, f"{name} is blank; name the stratum", texts == "")
        is_total = texts.str.lower().str.fullmatch(_TOTAL) & (texts.nunique() > 1)
        _refuse(table, rows, f"{name} is a total of other rows; remove the row", is_total)
    stratum = labels.agg(", ".join, axis=1) if by else pd.Series("everyone", rows.index)
    return rows.assign(stratum=stratum, key=stratum.str.casefold())


def _check_study(table: study_table.StudyTable, rows: pd.DataFrame, target: pd.Series) -> None:
    _refuse(table, rows, "events is above total; give counts", rows["events"] > rows["total"])
    unnamed = (rows["study"] == "") & (rows["study"] != "").any()
    _refuse(table, rows, "study is blank; name the study", unnamed)
    is_total = rows["study"].str.lower().str.fullmatch(_TOTAL) & (rows["study"].nunique() > 1)
    _refuse(table, rows, "study is a total of other rows; remove the row", is_total)
    twice = rows.duplicated(["study", "key"])
    _refuse(table, rows, "repeats an earlier stratum; keep one, or add a column study", twice)
    if (strange := ~rows["key"].isin(target.index)).any():
        unmatched = [repr(name[:40]) for name in target.drop(rows["key"], errors="ignore")[:6]]
        _refuse(
            table,
            rows,
            f"the target has no stratum {rows['stratum'][strange].iloc[0][:40]!r}"
            f"{f', but has {listing(unmatched)}' * bool(unmatched)}; spell it alike in both, or "
            "add it to the target with a population of 0",
            strange,
        )


def _refuse(
    table: study_table.StudyTable, rows: pd.DataFrame, fault: str, faulty: pd.Series
) -> None:
    if faulty.any():
        raise InputError(f"{table.name}, {table.unit} {rows[LINE][faulty].iloc[0]}: {fault}.")

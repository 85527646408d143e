"""Reading a study and its target: counts and people in the same strata."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mortaudit.core.errors import InputError
from mortaudit.core.frames import to_pandas
from mortaudit.core.words import listing
from mortaudit.inference.studies import MAX_TOTAL, MEANINGS
from mortaudit.sources import study_table
from mortaudit.sources.named_columns import LINE, numbers

if TYPE_CHECKING:
    from mortaudit.sources.choose import Columns, Files, Table

_SUM = "its counts are the sum of other rows'; remove it, or if that is chance, change one by 1"
MAX_STRATA = 1_000
MAX_STUDIES = 100
_RATES = "every total is 100,000, as for rates; give the events and the number studied"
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
_TOTAL = re.compile(
    r"(grand |sub ?)?totals?\b.*|sum|overall|pooled|all( ages| persons)?|both( sexes)?"
)
_SCALED = re.compile(r"(?i)thousands?\b|millions?\b|['(]000s?\b|\bper [0-9]")
_AGES = r"^([0-9]+) ?(?:[-–] ?([0-9]+)|\+)$"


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

    parts: list[pd.DataFrame] = []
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
        counts = rows[["key", "events", "total"]]
        if any(counts.equals(part[counts.columns]) for part in parts):
            raise InputError(f"{table.name} repeats an earlier study; give each once.")
        name = rows["study"] if len(sources) == 1 else f"{number}. " + rows["study"]
        parts.append(rows.assign(study=name, stratum=rows["key"].map(spelled)))
    if not parts or not (cells := pd.concat(parts).query("total > 0")).size:
        raise InputError("The study has no one in it; give counts under events and total.")
    if len(people) > MAX_STRATA or cells["study"].nunique() > MAX_STUDIES:
        raise InputError(
            f"The limits are {MAX_STRATA:,} strata and {MAX_STUDIES} studies; merge some."
        )
    by, studied = wanted.strata.columns, set(cells["key"])
    # Round populations add up by chance, so those of strata that were studied prove nothing.
    sums = _sums_of_others(people, by, ["population"]) & ~people["key"].isin(studied)
    _refuse(wanted, people, _SUM, sums)
    counts = cells[["study", "stratum", "events", "total"]].reset_index(drop=True)
    return counts, people.set_index("stratum")["population"]


def _rows(table: study_table.StudyTable, form: study_table.Form, by: list[str]) -> pd.DataFrame:
    """The form's columns, each row's ``stratum``, and its ``key`` whatever the letter case."""
    if scale := _SCALED.search(table.title):
        raise InputError(f"{table.name} has {scale[0]!r} in its title; give plain counts.")
    # A population may have fractions, but 500.000 and 500,000 are read as a count would be.
    grouped = table.text[form.numbers[0]].str.contains(r"^[1-9][0-9]{0,2}([.,][0-9]{3})+$").any()
    whole = form is _STUDY or bool(grouped)
    counts = numbers(table.name, table.text, form.numbers, whole=whole, unit=table.unit)
    rows, labels = (
        to_pandas(counts).astype(dict.fromkeys(form.numbers, float)),
        to_pandas(table.strata.select(by)),
    )
    if rows.empty:
        raise InputError(f"{table.name} has a header but no rows; check that it was saved whole.")
    if labels.nunique().max() > MAX_STRATA:
        raise InputError(f"{table.name} has over {MAX_STRATA:,} strata; merge some.")
    for name in form.numbers:
        _refuse(table, rows, f"{name} is blank; give its number", rows[name].isna())
        _refuse(table, rows, f"{name} is over {MAX_TOTAL:,}", rows[name] > MAX_TOTAL)
    for name, texts in labels.items():
        _refuse(table, rows, f"{name} is blank; name the stratum", texts == "")
        is_total = texts.str.lower().str.fullmatch(_TOTAL) & (texts.nunique() > 1)
        _refuse(table, rows, f"{name} is a total of other rows; remove the row", is_total)
        _refuse(table, rows, f"{name} overlaps another band; keep one of them", _overlapping(texts))
    stratum = labels.agg(", ".join, axis=1) if by else pd.Series("everyone", rows.index)
    return rows.assign(stratum=stratum, key=stratum.str.casefold()).join(labels.add_prefix("by "))


def _overlapping(labels: pd.Series) -> pd.Series:
    """Whether each label, such as ``18+``, is a band that holds all of another."""
    bands = labels.drop_duplicates().str.extract(_AGES).astype(float).dropna(subset=0)
    first, last = bands.fillna(np.inf).to_numpy().T
    holds = (first[:, None] <= first) & (last <= last[:, None]) & (last[:, None] > first)
    np.fill_diagonal(holds, False)
    return labels.isin(labels[bands.index[holds.any(axis=1)]])


def _sums_of_others(rows: pd.DataFrame, by: list[str], counts: list[str]) -> pd.Series:
    """Whether each row has a label whose counts are those of the column's other labels together."""
    faulty = pd.Series(False, rows.index)
    for column in [*(f"by {name}" for name in by), *rows.filter(["study"])]:
        sums = rows.groupby(column)[counts].sum()
        halves = sums.index[(2 * sums == sums.sum()).all(axis=1) & (len(sums) > 2)]
        faulty |= rows[column].isin(halves)
    return faulty


def _check_study(table: study_table.StudyTable, rows: pd.DataFrame, target: pd.Series) -> None:
    _refuse(table, rows, "events is above total; give counts", rows["events"] > rows["total"])
    unnamed = (rows["study"] == "") & (rows["study"] != "").any()
    _refuse(table, rows, "study is blank; name the study", unnamed)
    is_total = rows["study"].str.lower().str.fullmatch(_TOTAL) & (rows["study"].nunique() > 1)
    _refuse(table, rows, "study is a total of other rows; remove the row", is_total)
    if rows["events"].any():
        sums = _sums_of_others(rows, table.strata.columns, ["events", "total"])
        _refuse(table, rows, _SUM, sums)
    _refuse(table, rows, _RATES, (rows["total"] == 100_000) & (rows["total"].nunique() == 1))
    twice = rows.duplicated(["study", "key"])
    _refuse(table, rows, "repeats an earlier stratum; keep one, or add a column study", twice)
    if (strange := ~rows["key"].isin(target.index)).any():
        unmatched = [repr(name[:40]) for name in target.drop(rows["key"], errors="ignore")[:6]]
        _refuse(
            table,
            rows,
            f"the target has no stratum {rows['stratum'][strange].iloc[0][:40]!r}"
            f"{f', but has {listing(unmatched)}' * bool(unmatched)}; spell it alike in both, "
            "add it to the target with a population of 0, or ignore a column that is no stratum",
            strange,
        )


def _refuse(
    table: study_table.StudyTable, rows: pd.DataFrame, fault: str, faulty: pd.Series
) -> None:
    if faulty.any():
        raise InputError(f"{table.name}, {table.unit} {rows[LINE][faulty].iloc[0]}: {fault}.")

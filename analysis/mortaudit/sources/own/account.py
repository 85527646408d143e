"""The account of a file's rows: which were used, and what was wrong with any."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.core.words import counted, listing
from mortaudit.sources.dataset import Dataset, Reading
from mortaudit.sources.own import cause_axis, cells, columns
from mortaudit.sources.own.columns import Plan
from mortaudit.sources.own.entries import TOTAL_ROW, Entries
from mortaudit.sources.own.totals import Resolved

_PLACE = ["iso3", "year", "line"]
_MOST_EXCESS = 0.05


def reading(plan: Plan, entries: Entries, resolved: Resolved | None) -> Reading:
    """What became of each row."""
    found = entries.cells
    left_out = dict(found.left_out)
    if resolved is not None and len(resolved.checks):
        left_out[TOTAL_ROW] = resolved.checks
    last = max([found.lines.max(), *(lines.max() for lines in left_out.values())])
    lacking = cause_axis.uncoded(entries.axes["cause"])
    repeats, duplicates, mismatches = _repeats(plan, entries), None, None
    if repeats is not None:
        lines = _dated(entries, repeats).group_by("iso3", "year", "line")
        duplicates = lines.agg(deaths=pl.sum("low").cast(pl.Int64)).sort("line")
    if resolved is not None:
        counts = pl.col("stated", "parts").cast(pl.Int64)
        mismatches = _named(resolved.mismatches, entries).select(*_PLACE, counts).sort("line")
    return Reading(
        rows=int(last) - plan.header - 1,
        records=plan.records,
        left_out=left_out,
        uncoded=_dated(entries, lacking & (found.low > 0)).select(_PLACE).sort("line"),
        duplicates=duplicates,
        mismatches=mismatches,
        hides="hides" in found.stated,
    )


def refuse_double_counting(data: Dataset) -> None:
    """Rows that far exceed the file's own totals hold subtotals that could not be recognised."""
    if data.reading is None or (totals := data.reading.mismatches) is None:
        return
    over = totals.filter(pl.col("parts") > pl.col("stated"))
    if (over["parts"] - over["stated"]).sum() > _MOST_EXCESS * float(
        data.slices["listed_min"].sum()
    ):
        line, stated, parts = over.select("line", "stated", "parts").row(0)
        raise InputError(
            f"{data.name}, line {line}: the total is {stated:,}, but its parts sum to {parts:,}; "
            "remove the rows that are subtotals or repeats, or correct the total."
        )


def _dated(entries: Entries, chosen: np.ndarray) -> pl.DataFrame:
    return _named(entries.frame(np.flatnonzero(chosen)), entries)


def _named(rows: pl.DataFrame, entries: Entries) -> pl.DataFrame:
    """Add ``iso3``, and ``year`` as a number. A total over years counts under the last."""
    last_years = [window[1] for window in entries.axes["year"].values[1:]]
    years = pl.Series([max(last_years), *last_years], dtype=pl.Int32)
    countries = pl.Series([None, *entries.axes["country"].values[1:]], dtype=pl.String)
    return rows.with_columns(
        iso3=countries.gather(rows["country"]), year=years.gather(rows["year"])
    )


def _repeats(plan: Plan, entries: Entries) -> np.ndarray | None:
    """Which entries repeat an earlier one; None for records with nothing to tell them apart."""
    found = entries.cells
    if plan.records:
        if found.identifiers is None:
            return None
        # Registers often number their certificates afresh in each year and region.
        places = (entries.axes[key].ids for key in ("country", "year", "region"))
        keys = cells.hashed([found.identifiers, *places], len(found.lines))
        ordered = np.sort(keys)
        twice = ordered[1:][ordered[1:] == ordered[:-1]]
        repeats = np.zeros(len(keys), bool)
        if len(twice):
            rows = np.flatnonzero(
                pl.Series(keys).is_in(pl.Series(twice).implode()).to_numpy()
                & (found.identifiers != 0)
            )
            repeats[rows] = ~pl.Series(keys[rows]).is_first_distinct().to_numpy()
        return repeats
    # As written, since two ages or two national subdivisions may share a node.
    written = {role: column.codes for role, column in found.labels.items()}
    labelled = pl.DataFrame(written | {"detail": found.detail}).to_struct()
    return ~labelled.is_first_distinct().to_numpy() & (found.low > 0)


def remarks(name: str, plan: Plan, read: Reading) -> Iterator[str]:
    """What every result from this file should say of its rows, with no count and no line."""
    if read.records:
        yield f"Each row of {name} is read as one death."
    elif not plan.layout and (unused := [plan.names[i][:30] for i in plan.unused if plan.names[i]]):
        yield f"Counts are summed over the columns that are not read: {listing(unused[:8])}."
    if not plan.layout and (guessed := columns.guesses(plan)):
        yield f"If these columns are rightly guessed, add them to {columns.option(guessed)}."


def told(name: str, read: Reading, *more: str) -> Reading:
    """The reading with its account, in which are the counts of rows and their lines."""
    return replace(read, account=(*_account(name, read), *more))


def _account(name: str, read: Reading) -> Iterator[str]:
    if reasons := {why: lines for why, lines in read.left_out.items() if why != cells.EMPTY}:
        parts = listing(f"{len(n):,} ({why}; first at line {n[0]})" for why, n in reasons.items())
        rows = counted(read.rows, "row")
        yield f"Of {rows} in {name}, {read.used:,} went into the counts. Set aside: {parts}."
    over, totals = pl.col("stated") > pl.col("parts"), read.mismatches
    faults = {
        "A cause cannot be read {}; such deaths count in all causes only.": read.uncoded,
        "An earlier row is repeated {}; all are counted.": (
            None if read.who_layout else read.duplicates
        ),
    }
    if totals is not None:
        faults |= {
            "Totals count deaths that no row shows {}, so a count that those deaths could belong "
            "to is given as bounds.": totals.filter(over),
            "Totals are less than their parts {}; the parts are used.": totals.filter(~over),
        }
    for sentence, found in faults.items():
        if found is not None and found.height:
            yield sentence.format(f"(first at line {found['line'][0]})")

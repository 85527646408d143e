"""The account of a table's rows: which were used, and what was wrong with any."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from mortaudit.core.words import counted, listing
from mortaudit.sources.dataset import Reading
from mortaudit.sources.own import axes, cells
from mortaudit.sources.own.cause_labels import NO_CODE
from mortaudit.sources.own.entries import Entries, heights
from mortaudit.sources.own.table import Column, combined, spread

TOTAL_ROW = "a total, checked against its parts"
_PLACE = ["iso3", "year", "line"]


def reading(read: Entries, mismatches: pl.DataFrame | None, in_full: bool) -> Reading:
    """What became of each row. Only ``in_full`` are records searched for repeats."""
    written, table, cause = read.cells, read.cells.table, read.axes["cause"]
    left_out = dict(written.left_out)
    if mismatches is not None:
        is_total = np.any([axis.heights[axis.ids] > 0 for axis in read.axes.values()], axis=0)
        checks = np.setdiff1d(
            *(written.positions(np.flatnonzero(mask)) for mask in (is_total, ~is_total))
        )
        left_out |= {TOTAL_ROW: checks} if len(checks) and not is_total.all() else {}
        if read.layout.get("selected") == "yes":  # Some causes need not reach the total of all.
            over_causes = heights(mismatches, {"cause": cause})[:, 0] > 0
            mismatches = mismatches.filter(
                ~(pl.lit(pl.Series(over_causes)) & (pl.col("stated") > pl.col("parts")))
            )
        mismatches = _named(mismatches.filter(pl.col("row") >= 0), read).select(
            *_PLACE, pl.col("stated", "parts").round().cast(pl.Int64)
        )
    lacking = spread(
        np.array([bool(n) and cause.values[n].text == NO_CODE for n in cause.nodes]),
        cause.column.codes,
    )
    uncoded = (
        np.flatnonzero(lacking if written.low is None else lacking & (written.low > 0))
        if cells.any_true(lacking)
        else np.zeros(0, int)
    )
    duplicates = None
    if (repeats := _repeats(read, in_full)) is not None:
        deaths = np.ones(len(repeats)) if written.low is None else written.low[repeats]
        lines = _named(read.line_up(repeats).with_columns(deaths=deaths), read)
        duplicates = lines.group_by(_PLACE, maintain_order=True).agg(
            pl.sum("deaths").cast(pl.Int64)
        )
    account = Reading(
        rows=len(table),
        records=written.low is None,
        left_out={why: table.lines(rows) for why, rows in left_out.items()},
        uncoded=_named(read.line_up(uncoded), read).select(_PLACE),
        duplicates=duplicates,
        mismatches=mismatches,
        hides=bool(read.layout.get("hidden")),
    )
    return told(table.name, account, *_slips(read))


def _named(rows: pl.DataFrame, read: Entries) -> pl.DataFrame:
    """Add ``iso3`` and ``line``, and ``year`` as a number. A total over years counts under the last."""
    last_years = [window[1] for window in read.axes["year"].values[1:]]
    return rows.with_columns(
        iso3=pl.Series([None, *read.axes["country"].values[1:]], dtype=pl.String).gather(
            rows["country"]
        ),
        year=pl.Series([max(last_years), *last_years], dtype=pl.Int32).gather(rows["year"]),
        line=read.cells.table.lines(rows["row"].to_numpy()),
    ).sort("row")


def _repeats(read: Entries, in_full: bool) -> np.ndarray | None:
    """The entries that repeat an earlier one; None for records with nothing to tell them apart."""
    written = read.cells
    if written.low is not None:
        # As written, since two ages or two national subdivisions may share a node.
        labelled = (column for columns in written.labels.values() for column in columns.values())
        keys, counts = combined(labelled, len(written))[0], written.low > 0
        return np.flatnonzero(
            ~pl.Series(keys).is_first_distinct().to_numpy()
            & counts
            & (not read.layout.get("repeats"))
        )
    if not (in_full and (names := read.layout.named("id"))):
        return None
    identifiers = written.table.hashes(names[0])[
        slice(None) if written.rows is None else written.rows
    ]
    keys = identifiers.copy()
    for key in (
        "country",
        "year",
        "region",
    ):  # Registers often number their certificates afresh in each.
        keys *= np.uint64(1_000_003)
        np.add(keys, read.axes[key].ids, out=keys, casting="unsafe", dtype=np.uint64)
    ordered = np.sort(keys)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    rows = (
        np.flatnonzero(
            pl.Series(keys).is_in(pl.Series(twice).implode()).to_numpy() & (identifiers != 0)
        )
        if len(twice)
        else twice.astype(int)
    )
    return rows[~pl.Series(keys[rows]).is_first_distinct().to_numpy()]


def _slips(read: Entries) -> Iterator[str]:
    for role in (role for role in ("sex", "age") if role in read.cells.labels):
        column = read.axes[role].column
        meanings = (
            axes.sex_meanings(column)
            if role == "sex"
            else axes.age_meanings(column, read.cells, read.layout)
        )
        if None in meanings:
            rows = np.unique(
                read.cells.positions(
                    np.flatnonzero(Column(column.codes, meanings).map(lambda one: one is None))
                )
            )
            yield f"The {role} cannot be read, and counts as unknown, in {counted(len(rows), 'row')} (first at {read.cells.table.place(rows[0])})."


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
            "Totals are less than their parts {}; a printed total is used where it answers the question.": totals.filter(
                ~over
            ),
        }
    for sentence, found in faults.items():
        if found is not None and found.height:
            yield sentence.format(f"(first at line {found['line'][0]})")

"""The account of a file's rows: which were used, and what was wrong with any."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl

from mortaudit.core.words import counted, listing
from mortaudit.sources.dataset import Reading
from mortaudit.sources.own import cause_axis, cells, columns
from mortaudit.sources.own.columns import Plan
from mortaudit.sources.own.entries import TOTAL_ROW, Entries
from mortaudit.sources.own.totals import Resolved


def reading(plan: Plan, entries: Entries, resolved: Resolved | None) -> Reading:
    """What became of each row."""
    found, frame = entries.cells, entries.frame()
    left_out = dict(found.left_out)
    if resolved is not None and len(resolved.checks):
        left_out[TOTAL_ROW] = resolved.checks
    last = max([found.lines.max(), *(lines.max() for lines in left_out.values())])
    lacking = cause_axis.uncoded(entries.axes["cause"])
    causes = found.labels["cause"]
    written = pl.Series("text", causes.texts, pl.String).gather(causes.codes[lacking])
    uncoded = frame.filter(lacking).with_columns(written).filter(pl.col("low") > 0)
    repeats = _repeats(plan, entries)
    return Reading(
        rows=int(last) - plan.header - 1,
        columns={role: plan.names[i] for role, i in plan.roles.items() if role != "kind"},
        records=plan.records,
        left_out=left_out,
        uncoded=_dated(uncoded, entries).select(
            "iso3", "year", "line", "text", deaths=pl.col("low").cast(pl.Int64)
        ),
        duplicates=None
        if repeats is None
        else _dated(frame.filter(repeats), entries)
        .group_by("iso3", "year", "line")
        .agg(deaths=pl.sum("low").cast(pl.Int64))
        .sort("line"),
        mismatches=None
        if resolved is None
        else _dated(resolved.mismatches, entries)
        .select("iso3", "year", "line", pl.col("stated", "parts").cast(pl.Int64))
        .sort("line"),
        hides="hides" in found.stated,
    )


def _dated(rows: pl.DataFrame, entries: Entries) -> pl.DataFrame:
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
        keys = found.identifiers.copy()
        for key in ("country", "year", "region"):
            keys *= np.uint64(1_000_003)
            keys += entries.axes[key].ids.astype(np.uint64)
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
    rows = pl.DataFrame(written | {"detail": found.detail})
    return rows.select(~pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy() & (
        found.low > 0
    )


def remarks(name: str, plan: Plan, read: Reading) -> Iterator[str]:
    """What every result from this file should say of its rows."""
    reasons = {why: lines for why, lines in read.left_out.items() if why != cells.EMPTY}
    if reasons:
        parts = [
            f"{len(lines):,} ({why}; first at line {lines[0]})" for why, lines in reasons.items()
        ]
        yield f"Of {counted(read.rows, 'row')} in {name}, {read.used:,} are used. Set aside: {listing(parts)}."
    if read.records:
        yield f"Each row of {name} is read as one death."
    if not plan.layout and (guessed := columns.guesses(plan)):
        yield f"Some columns are not used; if these are right, add them to {columns.option(guessed)}."
    if read.uncoded is not None and read.uncoded.height:
        yield (
            f"The cause cannot be read in {counted(read.uncoded['line'].n_unique(), 'row')} (first at line "
            f"{read.uncoded['line'][0]}); those deaths count in all causes only."
        )
    if read.duplicates is not None and read.duplicates.height:
        yield (
            f"An earlier row is repeated by {counted(read.duplicates.height, 'row')} (first at line "
            f"{read.duplicates['line'][0]}); all are counted."
        )
    if read.mismatches is not None:
        over = pl.col("stated") > pl.col("parts")
        if (short := read.mismatches.filter(over)).height:
            yield (
                f"Totals count deaths that no row shows (first at line {short['line'][0]}), so a "
                "count that those deaths could belong to is given as bounds."
            )
        if (excess := read.mismatches.filter(~over)).height:
            yield f"Some totals are less than their parts (first at line {excess['line'][0]}); the parts are used."

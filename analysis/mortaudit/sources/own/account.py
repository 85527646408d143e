"""The account of a table's rows: which were used, and what was wrong with any."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from mortaudit.core.words import counted, listing
from mortaudit.sources.dataset import Reading
from mortaudit.sources.own import axes, cells
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.cause_labels import NO_CODE, Cause
from mortaudit.sources.own.entries import Entries, heights, hidden_deaths
from mortaudit.sources.own.table import Column, combined, spread

TOTAL_ROW = "a total, checked against its parts"
_PLACE = ["iso3", "year", "region", "line"]


def reading(read: Entries, mismatches: pl.DataFrame | None, in_full: bool) -> Reading:
    """What became of each row. Only ``in_full`` are records searched for repeats."""
    written, table = read.cells, read.cells.table
    left_out = dict(written.left_out)
    if mismatches is not None and len(checks := _total_rows(read)):
        left_out[TOTAL_ROW] = checks
    account = Reading(
        rows=len(table),
        records=written.low is None,
        left_out={why: table.lines(rows) for why, rows in left_out.items()},
        uncoded=_named(read.line_up(_uncoded(read)), read).select(_PLACE),
        duplicates=_duplicates(read, in_full),
        mismatches=None if mismatches is None else _differing(read, mismatches),
        entries=partial(_described, read) if in_full else None,
        cells=table.cells_of if in_full else None,
        hides=bool(hidden_deaths(read.layout)),
    )
    return told(table.name, account, *_slips(read))


def _total_rows(read: Entries) -> np.ndarray:
    """The rows that hold nothing but totals, unless that is all of them."""
    is_total = np.any([axis.heights[axis.ids] > 0 for axis in read.axes.values()], axis=0)
    totals, parts = (read.cells.positions(np.flatnonzero(mask)) for mask in (is_total, ~is_total))
    return np.setdiff1d(totals, parts) if len(parts) else parts


def _differing(read: Entries, mismatches: pl.DataFrame) -> pl.DataFrame:
    if read.layout.get("selected") == "yes":  # Some causes need not reach the total of all.
        over_causes = heights(mismatches, {"cause": read.axes["cause"]})[:, 0] > 0
        short = pl.col("stated") > pl.col("parts")
        mismatches = mismatches.filter(~(pl.lit(pl.Series(over_causes)) & short))
    printed = _named(mismatches.filter(pl.col("row") >= 0), read)
    return printed.select(*_PLACE, pl.col("stated", "parts").round().cast(pl.Int64))


def _uncoded(read: Entries) -> np.ndarray:
    """The entries that have deaths, and no cause that can be read."""
    cause, deaths = read.axes["cause"], read.cells.low
    no_code = np.array([bool(n) and cause.values[n].text == NO_CODE for n in cause.nodes])
    if not cells.any_true(lacking := spread(no_code, cause.column.codes)):
        return np.zeros(0, int)
    return np.flatnonzero(lacking if deaths is None else lacking & (deaths > 0))


def _named(rows: pl.DataFrame, read: Entries) -> pl.DataFrame:
    """Add ``iso3``, ``region``, ``line`` and ``year``, which for a total over years is the last."""
    countries = pl.Series([None, *read.axes["country"].values[1:]], dtype=pl.String)
    last_years = [window[1] for window in read.axes["year"].values[1:]]
    return rows.with_columns(
        iso3=countries.gather(rows["country"]),
        year=pl.Series([max(last_years), *last_years], dtype=pl.Int32).gather(rows["year"]),
        region=_names(read, "region", str).cast(pl.String).gather(rows["region"]),
        line=read.cells.table.lines(rows["row"].to_numpy()),
    ).sort("row")


def _names(read: Entries, axis: str, kind: type, part: str = "") -> pl.Series:
    """What each node of an axis means, or one ``part`` of that; null for a total or unknown."""
    values = [value if isinstance(value, kind) else None for value in read.axes[axis].values]
    return pl.Series([value and getattr(value, part, value) for value in values], strict=False)


def _described(read: Entries) -> pl.DataFrame:
    """See ``Reading.entries``."""
    deaths = np.ones(len(read.cells)) if read.cells.low is None else read.cells.low
    is_total = np.any([axis.heights[axis.ids] > 0 for axis in read.axes.values()], axis=0)
    chosen = np.flatnonzero((deaths > 0) & ~(is_total & (not is_total.all())))
    parts: dict[str, tuple] = {
        "sex": ("sex", str),
        "first_age": ("age", Band, "start"),
        "end_age": ("age", Band, "end"),
        "revision": ("cause", Cause, "revision"),
        "cause": ("cause", Cause, "text"),
    }
    labels = {
        name: _names(read, *part).gather(read.axes[part[0]].ids[chosen])
        for name, part in parts.items()
    }
    return _named(read.line_up(chosen).with_columns(**labels), read)


def _duplicates(read: Entries, in_full: bool) -> pl.DataFrame | None:
    """The deaths in each line that repeats another; None for records with no identifier."""
    if (counts := read.cells.low) is not None:
        repeats = _repeated_labels(read.cells) & (counts > 0) & (not read.layout.get("repeats"))
        lines = read.line_up(np.flatnonzero(repeats)).with_columns(deaths=counts[repeats])
    elif in_full and (names := read.layout.named("id")):
        lines = read.line_up(_repeated_records(read, names[0])).with_columns(deaths=1)
    else:
        return None
    by_line = _named(lines, read).group_by(_PLACE, maintain_order=True)
    return by_line.agg(pl.sum("deaths").cast(pl.Int64))


def _repeated_labels(written: cells.Cells) -> np.ndarray:
    """Labels are compared as written, since two ages or two subdivisions may share a node."""
    labelled = (column for columns in written.labels.values() for column in columns.values())
    return ~pl.Series(combined(labelled, len(written))[0]).is_first_distinct().to_numpy()


def _repeated_records(read: Entries, name: str) -> np.ndarray:
    """Registers often number their certificates afresh in each country, year and region."""
    written = read.cells
    identifiers = written.table.hashes(name)[slice(None) if written.rows is None else written.rows]
    keys = identifiers.copy()
    for key in ("country", "year", "region"):
        keys *= np.uint64(1_000_003)
        np.add(keys, read.axes[key].ids, out=keys, casting="unsafe", dtype=np.uint64)
    ordered = np.sort(keys)
    if not len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
        return twice.astype(int)
    among = pl.Series(keys).is_in(pl.Series(twice).implode()).to_numpy()
    rows = np.flatnonzero(among & (identifiers != 0))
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
            unread = Column(column.codes, meanings).map(lambda one: one is None)
            rows = np.unique(read.cells.positions(np.flatnonzero(unread)))
            yield (
                f"The {role} cannot be read, and counts as unknown, in "
                f"{counted(len(rows), 'row')} (first at {read.cells.table.place(rows[0])})."
            )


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
        "An earlier row is repeated {}; all are counted.": read.duplicates,
    }
    if totals is not None:
        faults |= {
            "Totals count deaths that no row shows {}, so a count that those deaths could belong "
            "to is given as bounds.": totals.filter(over),
            "Totals are less than their parts {}; a printed total is used where it answers the "
            "question.": totals.filter(~over),
        }
    for sentence, found in faults.items():
        if found is not None and found.height:
            yield sentence.format(f"(first at line {found['line'][0]})")

"""A user's file in the layout of WHO's raw files."""

import numpy as np
import polars as pl

from mortaudit.codes import ranges
from mortaudit.codes.lists import LISTS
from mortaudit.core.errors import InputError
from mortaudit.sources import irregular, table, who_layout
from mortaudit.sources.dataset import Dataset, Reading
from mortaudit.sources.named_columns import LINE, column_key
from mortaudit.sources.own import account, cells
from mortaudit.sources.own.cause_labels import union
from mortaudit.sources.own.propose import scope
from mortaudit.sources.own.table import BEYOND, Table
from mortaudit.sources.slices import completed


def has_deaths(source: Table) -> bool:
    """Whether a table has the columns of WHO's deaths."""
    return set(who_layout.DEATH_COLUMNS) <= set(map(column_key, source.headers))


def has_population(source: Table) -> bool:
    """Whether a table has the columns of WHO's population."""
    return set(who_layout.HEADERS["population"]) <= set(map(column_key, source.headers))


def _text(source: Table, wanted: list[str]) -> pl.DataFrame:
    """The wanted columns of WHO's, as text, with ``LINE``."""
    names = {column_key(name): name for name in source.headers}
    source.load([names[key] for key in wanted])
    if len(long := np.flatnonzero(source[BEYOND].map(bool))):
        raise InputError(
            f"{source.name}, {source.place(long[0])}, has more cells than the header; "
            "`ingest` can mend that."
        )
    columns = {key: source[names[key]] for key in wanted}
    series = [
        pl.Series(key, column.texts, pl.String).gather(column.codes.copy())
        for key, column in columns.items()
    ]
    return pl.DataFrame([*series, pl.Series(LINE, source.lines(np.arange(len(source))))])


def population(source: Table) -> pl.DataFrame:
    """The denominators, as ``people.from_entries`` gives them."""
    text = _text(source, who_layout.HEADERS["population"]).filter(pl.col("country") != "")
    return who_layout.population(source.name, text).with_columns(first="year")


def read(source: Table) -> Dataset:
    """The data set, with its rows settled and its slices completed as in a release."""
    written = _text(source, who_layout.DEATH_COLUMNS)
    filled = written.select(pl.sum_horizontal(pl.exclude(LINE) != "")).to_series()
    kept = written.filter(filled > 1)
    as_written = who_layout.deaths_from_text(source.name, kept).cast(table.SCHEMA)
    rows, mended = irregular.settle(as_written.with_columns(line=kept[LINE]))
    present = table.causes_present(rows)
    covers = {
        name: ranges.as_text(
            scope.causes_held(
                union(ranges.covered_by(c, LISTS[name].revision) for c in causes),
                LISTS[name].revision,
            ),
            LISTS[name].revision,
        )
        for name, causes in present.items()
        if LISTS[name].detailed
    }
    slices = table.index(rows, present)
    doubts = irregular.set_aside(mended).height
    # A country's own codes say what it covers; another country's cannot.
    one_country = slices["iso3"].n_unique() == 1 and not slices["total"].count() and not doubts
    covered = pl.col("list").replace_strict(covers if one_country else {}, default="")
    lines = written[LINE].to_numpy()
    left_out = {cells.EMPTY: lines[filled == 0], cells.NOTE: lines[filled == 1]}
    reading = Reading(
        rows=written.height,
        left_out={why: found for why, found in left_out.items() if len(found)},
    )
    return Dataset(
        name=source.name,
        rows=rows.lazy(),
        slices=completed(slices, covered, name=source.name),
        irregular=mended,
        causes=present,
        worldwide=False,
        confidential=True,
        reading=account.told(source.name, reading),
    )

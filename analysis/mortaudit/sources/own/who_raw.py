"""A user's file in the layout of WHO's raw files."""

from __future__ import annotations

import numpy as np
import polars as pl

from mortaudit.codes import ranges
from mortaudit.codes.lists import LISTS
from mortaudit.sources import irregular, table, text_tables, who_layout
from mortaudit.sources.dataset import Dataset, Reading, SourceFile
from mortaudit.sources.own import cells, files, scope
from mortaudit.sources.own.columns import Plan
from mortaudit.sources.own.texts import read_columns
from mortaudit.sources.slices import completed
from mortaudit.sources.text_tables import LINE


def text(name: str, plan: Plan, wanted: list[str]) -> pl.DataFrame:
    """The wanted columns of WHO's, as text, with ``LINE``."""
    keys = list(map(text_tables.column_key, plan.names))
    positions = [keys.index(key) for key in wanted]
    found, _ = read_columns(name, plan.sheet, plan.header, positions)
    series = [
        pl.Series(key, found[i].texts, pl.String).gather(found[i].codes)
        for key, i in zip(wanted, positions, strict=True)
    ]
    return pl.DataFrame(series).with_row_index(LINE, plan.header + 2)


def read(source: files.Opened, plan: Plan) -> Dataset:
    """The data set, with its rows settled and its slices completed as in a release."""
    written = text(source.name, plan, who_layout.DEATH_COLUMNS)
    filled = written.select(pl.sum_horizontal(pl.exclude(LINE) != "")).to_series()
    kept = written.filter(filled > 1)
    numbers = text_tables.numbers(source.name, kept, who_layout.DEATH_NUMBERS)
    as_written = who_layout.deaths(source.name, numbers).cast(table.SCHEMA)
    rows, mended = irregular.settle(as_written.with_columns(line=kept[LINE]))
    present = table.causes_present(rows)
    covers = {
        name: ranges.as_text(
            scope.causes_held(
                scope.union(ranges.covered_by(c, LISTS[name].revision) for c in causes),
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
        who_layout=True,
        rows=written.height,
        left_out={why: found for why, found in left_out.items() if len(found)},
        duplicates=irregular.repeats(mended),
    )
    return Dataset(
        name=source.name,
        rows=rows.lazy(),
        slices=completed(slices, covered),
        irregular=mended,
        causes=present,
        files=(SourceFile(source.name, source.sha256, int(np.sum(filled.to_numpy() > 1))),),
        reading=reading,
    )

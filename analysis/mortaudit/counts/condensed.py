"""The rows of condensed lists in which an absence means zero, or a zero means absence."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import polars as pl

from mortaudit.codes.lists import LISTS, categories, rows_merged_in
from mortaudit.codes.ranges import Codes
from mortaudit.codes.sets import ALL, CodeSet, impossible_for
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.table import SLICE

OVERLAP = "the row for all injuries may or may not include those given with their cause"
_ROW = [*SLICE, "list", "cause"]


def overlap() -> pl.Expr:
    """The injuries of a slice that may be both in its row for all injuries and in other rows."""
    lumped = pl.col("lumped")
    specified = pl.col("external") - lumped
    return pl.when(lumped != specified).then(pl.min_horizontal(lumped, specified)).otherwise(0)


def as_meant(data: Dataset, slices: pl.DataFrame, causes: Collection[CodeSet]) -> Dataset:
    """The data without misleading rows, and with a zero for each row that a sex cannot have."""
    rows = data.rows
    for name in slices["list"].unique().sort():
        if LISTS[name].detailed:
            continue
        parts = (c.codes.get(LISTS[name].revision, Codes()) for c in causes if c is not ALL)
        asked = Codes.of(span for codes in parts for span in codes.spans)
        for misleading in _misleading(data, name, asked):
            rows = rows.join(misleading.lazy(), _ROW, "anti")
        for zeros in _impossible(data, slices, name, asked):
            rows = pl.concat([rows, zeros])
    return data if rows is data.rows else replace(data, rows=rows)


def _misleading(data: Dataset, name: str, asked: Codes) -> Iterator[pl.DataFrame]:
    """Zeros under a merged row that holds their deaths, and merged rows less than their parts."""
    for merged in (*LISTS[name].lump, *LISTS[name].merged):
        if merged not in data.causes.get(name, ()) or not categories(name)[merged] & asked:
            continue
        deaths, is_merged = pl.col("deaths_min"), pl.col("cause") == merged
        largest, inner = rows_merged_in(merged, name)
        senders = data.rows.filter(is_merged, list=name).select(SLICE)
        rows = data.rows.filter(pl.col("cause").is_in([merged, *inner]), list=name)
        rows = rows.select(*_ROW, "deaths_min", "deaths_max").join(senders, SLICE, "semi")
        whole = (deaths * is_merged).sum().over(SLICE)
        parts = (deaths * pl.col("cause").is_in(list(largest))).sum().over(SLICE)
        empty = pl.col("deaths_max") == 0
        yield (
            rows.collect()
            .filter(pl.when(is_merged).then(whole < parts).otherwise(empty & (whole > parts)))
            .select(_ROW)
        )


def _impossible(
    data: Dataset, slices: pl.DataFrame, name: str, asked: Codes
) -> Iterator[pl.LazyFrame]:
    """Rows of no deaths, where a slice lacks a cause that its sex cannot die of."""
    for sex, cause in impossible_for().items():
        impossible = cause.codes[LISTS[name].revision]
        if not impossible & asked:
            continue
        names = [row for row, codes in categories(name).items() if codes <= impossible]
        wanted = pl.DataFrame({"cause": names}, {"cause": pl.String})
        sent = data.rows.filter(pl.col("cause").is_in(names), list=name, sex=sex).select(_ROW)
        rows = slices.filter(list=name, sex=sex).select(*SLICE, "list").join(wanted, how="cross")
        yield (
            rows.join(sent.collect(), _ROW, "anti")
            .lazy()
            .select(
                (pl.col(column) if column in _ROW else pl.lit(0)).cast(kind).alias(column)
                for column, kind in data.rows.collect_schema().items()
            )
        )

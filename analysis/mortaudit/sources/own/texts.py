"""A sheet's columns, each held as its distinct texts and a number for each row.

So each spelling is read once, however many millions of rows repeat it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.core.threads import in_order
from mortaudit.sources.own.files import Sheet, refuse_long

_TIME = r"^([0-9][0-9/.-]{7,9})[ T][0-9]{1,2}:[0-9]{2}.*"
"""A time of day would make every row's date a different text."""


def spread(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """``values[codes]``, and far quicker in the usual case that all the values are one."""
    if len(values) and (values == values[0]).all():
        return np.full(len(codes), values[0]) if values[0] else np.zeros(len(codes), values.dtype)
    return values[codes]


@dataclass(frozen=True)
class Column:
    """The text of row ``i`` is ``texts[codes[i]]``."""

    codes: np.ndarray
    texts: list[str]

    def map(self, meaning: Callable[[str], Any], dtype: type = bool) -> np.ndarray:
        """What each row means."""
        return spread(np.array([meaning(text) for text in self.texts], dtype), self.codes)

    def take(self, rows: np.ndarray) -> Column:
        """The chosen rows, without the texts that they no longer use."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        renumbered = (np.cumsum(used) - 1).astype(np.int32)
        return Column(renumbered[codes], [self.texts[code] for code in np.flatnonzero(used)])

    def replaced(self, rows: np.ndarray, text: str) -> Column:
        """The column with ``text`` in the chosen rows."""
        if not rows.any():
            return self
        codes = np.where(rows, len(self.texts), self.codes)
        return Column(codes, [*self.texts, text]).take(np.arange(len(codes)))

    @staticmethod
    def constant(text: str, length: int) -> Column:
        """One text in every row."""
        return Column(np.zeros(length, np.int32), [text])


def read_columns(
    name: str, sheet: Sheet, header: int, wanted: Sequence[int], identifier: int | None = None
) -> tuple[dict[int, Column], np.ndarray | None]:
    """The wanted columns below the header, and a hash of each row's identifier (0 if blank)."""
    width = len(sheet.top[header])
    kinds = {str(position): pl.Categorical(pl.Categories.random()) for position in wanted}
    timed = {
        str(i)
        for row in sheet.top[header + 1 :][:20]
        for i, t in enumerate(row)
        if re.search(_TIME, t)
    }
    coded = [
        (pl.col(key).str.replace(_TIME, "$1") if key in timed else pl.col(key))
        .fill_null("")
        .cast(kind)
        for key, kind in kinds.items()
    ]
    if identifier is not None:
        text = pl.col(str(identifier)).str.strip_chars()
        coded.append(pl.when(text != "").then(text.hash()).otherwise(0).alias("id"))
    read = sorted({*wanted, *([] if identifier is None else [identifier])})
    beyond = (pl.col(f"^{width}$").str.strip_chars() != "").alias("beyond")
    parts, rows = [], 0
    try:
        batches = (batch.select(*coded, beyond) for batch in sheet.batches(header, width, read))
        for part in in_order(partial(_collect, batch) for batch in batches):
            parts.append(part)
            refuse_long(name, rows := rows + part.height)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{name} {sheet.fault}.") from error
    if not rows:
        raise InputError(f"{name} has a header but no rows; check that it was saved whole.")
    table = pl.concat(parts)
    if "beyond" in table and len(long := table["beyond"].arg_true()):
        raise InputError(
            f"{name}, line {header + 2 + long[0]}, has more cells than the header; put quotes "
            "around any value that holds the separator."
        )
    found = in_order(partial(_column, table[str(position)]) for position in wanted)
    identifiers = None if identifier is None else table["id"].to_numpy()
    return dict(zip(wanted, found, strict=True)), identifiers


def _collect(batch: pl.LazyFrame) -> pl.DataFrame:
    return batch.collect(engine="streaming")


def _column(values: pl.Series) -> Column:
    """Number the texts in their own order, not that in which threads happened to meet them."""
    assert isinstance(values.dtype, pl.Categorical)
    texts = values.dtype.categories.to_series()
    numbers = texts.rank("ordinal").cast(pl.Int32) - 1
    codes = numbers.gather(values.to_physical()).to_numpy()
    return Column(codes, texts.drop_nulls().sort().str.strip_chars().to_list())

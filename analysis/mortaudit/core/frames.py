"""The step from Polars, which scans and sums, to pandas, which users get.

Importing pandas takes as long as most commands do, so it waits until a table is asked for.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

type Frame = pd.DataFrame | pl.DataFrame


def _is_polars(rows: object) -> bool:
    return type(rows).__module__.startswith("polars.")


def to_pandas(rows: pl.DataFrame) -> pd.DataFrame:
    """A pandas table in which counts stay whole numbers where some are unknown."""
    import pandas as pd
    import polars as pl

    nullable = {"int64": pd.Int64Dtype(), "bool": pd.BooleanDtype()}
    widened = rows.cast({pl.selectors.integer(): pl.Int64}).to_arrow()
    return widened.to_pandas(types_mapper=lambda kind: nullable.get(str(kind)))


def cells(rows: Any) -> dict[str, list[Any]]:
    """The columns of either kind of table as plain values, with None for a missing one."""
    if _is_polars(rows):
        return dict(rows.fill_nan(None).to_dict(as_series=False))
    return {str(key): c.astype(object).where(c.notna(), None).tolist() for key, c in rows.items()}


def records(rows: Frame) -> list[dict[str, Any]]:
    """The rows of either kind of table as plain values."""
    columns = cells(rows)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


class Table:
    """A dataclass's field that is given either kind of table, and always reads as pandas."""

    def __set_name__(self, _: type, name: str) -> None:
        self.name = name

    def __set__(self, holder: object, rows: Frame) -> None:
        vars(holder)[self.name] = rows

    def __get__(self, holder: object, _: type) -> pd.DataFrame:
        if holder is None:  # Which tells the dataclass that the field has no default.
            raise AttributeError(self.name)
        if _is_polars(rows := vars(holder)[self.name]):
            rows = vars(holder)[self.name] = to_pandas(rows)
        return rows

"""The step from Polars, which scans and sums, to pandas, which users get."""

import pandas as pd
import polars as pl


def to_pandas(rows: pl.DataFrame) -> pd.DataFrame:
    """A pandas table in which counts stay whole numbers where some are unknown."""
    nullable = {"int64": pd.Int64Dtype(), "bool": pd.BooleanDtype()}
    widened = rows.cast({pl.selectors.integer(): pl.Int64}).to_arrow()
    return widened.to_pandas(types_mapper=lambda kind: nullable.get(str(kind)))

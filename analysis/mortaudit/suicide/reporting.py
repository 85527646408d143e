"""The share of the world's suicides that is in the states of each of WHO's availability lists."""

import polars as pl

from mortaudit.audit.reporting import editions, states
from mortaudit.core.years import Window
from mortaudit.sources import reference
from mortaudit.sources.dataset import Dataset, within


def with_estimates(rows: pl.DataFrame) -> pl.DataFrame:
    """Add WHO's ``estimated`` suicides for each ``iso3`` that has a figure."""
    estimates = reference.bundled("estimated_suicides.csv").filter(sex="all")
    estimates = estimates.select("iso3", estimated="suicides")
    return rows.join(estimates, "iso3", "left", maintain_order="left")


def over_time(data: Dataset) -> pl.DataFrame:
    """For each list and year, the states with any national data and with a detailed list."""
    return pl.concat(
        with_estimates(years)
        .group_by("year")
        .agg(any_data=pl.sum("national"), detailed=pl.sum("able"), detailed_share=_share("able"))
        .select(pl.lit(day).alias("published"), pl.all())
        .sort("year")
        for day, years in editions(data).items()
    )


def in_window(data: Dataset, span: Window) -> pl.DataFrame:
    """For each list, the states with any national data and with a detailed list in a window."""
    return pl.concat(
        with_estimates(years)
        .filter(within(None, span))
        .group_by("iso3", "estimated")
        .agg(pl.any("national", "able"))
        .select(
            published=pl.lit(day),
            any_data=pl.sum("national"),
            detailed=pl.sum("able"),
            detailed_share=_share("able"),
        )
        for day, years in editions(data).items()
    )


def _share(flag: str) -> pl.Expr:
    return pl.col("estimated").filter(flag).sum() / with_estimates(states())["estimated"].sum()

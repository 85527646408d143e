"""The bundled reference tables. Each has a ``.source.json`` beside it in ``data/``."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import polars as pl

from mortaudit.core.frames import to_pandas
from mortaudit.core.paths import DATA

if TYPE_CHECKING:
    import pandas as pd

WHO_REGIONS = {
    "AFR": "Africa",
    "AMR": "Americas",
    "EMR": "Eastern Mediterranean",
    "EUR": "Europe",
    "SEAR": "South-East Asia",
    "WPR": "Western Pacific",
}
LANDING_PAGE = "https://www.who.int/data/data-collection-tools/who-mortality-database"
ESTIMATE_YEAR = 2021
"""The year of WHO's estimated suicides."""


@cache
def bundled(name: str) -> pl.DataFrame:
    """A bundled table, by its path in ``data/``."""
    return pl.read_parquet(DATA / name) if name.endswith(".parquet") else pl.read_csv(DATA / name)


def member_states() -> pd.DataFrame:
    """The 194 states: ``iso3``, ``name``, WHO ``region``, UN ``subregion``, ``income``, ``m49``."""
    states = bundled("areas.csv").filter("member").sort("iso3")
    return to_pandas(states.select("iso3", "name", "region", "subregion", "income", "m49"))


@cache
def area_names() -> dict[str, str]:
    """The short name of every area, by code."""
    return dict(bundled("areas.csv").select("iso3", "name").iter_rows())


@cache
def containing_areas() -> dict[str, list[str]]:
    """For each area that was once part of another in WHO's files, the codes of those others."""
    parts = bundled("areas.csv").drop_nulls("within")
    return dict(parts.select("iso3", pl.col("within").str.split(" ")).iter_rows())


@cache
def who_regions() -> dict[str, str]:
    """The WHO region of each area that has one. A former state has its successors'."""
    regions = dict(bundled("areas.csv").select("iso3", "region").drop_nulls().iter_rows())
    pairs = [(part, whole) for part, wholes in containing_areas().items() for whole in wholes]
    kin = [*pairs, *((whole, part) for part, whole in pairs)]
    return {area: regions[other] for area, other in kin if other in regions} | regions


@cache
def suicides_by_state() -> dict[str, float]:
    """WHO's estimate for both sexes, by code."""
    estimates = bundled("estimated_suicides.csv").filter(sex="all")
    return dict(estimates.select("iso3", pl.col("suicides").cast(pl.Float64)).iter_rows())


def estimated_suicides() -> pd.DataFrame:
    """WHO's estimates: ``iso3``, ``sex`` (male, female, all), ``suicides``, quality ``grade``."""
    return to_pandas(bundled("estimated_suicides.csv"))

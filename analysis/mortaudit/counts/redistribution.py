"""Suicides after deaths of undetermined intent and of ill-defined cause are shared out.

Within each country, year, sex and broad age, undetermined deaths go to suicide in the proportion
that suicide has among injuries of known intent. Ill-defined deaths then go to it in the proportion
that it has among all other deaths. Every region takes its country's proportions, so regions add up.
"""

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.codes.sets import named_sets
from mortaudit.sources.table import AGE_COLUMNS, SLICE

TARGET = named_sets()["suicide"]
CAUSES = {
    name: named_sets()[name]
    for name in ("all", "suicide", "undetermined", "external", "ill_defined")
}
SHARED_CELLS = [f"shared_{column}" for column in AGE_COLUMNS]
FIRST_CELLS = [*ages.first_cells(ages.layout([5, 15, 25, 45, 65, 75])), ages.UNKNOWN]
_BAND_OF_CELL = np.searchsorted(FIRST_CELLS, np.arange(len(AGE_COLUMNS)), "right") - 1


def redistribute(tallies: pl.DataFrame) -> pl.DataFrame:
    """From tallies of ``CAUSES`` by age, each slice's suicides in ``SHARED_CELLS`` and their sum.

    ``redistributed`` is null throughout a country-year in which any of the counts is not exact.
    """
    rows = tallies.filter(pl.col("label").is_in(list(CAUSES))).sort("label", *SLICE, "list")
    exact = pl.col("deaths_min").eq_missing(pl.col("deaths_max")) & (
        pl.col("deaths_min") == pl.sum_horizontal(AGE_COLUMNS)
    ).fill_null(False)
    slices = rows.select(*SLICE, exact=exact.all().over("iso3", "year")).head(
        rows.height // len(CAUSES)
    )
    blocks = rows.select(AGE_COLUMNS).to_numpy().reshape(len(CAUSES), slices.height, -1)
    cells = dict(zip(sorted(CAUSES), blocks, strict=True))
    stratum = slices.select(pl.struct("iso3", "year", "sex").rank("dense") - 1).to_numpy()[:, 0]

    def proportion(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
        sums = np.zeros((2, stratum.max() + 1, len(FIRST_CELLS)))
        for target, source in zip(sums, (part, whole), strict=True):
            np.add.at(target, stratum, np.add.reduceat(source, FIRST_CELLS, axis=1))
        shares = np.divide(sums[0], sums[1], out=np.zeros_like(sums[0]), where=sums[1] > 0)
        return np.asarray(shares[stratum][:, _BAND_OF_CELL])

    suicides, undetermined, vague = cells["suicide"], cells["undetermined"], cells["ill_defined"]
    suicides = suicides + undetermined * proportion(suicides, cells["external"] - undetermined)
    suicides = suicides + vague * proportion(suicides, cells["all"] - vague)
    return slices.with_columns(
        redistributed=pl.when("exact").then(pl.Series(suicides.sum(axis=1))),
        **dict(zip(SHARED_CELLS, suicides.T, strict=True)),
    )


def summed(slices: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Add up what ``redistribute`` gives. One unknown slice leaves the sum unknown."""
    deaths = pl.col("redistributed")
    return slices.group_by(keys).agg(
        pl.when(deaths.null_count() == 0).then(deaths.sum()), pl.sum(*SHARED_CELLS)
    )

"""A data set's deaths by slice, age and class."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from mortaudit.causes.scheme import BANDS, SEXES, STARTS, Scheme
from mortaudit.codes import ages
from mortaudit.codes.lists import DETAILED, LISTS
from mortaudit.codes.ranges import covered_by
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.table import AGE_COLUMNS, SLICE

ICD_10 = [name for name in DETAILED if LISTS[name].revision == 10]
MOST_UNPLACED = 0.05
NOT_ICD_10 = "only single codes of ICD-10 can be corrected"
NO_TOTAL = "a correction needs the deaths from all causes"
UNPLACED = (
    f"over {MOST_UNPLACED:.0%} of the deaths may be suppressed, in no row, or in ranges of codes"
)


@dataclass(frozen=True, eq=False)
class Cells:
    """Deaths, ready to be shared out.

    Attributes:
        slices: With ``refused``, which says why one cannot be corrected, and ``room``: how many
            more deaths suppression may hide beyond its total.
        layout: The bands of ages, which are ``scheme.BANDS`` or finer.
        deaths: ``[slice, band, class]``. The last band is of unknown age.
        split: ``[slice, piece]``: the part of those that came from codes which span classes.
    """

    slices: pl.DataFrame
    layout: int
    deaths: np.ndarray
    split: np.ndarray

    @property
    def sexes(self) -> np.ndarray:
        """``[slice]``: each one's place in ``SEXES``."""
        return self.slices["sex"].replace_strict(SEXES, range(3), default=2).to_numpy()

    @property
    def bands(self) -> np.ndarray:
        """``[band]``: the band of ``scheme.BANDS`` that holds each."""
        starts = [ages.STARTS[cell] for cell in ages.first_cells(self.layout)]
        return np.append(np.searchsorted(STARTS, starts, "right") - 1, len(STARTS))


def gather(data: Dataset, slices: pl.DataFrame, scheme: Scheme, layout: int = BANDS) -> Cells:
    """Count the slices. Deaths that suppression or a missing row hides are of unknown age."""
    layout, slices = layout | BANDS, slices.with_row_index("slice")
    lists = set(slices["list"].unique()) & set(ICD_10)
    present = frozenset().union(*(data.causes.get(name, ()) for name in lists)) - {"AAA"}
    classes = pl.DataFrame(
        list(_classes(present, scheme)),
        {"cause": pl.String, "class": pl.Int32, "share": pl.Float64}
        | dict.fromkeys(["split", "wide"], pl.Boolean),
        orient="row",
    )
    edges = [*ages.first_cells(layout), ages.UNKNOWN]
    share, least = pl.col("share"), pl.col("deaths_min")
    by_age = [pl.sum_horizontal(AGE_COLUMNS[start:end]) for start, end in pairwise(edges)]
    sums = (
        data.rows.filter(
            pl.col("year").is_between(slices["year"].min(), slices["year"].max()),
            pl.col("iso3").is_in(slices["iso3"].unique().to_list()),
            pl.col("list").is_in(ICD_10),
        )
        .join(slices.lazy().select(*SLICE, "slice"), SLICE)
        .join(classes.lazy(), "cause")
        .group_by("slice", "class")
        .agg(
            *((cells * share).sum().alias(str(band)) for band, cells in enumerate(by_age)),
            all=(least * share).sum(),
            split=(least * share * pl.col("split")).sum(),
            wide=(least * share * pl.col("wide")).sum(),
        )
        .collect(engine="streaming")
    )
    at = sums["slice"].to_numpy(), sums["class"].to_numpy()
    deaths = np.zeros((slices.height, len(edges), scheme.size), np.float32)
    known = sums.select(map(str, range(len(by_age)))).to_numpy()
    deaths[at[0], :-1, at[1]] = known
    deaths[at[0], -1, at[1]] = (sums["all"].to_numpy() - known.sum(axis=1)).clip(0)
    split = np.zeros((slices.height, scheme.size), np.float32)
    split[at] = sums["split"].to_numpy()

    listed, wide = (np.bincount(at[0], sums[name], slices.height) for name in ("all", "wide"))
    unshown = (slices["total"].fill_null(0).to_numpy() - listed).round(6).clip(0)
    deaths[:, -1, -1] += unshown
    total = pl.col("total")
    # Where no total is printed, the one that we made lacks the suppressed deaths.
    room = pl.col("total_max") - total if "total_max" in slices else total * 0
    unplaced = pl.lit(pl.Series(unshown + wide)) + room.fill_null(math.inf)
    country_year = ["iso3", "year"]
    refused = (
        pl.when(~pl.col("list").is_in(ICD_10))
        .then(pl.lit(NOT_ICD_10))
        .when(total.is_null())
        .then(pl.lit(NO_TOTAL))
        .when(
            pl.sum("unplaced").over(country_year) > MOST_UNPLACED * total.sum().over(country_year)
        )
        .then(pl.lit(UNPLACED))
    )
    slices = slices.with_columns(unplaced=unplaced, room=room).with_columns(refused=refused)
    return Cells(slices, layout, deaths, split[:, : scheme.pieces])


def _classes(present: frozenset[str], scheme: Scheme) -> Iterator[tuple]:
    """Each code's classes and its share in each; whether it is split, and if so a range."""
    for cause in present:
        split = len(shares := scheme.shares(cause)) > 1
        wide = split and covered_by(cause, 10).size > 10
        yield from ((cause, number, share, split, wide) for number, share in shares.items())

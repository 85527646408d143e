"""Corrected counts with their intervals, for the rows that a user asked for."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from mortaudit.causes import investigations
from mortaudit.causes.cells import Cells, gather
from mortaudit.causes.engine import Doubt, Sharing
from mortaudit.causes.scheme import BANDS, Scheme, scheme
from mortaudit.codes import ages
from mortaudit.codes.ranges import Codes
from mortaudit.codes.sets import CodeSet
from mortaudit.core import progress
from mortaudit.core.result import TAILS
from mortaudit.counts import grouping, tally, years_lost
from mortaudit.counts.grouping import EVERYTHING
from mortaudit.sources.dataset import Dataset

TEACHER = "BRA"
CAVEAT = (
    "Corrected figures are modelled, from each place's valid deaths and from investigations in "
    "Brazil. Their accuracy has been tested only there."
)


class Corrected(NamedTuple):
    """One row's figures, each ``[cause]``, and the deaths that were shared out."""

    corrected: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    rank: np.ndarray
    rank_lower: np.ndarray
    rank_upper: np.ndarray
    garbage: np.ndarray


class Corrector:
    """Corrects any part of some cells."""

    def __init__(self, cells: Cells, classes: Scheme, in_years: bool = False) -> None:
        lessons = investigations.lessons()
        self.cells, self.classes = cells, classes
        self.sharing = Sharing(cells, classes, lessons.adjustments)
        self.foreign = (cells.slices["iso3"] != TEACHER).to_numpy()
        self.room = cells.slices["room"].fill_null(0).to_numpy()
        self.doubts = {abroad: Doubt(classes, lessons, abroad) for abroad in (False, True)}
        self.years = None
        if in_years:  # [slice, band]. Deaths of unknown age lose the mean of the slice's others.
            years = years_lost.weights(cells.slices["bands"])[:, ages.first_cells(cells.layout)]
            aged = cells.deaths[:, :-1].sum(axis=2)
            mean = (aged * years).sum(axis=1) / np.maximum(aged.sum(axis=1), 1)
            self.years = np.column_stack([years, mean])
            self.room = self.room * years[:, 0]

    def of(self, cells: Cells) -> Corrector:
        """The corrector of other cells, with the same draws."""
        other = Corrector(cells, self.classes)
        other.doubts = self.doubts
        return other

    def expected(self, slices: list[int], bands: slice) -> tuple[np.ndarray, np.ndarray]:
        """The valid deaths ``[piece]`` and the flows ``[group, piece]``, or their years."""
        valid = self.cells.deaths[slices, :, : self.classes.pieces].astype(float)
        if self.years is None:
            flows = [self.sharing.flows(at, bands) for at in slices]
        else:
            flows = [self.sharing.flows(at, bands, self.years[at]) for at in slices]
            aged = np.maximum(valid[:, :-1].sum(axis=1), 1e-9)
            valid[:, :-1] *= self.years[slices, :-1, None]
            valid[:, -1] *= valid[:, :-1].sum(axis=1) / aged
        return valid[:, bands].sum((0, 1)), np.sum(flows, axis=0)

    def row(self, slices: list[int], bands: slice = slice(None)) -> Corrected:
        """The sum of some slices' bands."""
        doubt = self.doubts[bool(self.foreign[slices].any())]
        valid, flows = self.expected(slices, bands)
        whole = self.cells.deaths[slices, :, : len(valid)].sum((0, 1), float)
        split = self.cells.split[slices].sum(axis=0) * valid / np.maximum(whole, 1e-9)
        causes = doubt.membership[:-1].astype(float)
        garbage = float(self.cells.deaths[slices, bands, len(valid) :].sum(dtype=float))
        worth = flows.sum() / garbage if garbage else 1
        corrected = causes @ (valid + flows.sum(axis=0))
        draws = (causes @ (valid - split))[:, None] + doubt.draws(flows, split, worth)[:-1]
        ranks = np.empty(draws.shape, np.int16)
        places = np.arange(1, len(draws) + 1)
        np.put_along_axis(ranks, np.argsort(-draws.T).T, places[:, None], axis=0)
        rank = (corrected > corrected[:, None]).sum(axis=1) + 1
        (lower, upper), (first, last) = _limits(draws).round(), _limits(ranks)
        return Corrected(
            corrected,
            np.minimum(lower, corrected.round()),
            np.maximum(upper, corrected.round()) + self.room[slices].sum(),
            rank,
            np.minimum(first, rank),
            np.maximum(last, rank),
            np.full(len(corrected), garbage),
        )


def _limits(draws: np.ndarray) -> np.ndarray:
    return np.sort(draws)[:, [round(tail * (draws.shape[1] - 1)) for tail in TAILS]].T


def corrector(
    data: Dataset,
    slices: pl.DataFrame,
    causes: Mapping[str, CodeSet],
    layout: int = BANDS,
    in_years: bool = False,
) -> Corrector:
    """The corrector of some slices, for causes that share no code."""
    classes = scheme(tuple(cause.codes.get(10, Codes()) for cause in causes.values()))
    layout |= ages.FINEST * in_years
    return Corrector(gather(data, slices, classes, layout), classes, in_years)


def corrected(correct: Corrector, labels: list[str], keys: list[str], finest: int) -> pl.DataFrame:
    """A row of `Corrected` for each group and ``label``, or else why it is ``refused``.

    With ``age`` among the keys, the bands are those that `grouping.by_age` makes of ``finest``.
    """
    apart = [EVERYTHING, *(key for key in keys if key != "age")]
    shared = [key for key in apart if key != "sex"]
    groups = (
        grouping.keyed(correct.cells.slices, apart)
        .with_columns(pl.col("bands").bitwise_and().over(shared) & finest)
        .group_by(apart, maintain_order=True)
        .agg("slice", pl.first("bands"), pl.min("refused"))
    )
    named = pl.DataFrame({"label": labels})
    refused, groups = groups.drop_nulls("refused"), groups.filter(pl.col("refused").is_null())
    rows = [
        (number, age, slices, bands)
        for number, (slices, layout) in enumerate(groups["slice", "bands"].iter_rows())
        for age, bands in (_bands(layout, correct.cells.layout) if "age" in keys else _ALL_AGES)
    ]
    figures = np.array([correct.row(*row[2:]) for row in progress.bar(rows, label="Correcting")])
    figures = figures.reshape(len(rows), len(Corrected._fields), len(labels))
    table = (
        groups.select(apart)[[row[0] for row in rows]]
        .with_columns(age=pl.Series([row[1] for row in rows], dtype=pl.String))
        .join(named, how="cross", maintain_order="left_right")
        .with_columns(
            pl.Series(name, figures[:, n].ravel(), pl.Float64)
            for n, name in enumerate(Corrected._fields)
        )
    )
    return pl.concat(
        [table, refused.select(*apart, "refused").join(named, how="cross")], how="diagonal"
    )


_ALL_AGES = [("", slice(None))]


def _bands(layout: int, cells: int) -> Iterator[tuple[str, slice]]:
    """Each band of ``layout``, with the bands of ``cells`` that it holds."""
    finer = ages.first_cells(cells)
    edges = [*map(finer.index, ages.first_cells(layout)), len(finer), len(finer) + 1]
    for number, label in enumerate([*ages.labels(layout), "unknown"]):
        yield label, slice(edges[number], edges[number + 1])


def joined(recorded: pl.DataFrame, table: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Set corrected figures beside tallies. A count that has no bounds gets none."""
    on = [EVERYTHING, "label", *(key for key in keys if key != "age")]
    figures = table.filter(pl.col("refused").is_null()).drop(
        "refused", *["age"] * ("age" not in keys)
    )
    rows = recorded.join(figures, [*on, *["age"] * ("age" in keys)], "left").join(
        table.drop_nulls("refused").select(*on, "refused"), on, "left"
    )
    # Suppressed deaths were shared out in proportion, but could all belong to any one cause.
    room = pl.col("deaths_max") - pl.col("deaths_min")
    room = pl.when(pl.col("reason") != tally.STRADDLED).then(room).otherwise(0)
    rows = rows.with_columns(pl.col("upper") + room)
    return rows.with_columns(
        pl.when(pl.col("deaths_max").is_not_null()).then(pl.col(Corrected._fields))
    )

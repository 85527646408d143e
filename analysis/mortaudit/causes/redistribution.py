"""The columns of ``deaths --redistribute``."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from mortaudit.causes import correction
from mortaudit.codes import ages
from mortaudit.codes.sets import CodeSet
from mortaudit.counts import blanks, grouping, rates
from mortaudit.counts.grouping import EVERYTHING
from mortaudit.counts.standards import Standard
from mortaudit.sources.dataset import Dataset

_NAMES = {"corrected": "", "lower": "_lower", "upper": "_upper"}


def added(
    groups: pl.DataFrame,
    data: Dataset,
    slices: pl.DataFrame,
    cause: CodeSet,
    keys: list[str],
    standard: Standard,
) -> pl.DataFrame:
    """Add ``redistributed`` and its interval, with its rates if the groups have a population."""
    layout = standard.layout if "asr" in groups else 0
    correct = correction.corrector(data, slices, {"": cause}, layout)
    figures = correction.corrected(correct, [""], keys, layout)
    groups = correction.joined(groups.with_columns(label=pl.lit("")), figures, keys)
    groups = groups.rename({name: f"redistributed{end}" for name, end in _NAMES.items()})
    deaths = pl.col("redistributed")
    if "population" in groups:
        people = pl.when(pl.col("population") > 0).then("population")
        groups = groups.with_columns(redistributed_rate=rates.PER * deaths / people)
    if "asr" in groups:
        cells, bands = _by_age(correct, groups, keys), groups["common_bands"].to_numpy()
        asr = rates.standardised(
            cells, np.zeros_like(cells), grouping.people_by_age(groups), bands, standard
        )[0]
        groups = groups.with_columns(
            redistributed_asr=pl.when(deaths.is_not_null()).then(pl.Series(asr))
        )
    return groups


def _by_age(correct: correction.Corrector, groups: pl.DataFrame, keys: list[str]) -> np.ndarray:
    """The expected deaths ``[group, age cell]``."""
    on = [EVERYTHING, *keys]
    slices = grouping.keyed(correct.cells.slices, keys).group_by(on).agg("slice")
    starts = [*ages.first_cells(correct.cells.layout), ages.UNKNOWN]
    cells, inside = np.zeros((groups.height, ages.UNKNOWN + 1)), correct.classes.cause_of == 0
    for row, chosen in enumerate(groups.join(slices, on, "left", maintain_order="left")["slice"]):
        for at in chosen if groups["redistributed"][row] is not None else ():
            cells[row, starts] += correct.sharing.by_band(at) @ inside
    return cells


def notes(data: Dataset, groups: pl.DataFrame) -> Iterator[str]:
    """What the figures rest on, and why any is missing."""
    if "redistributed" not in groups:
        return
    if groups["redistributed"].count():
        yield correction.CAVEAT
    for (why,), rows in (
        groups.drop_nulls("refused").sort("refused").group_by("refused", maintain_order=True)
    ):
        yield f"There is no redistributed figure for {blanks.named(data, rows)}: {why}."

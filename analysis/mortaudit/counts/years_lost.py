"""Years of life lost: each death counts the years that remain at its age in a reference table."""

from functools import cache

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.counts import life_table
from mortaudit.counts.rates import MAX_UNKNOWN_AGE
from mortaudit.counts.standards import MIN_BANDS
from mortaudit.counts.tally import SPARE_COLUMNS
from mortaudit.sources import reference
from mortaudit.sources.table import AGE_COLUMNS

NOTE = "Years of life lost are by the reference life table of GBD 2021, with no discounting."
BROAD = f"years of life lost need {MIN_BANDS} age bands, up to {life_table.OPEN_FROM} or more"
AGELESS = f"over {MAX_UNKNOWN_AGE:.0%} of the deaths are of unknown age"
_UNAGED = "some deaths have no age"
_INFANT_AGE = 0.1


@cache
def per_death(layout: int) -> np.ndarray:
    """``[age cell]``: the years lost by a death in the band that holds each cell.

    A death is taken to fall midway through its band; in the open band, 40% of the way to 100.
    """
    starts = np.array([ages.STARTS[cell] for cell in ages.first_cells(layout)])
    middles = np.append((starts[:-1] + starts[1:]) / 2, starts[-1] + 0.5 + 0.4 * (100 - starts[-1]))
    middles[0] = _INFANT_AGE if middles[0] < 1 else min(middles[0], 1)
    table = reference.bundled("reference_life_table.csv")
    years = np.interp(middles, table["age"], table["life_expectancy"])
    return years[np.searchsorted(starts, ages.STARTS, "right") - 1]


def weights(bands: pl.Series) -> np.ndarray:
    """``[row, age cell]``, for rows in these layouts."""
    layouts, which = np.unique(bands.to_numpy(), return_inverse=True)
    return np.array([per_death(layout) for layout in layouts.tolist()])[which]


def of(tallies: pl.DataFrame) -> pl.DataFrame:
    """Tallies by age, with years in place of deaths.

    A death of unknown age loses the mean of the cause's others. Where there are none, it widens
    the bounds, as suppressed deaths do.
    """
    years = weights(tallies["bands"])
    cells, spare = (tallies.select(names).to_numpy() for names in (AGE_COLUMNS, SPARE_COLUMNS))
    known, lost = cells[:, :-1].sum(axis=1), cells[:, :-1] * years
    mean = lost.sum(axis=1) / np.maximum(known, 1e-9)
    lost = np.column_stack([lost, cells[:, -1] * mean])
    spare = spare * np.column_stack([years, years[:, 0]])
    room = (tallies["deaths_max"].cast(pl.Float64).to_numpy() - cells.sum(axis=1)) * years[:, 0]
    spare[:, -1] += (unaged := cells[:, -1] * (known == 0) * years[:, 0])
    least = lost.sum(axis=1)
    most = least + np.minimum(spare.sum(axis=1), room + unaged)

    fine = [layout for layout in tallies["bands"].unique() if life_table.is_fine(layout)]
    unit, all_ages = ["iso3", "year"], pl.sum_horizontal(AGE_COLUMNS).sum()
    ageless = (pl.sum("age_unknown") > MAX_UNKNOWN_AGE * all_ages).over(unit)
    # A few deaths of unknown sex often have no ages, and must not cost their country its figure.
    broad = ((~pl.col("bands").is_in(fine)) * pl.sum_horizontal(AGE_COLUMNS[:-1])).sum().over(
        unit
    ) > 0
    why = pl.when(broad).then(pl.lit(BROAD)).when(ageless).then(pl.lit(AGELESS))
    given = why.is_null() & pl.col("deaths_min").is_not_null()
    return tallies.with_columns(
        *(pl.Series(name, column) for name, column in zip(AGE_COLUMNS, lost.T, strict=True)),
        *(pl.Series(name, column) for name, column in zip(SPARE_COLUMNS, spare.T, strict=True)),
        deaths_min=pl.when(given).then(pl.Series(least)),
        deaths_max=pl.when(given).then(pl.Series(most, nan_to_null=True)),
        reason=pl.coalesce(why, "reason", pl.when(pl.Series(unaged > 0)).then(pl.lit(_UNAGED))),
    )

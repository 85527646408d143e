"""Life expectancy by an abridged life table, with Chiang's variance."""

from statistics import NormalDist

import numpy as np

from mortaudit.codes import ages
from mortaudit.core.result import TAILS
from mortaudit.counts.rates import MAX_UNKNOWN_AGE
from mortaudit.counts.standards import MIN_BANDS

FEWEST_PEOPLE = 5_000
"""Below this many person-years the estimate is biased upwards (Eayres and Williams 2004)."""
OPEN_FROM = 75
QUOTABLE_FROM = 85
"""An open band from 75 can add over a year to life expectancy."""
_INCREDIBLE = 95
_FIRST_YEARS = {(0, 1): 0.1, (1, 5): 1.5, (0, 5): 0.5}
"""The years lived in a band by those who die in it, where most die early."""
_GOMPERTZ = 0.095
_Z = NormalDist().inv_cdf(TAILS[1])


def is_fine(layout: int, open_from: int = OPEN_FROM) -> bool:
    """Whether the bands are narrow enough: seven or more, of which the open one starts late."""
    cells = ages.first_cells(layout)
    return len(cells) >= MIN_BANDS and ages.STARTS[cells[-1]] >= open_from


def expectancy(deaths: np.ndarray, people: np.ndarray, layout: int) -> np.ndarray:
    """The years that remain at the start of each band, and their interval: ``[3, row, band]``.

    Args:
        deaths: ``[row, band]``.
        people: ``[row, band]``: person-years.
        layout: The bands. The last is open.
    """
    starts = np.array([ages.STARTS[cell] for cell in ages.first_cells(layout)])
    widths = np.diff(starts)
    with np.errstate(divide="ignore", invalid="ignore"):
        rates = deaths / np.where(people > 0, people, np.nan)
        closed, last = rates[:, :-1], np.where(rates[:, -1] > 0, rates[:, -1], np.nan)
        # Greville's formula, for mortality that rises with age.
        lived = (widths / 2 - widths**2 / 12 * (closed - _GOMPERTZ)).clip(0.2 * widths)
        for band, ends in enumerate(zip(starts.tolist(), starts[1:].tolist(), strict=False)):
            lived[:, band] = _FIRST_YEARS.get(
                ends, lived[:, band] if ends[0] >= 15 else widths[band] / 2
            )
        dying = (widths * closed / (1 + (widths - lived) * closed)).clip(max=1)
        alive = np.cumprod(np.column_stack([np.ones(len(rates)), 1 - dying]), axis=1)
        years = alive * np.column_stack([widths - (widths - lived) * dying, 1 / last])
        remaining = _from_each(years) / alive
        chance = np.where(deaths[:, :-1] > 0, dying**2 * (1 - dying) / deaths[:, :-1], 0)
        parts = (widths - lived + remaining[:, 1:]) ** 2 * chance
        # The open band's own variance, which Chiang leaves out (Silcocks et al. 2001).
        parts = alive**2 * np.column_stack([parts, 1 / (last**2 * deaths[:, -1])])
        margin = _Z * np.sqrt(_from_each(parts)) / alive
    return np.array([remaining, remaining - margin, remaining + margin])


def _from_each(values: np.ndarray) -> np.ndarray:
    return values[:, ::-1].cumsum(axis=1)[:, ::-1]


def of_cells(
    deaths: np.ndarray, people: np.ndarray, bands: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """``[3, row, age cell]``, from rows of age cells in their own layouts; and why a row has none.

    Deaths of unknown age are spread over the known ages.
    """
    figures = np.full((3, len(bands), ages.UNKNOWN), np.nan)
    unknown = deaths[:, ages.UNKNOWN] / np.maximum(deaths.sum(axis=1), 1)
    fine = [
        one for one in np.unique(bands & ages.FIVE_YEARS).tolist() if is_fine(one, QUOTABLE_FROM)
    ]
    aged = unknown <= MAX_UNKNOWN_AGE
    for layout in fine:
        rows = np.flatnonzero(aged & (bands & ages.FIVE_YEARS == layout))
        counts = ages.merge(deaths[rows], layout) / (1 - unknown[rows, None])
        at = np.ix_(range(3), rows, ages.first_cells(layout))
        figures[at] = expectancy(counts, ages.merge(people[rows], layout), layout)
    faults = {
        f"it needs exact deaths by age, and {FEWEST_PEOPLE:,} people": people.sum(axis=1)
        < FEWEST_PEOPLE,
        f"deaths and people must share {MIN_BANDS} age bands, up to {QUOTABLE_FROM} or more": (
            ~np.isin(bands & ages.FIVE_YEARS, fine)
        ),
        f"over {MAX_UNKNOWN_AGE:.0%} of the deaths are of unknown age": ~aged,
        "the oldest band has no deaths, or some band has too few people for its deaths": (
            np.isnan(figures[..., 0]).any(axis=0)
        ),
        f"it would be over {_INCREDIBLE}, so deaths are missing": figures[0, :, 0] > _INCREDIBLE,
    }
    why = np.select([*faults.values()], [*faults], "")
    figures[:, why != ""] = np.nan
    return figures, why

"""An audited country's causes before and after correction, as a page may show them.

For a user's own data, the correction is run on rounded counts alone: each class's deaths in the
whole country, and in each sex and broad age.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl

from mortaudit.audit.quality.report import Report
from mortaudit.causes import correction
from mortaudit.causes.cells import Cells
from mortaudit.causes.scheme import BANDS, SEXES, STARTS
from mortaudit.codes.sets import cause_list
from mortaudit.core.disclosure import SMALLEST_SHOWN, rounded
from mortaudit.counts import grouping, tally
from mortaudit.sources.dataset import Dataset

_BROAD = {0: 0, 5: 10, 15: 25, 45: 55, 65: 75}
"""Where each broad band starts, and the band whose weights it takes."""
_COLUMNS = ["year", "cause", "recorded_min", "recorded_max", "corrected", "lower", "upper"]


def gather(data: Dataset, report: Report) -> tuple[pd.DataFrame, str | None]:
    """Each year's causes, largest first; and why the last year has none, if it has none."""
    causes, years = cause_list("ghe"), [unit.year for unit in report.units]
    slices = data.slices.filter("counted", pl.col("year").is_in(years), iso3=report.countries[0])
    correct = correction.corrector(data, slices, causes)
    recorded = grouping.summed(tally.tally(data, causes, slices), ["year", "label"])
    recorded = recorded.sort(pl.col("label").cast(pl.Enum(list(causes))))
    tables, refused = [], None
    for (year,), part in correct.cells.slices.sort("year").group_by("year", maintain_order=True):
        if refused := part["refused"].min():
            continue
        chosen = part["slice"].to_list()
        bounds = (
            recorded.filter(year=year)["deaths_min", "deaths_max"].cast(pl.Float64).to_numpy().T
        )
        if report.protected:
            figures = [*_rounded_bounds(*bounds), *_from_rounded(correct, chosen)]
        else:
            figures = [*bounds, *correct.row(chosen)[:3]]
        table = pd.DataFrame(dict(zip(_COLUMNS, [year, list(causes), *figures], strict=True)))
        table = table.dropna(subset=["recorded_min", "recorded_max"])
        tables.append(table.sort_values(["corrected", "cause"], ascending=[False, True]))
    every = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS)
    return every, None if refused is None else str(refused)


def _recorded(correct: correction.Corrector, chosen: list[int]) -> np.ndarray:
    """``[cause]``: the valid deaths, with those of a code that spans causes divided among them."""
    valid = correct.cells.deaths[chosen, :, : correct.classes.pieces].sum((0, 1), float)
    return np.bincount(correct.classes.cause_of, valid, correct.classes.causes).round()


def _rounded_bounds(least: np.ndarray, most: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bounds on counts, from the rounding of each one's floor and of what it may hold beyond."""
    bounds = rounded(np.nan_to_num(least)) + rounded(np.nan_to_num(most - least))
    unknown = 0 * (least + most)
    return rounded(np.nan_to_num(least)).low + unknown, bounds.high + unknown


def _from_rounded(correct: correction.Corrector, chosen: list[int]) -> list[np.ndarray]:
    cells, pieces = correct.cells, correct.classes.pieces
    by_sex = np.zeros((len(SEXES), *cells.deaths.shape[1:]))
    np.add.at(by_sex, cells.sexes[chosen], cells.deaths[chosen])
    broad = np.add.reduceat(by_sex, [*map(STARTS.index, _BROAD), len(STARTS)], axis=1)
    recorded, totals = rounded(_recorded(correct, chosen)), rounded(broad.sum((0, 1)).round())
    # From here on, nothing is read but rounded counts.
    pattern = np.zeros_like(by_sex)
    pattern[:, [*map(STARTS.index, _BROAD.values()), -1]] = rounded(broad.round()).middle
    pattern[-1, -1] += pattern.sum((0, 1)) == 0
    pattern /= pattern.sum((0, 1))
    slices = pl.DataFrame({"iso3": cells.slices["iso3"][0], "year": 0, "sex": SEXES, "room": 0})
    blank = Cells(slices, BANDS, pattern, np.zeros((len(SEXES), pieces)))

    def received(garbage: np.ndarray) -> np.ndarray:
        """``[3, cause]``: the deaths that each cause receives, and their interval."""
        deaths = (pattern * np.r_[totals.middle[:pieces], garbage[pieces:]]).astype(np.float32)
        rough = correct.of(replace(blank, deaths=deaths))
        valid = np.bincount(correct.classes.cause_of, totals.middle[:pieces], len(recorded.low))
        return (np.array(rough.row([0, 1, 2])[:3]) - valid).clip(0)

    middle = recorded.middle + received(totals.middle)[0]
    return [
        np.where(recorded.low >= SMALLEST_SHOWN, middle, np.nan),
        np.floor(recorded.low + received(totals.low)[1]),
        np.ceil(
            recorded.high + received(totals.high)[2] + rounded(correct.room[chosen].sum()).high
        ),
    ]

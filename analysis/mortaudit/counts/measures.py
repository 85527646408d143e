"""The sums of a query as deaths with their rates, as years of life lost, or as life expectancy."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.codes.sets import CodeSet
from mortaudit.counts import blanks, grouping, life_table, years_lost
from mortaudit.counts.grouping import EVERYTHING
from mortaudit.counts.query import Query
from mortaudit.counts.standards import Standard
from mortaudit.counts.tally import SPARE_COLUMNS, tally
from mortaudit.sources.table import AGE_COLUMNS

YEARS_LOST = {
    "deaths_min": "yll_min",
    "deaths_max": "yll_max",
    "rate": "yll_rate",
    "asr": "yll_asr",
}
EXPECTANCY = ["life_expectancy", "life_expectancy_lower", "life_expectancy_upper"]
NO_EXPECTANCY = "life_expectancy_reason"


@dataclass(frozen=True, eq=False)
class Sums:
    """One set of a query's sums: its slices, its keys, and what it lacks.

    Attributes:
        causes: By ``method``, or one with no name.
        layout: The finest bands of ``age``.
        standard: For standardised rates; None for no rates at all.
    """

    wanted: Query
    slices: pl.DataFrame
    keys: list[str]
    unreported: pl.DataFrame
    causes: Mapping[str, CodeSet]
    layout: int
    standard: Standard | None

    @property
    def _apart(self) -> list[str]:
        return [key for key in self.keys if key != "age"]

    @property
    def _standardises(self) -> bool:
        return bool(self.standard) and "age" not in self.keys and self.wanted.data.has_fine_ages

    def _by_age(self) -> pl.DataFrame:
        """Tallies with their age cells, which the data's totals would lack."""
        wanted = self.wanted
        aged = wanted.whole.answering([*wanted.apart, "age"], wanted.causes)
        tallies = tally(aged, self.causes, wanted.alike(aged, self.slices), by_age=True)
        return tallies.rename({"label": "method"})

    def _peopled(self, groups: pl.DataFrame) -> pl.DataFrame:
        if self.standard:
            groups = grouping.with_population(groups, self.wanted.data, self.slices, self._apart)
        return grouping.with_unreported(groups, self.unreported)

    def _rated(self, groups: pl.DataFrame, of_deaths: bool = True) -> pl.DataFrame:
        groups = self._peopled(groups)
        if self.standard and self._standardises:
            groups = grouping.with_standardised_rates(groups, self.standard, of_deaths)
        if "age" in self.keys:
            groups = grouping.by_age(groups, self._apart, self.layout, self.wanted.data.ages)
        return grouping.with_crude_rates(groups) if self.standard else groups

    def deaths(self) -> pl.DataFrame:
        """Each sum's bounds, with its rates and the ``lists`` that it is in."""
        wanted, data = self.wanted, self.wanted.data
        tallies = tally(
            data, self.causes, self.slices, by_age=self._standardises or "age" in self.keys
        )
        groups = grouping.summed(
            tallies.rename({"label": "method"}), self._apart, "year" in self.keys
        )
        if self._standardises and wanted.whole.views:
            groups = grouping.with_cells_of(groups, self._by_age(), self._apart)
        groups = self._rated(groups)
        return blanks.explained(data, groups, self.standard) if self.standard else groups

    def with_years_lost(self, groups: pl.DataFrame) -> pl.DataFrame:
        """Add the columns of ``YEARS_LOST``, and the ``yll_reason`` for any that is not exact."""
        lost = self._rated(
            grouping.summed(years_lost.of(self._by_age()), self._apart), of_deaths=False
        )
        names = {old: new for old, new in YEARS_LOST.items() if old in lost} | {
            "reason": "yll_reason"
        }
        on = [EVERYTHING, *self.keys]
        groups = groups.join(lost.select(*on, *names).rename(names), on, "left")
        if "yll_asr" not in groups:
            return groups
        return groups.with_columns(pl.when(pl.col("asr").is_not_nan()).then("yll_asr").name.keep())

    def with_expectancy(self, groups: pl.DataFrame) -> pl.DataFrame:
        """Add the columns of ``EXPECTANCY``: at birth, or at the start of each band of ``age``."""
        whole = self._peopled(grouping.summed(self._by_age(), self._apart))
        exact = whole.select(
            pl.col("deaths_max").is_not_null() & (pl.sum_horizontal(SPARE_COLUMNS) == 0)
        )
        sound = exact.to_series().to_numpy() & self.wanted.data.has_fine_ages
        people = np.where(sound[:, None], np.nan_to_num(grouping.people_by_age(whole)), 0)
        cells = whole.select(AGE_COLUMNS).fill_null(0).to_numpy()
        figures, why = life_table.of_cells(cells, people, whole["common_bands"].to_numpy())
        on = [EVERYTHING, *self._apart]
        rows = (
            whole.select(*on, pl.Series(NO_EXPECTANCY, why).replace("", None))
            .join(
                pl.DataFrame({"age_start": ages.STARTS}), how="cross", maintain_order="left_right"
            )
            .with_columns(
                pl.Series(name, values.ravel(), nan_to_null=True)
                for name, values in zip(EXPECTANCY, figures, strict=True)
            )
        )
        if "age" in self.keys:
            return groups.join(rows, [*on, "age_start"], "left")
        return groups.join(rows.filter(age_start=0).drop("age_start"), on, "left")

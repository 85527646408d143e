"""Everything that the checks ask of a country-year, counted once."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from mortaudit.audit import grouping, redistribution, tally
from mortaudit.audit.quality import edits
from mortaudit.audit.quality.measure import FEW, NEEDS_FETCH, Unanswered, is_small
from mortaudit.codes import ages
from mortaudit.codes.lists import DETAILED, LISTS
from mortaudit.codes.ranges import EVERYTHING, Codes
from mortaudit.codes.sets import CodeSet, from_entry, method_groups
from mortaudit.core.words import number, period
from mortaudit.core.years import Window
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.population import denominators
from mortaudit.sources.table import AGE_COLUMNS, SLICE

KEY = ["iso3", "year"]
CAUSES = {
    **redistribution.CAUSES,
    **{name: from_entry(name, entry) for name, entry in edits.CODES["sets"].items()},
    "no_method": method_groups()["unspecified"],
}
_ANY_CODE = CodeSet("coded", "any code", dict.fromkeys((9, 10, 11), EVERYTHING - Codes(((0, 1),))))
_SUMMED = ["total", "rows", "listed_min", "listed_max", "external", "lumped", "age_faults"]


class Count(NamedTuple):
    """Deaths from a cause: its bounds, None where unknown, and what the rows show regardless."""

    least: int | None
    most: int | None
    reason: str | None
    recorded: int


class ByAge(NamedTuple):
    """Age cells, and their layout."""

    cells: np.ndarray
    bands: int


@dataclass(eq=False)
class CountryYear:
    """One country's deaths in one year, or in one period that its file does not divide.

    Attributes:
        index: The sums of its slices: see ``sources.table.index``.
        lists: The lists that its causes are in.
        small_counts: Whether the user asked to see small counts.
        counts: Deaths from each of ``CAUSES`` that the data set can be asked for.
        deaths: By sex, all the deaths that it holds; in an extract, those of the extract's causes.
        people: By sex, the population, where it is known.
        failed: What fails the edits of codes.
        redistributed: Suicides after redistribution, NaN where that cannot be done.
        series: The whole series of its country.
    """

    data: Dataset
    iso3: str
    year: int
    index: Mapping[str, int]
    lists: tuple[str, ...]
    small_counts: bool
    counts: dict[str, Count] = field(default_factory=dict)
    deaths: dict[str, ByAge] = field(default_factory=dict)
    people: dict[str, ByAge] = field(default_factory=dict)
    failed: dict[str, edits.Edit] = field(default_factory=dict)
    redistributed: float = math.nan
    series: Mapping[int, CountryYear] = field(default_factory=dict, repr=False)

    @property
    def protect(self) -> bool:
        """Whether small counts must not be shown. WHO has already published its own."""
        return self.data.reading is not None and not self.small_counts

    @property
    def years(self) -> Window:
        """The first and last year that it stands for."""
        return self.data.periods.get(self.year, (self.year, self.year))

    @property
    def where(self) -> str:
        """``Oman, 2021``."""
        return f"{self.data.area_name(self.iso3)}, {period(*self.years)}"

    @property
    def detailed(self) -> bool:
        """Whether its rows are ICD codes, not the categories of a condensed list."""
        return set(self.lists) <= set(DETAILED)

    @property
    def revision(self) -> int:
        """Its ICD revision."""
        return max(LISTS[name].revision for name in self.lists)

    @property
    def held(self) -> int:
        """The deaths that it holds, which in an extract are not all deaths."""
        if not (found := self.index["total"] or self.index["listed_min"] * self.detailed):
            raise Unanswered("the data hold no deaths, or no total of them")
        return found

    def count(self, cause: str) -> tuple[int, int]:
        """The least and most deaths from one of ``CAUSES``."""
        if cause not in self.counts:
            raise Unanswered(NEEDS_FETCH)
        least, most, reason, _ = self.counts[cause]
        if self.revision not in CAUSES[cause].codes:
            raise Unanswered(f"the codes are not listed for ICD-{self.revision}")
        if least is None or most is None:
            partial = reason in (tally.ABSENT, tally.PARTIAL) and not self.index["total"]
            raise Unanswered("the data hold only some causes" if partial else reason)
        return least, most

    def require_whole_country(self) -> None:
        """Refuse to set part of a country's deaths against a figure for all of them."""
        if not self.data.national:
            raise Unanswered("the data are not known to cover a whole country")
        if self.data.ages != ages.FINEST or not self.has_both_sexes:
            raise Unanswered("the data hold only some ages or one sex")

    @property
    def has_both_sexes(self) -> bool:
        """Whether its country's data are not those of one sex."""
        sexes = {sex for one in self.series.values() for sex in one.deaths}
        return len(sexes & {"male", "female"}) != 1

    def say(self, count: float) -> str:
        """A count as a sentence may give it."""
        return FEW if self.protect and is_small(count) else number(count)


def gather(data: Dataset, slices: pl.DataFrame, small_counts: bool) -> list[CountryYear]:
    """The facts of each country-year in ``slices``, in order."""
    index = slices.group_by(KEY).agg(pl.col("list").unique().sort(), pl.sum(*_SUMMED)).sort(KEY)
    units: dict[tuple, CountryYear] = {}
    series: dict[str, dict[int, CountryYear]] = defaultdict(dict)
    for row in index.iter_rows(named=True):
        iso3, year, lists = row.pop("iso3"), row.pop("year"), tuple(row.pop("list"))
        unit = CountryYear(data, iso3, year, row, lists, small_counts, series=series[iso3])
        units[iso3, year] = series[iso3][year] = unit

    causes = {name: cause for name, cause in CAUSES.items() if not tally.too_fine(data, cause)}
    if extract := slices["total"].has_nulls() and not data.summary:
        causes["coded"] = _ANY_CODE
    tallies = tally.tally(data, causes, slices, by_age=True)
    keys = [*KEY, "label"]
    sums = grouping.summed(
        tallies.select(*keys, "deaths_min", "deaths_max", "reason", "bands"), keys
    )
    sums = sums.join(tallies.group_by(keys).agg(pl.sum("recorded")), keys)
    for iso3, year, label, *count in sums.select(
        *keys, "deaths_min", "deaths_max", "reason", "recorded"
    ).iter_rows():
        units[iso3, year].counts[label] = Count(*count)

    held = tallies.filter(label="all")
    if extract:
        known = pl.col("deaths_min").count().over(KEY) > 0
        coded = tallies.filter(label="coded").join(held.filter(~known), SLICE, "semi")
        held = pl.concat([held.filter(known), coded])
    by_sex = held.group_by(*KEY, "sex").agg(pl.sum(*AGE_COLUMNS), pl.col("bands").bitwise_and())
    for key, sex, cells in _by_age(by_sex):
        units[key].deaths[sex] = cells
    wanted = by_sex.select(*KEY, "sex", region=pl.lit("")).select(SLICE)
    for key, sex, cells in _by_age(denominators(data, wanted)):
        units[key].people[sex] = cells

    shared_out = redistribution.summed(redistribution.redistribute(tallies), KEY)
    for iso3, year, deaths in shared_out.select(*KEY, "redistributed").drop_nulls().iter_rows():
        units[iso3, year].redistributed = deaths
    if not data.summary:
        for (iso3, year, check), edit in edits.failures(data, slices).items():
            units[iso3, year].failed[check] = edit
    return list(units.values())


def _by_age(rows: pl.DataFrame) -> list[tuple[tuple, str, ByAge]]:
    labelled = rows.select(*KEY, "sex", "bands").iter_rows()
    return [
        ((iso3, year), sex, ByAge(cells, bands))
        for (iso3, year, sex, bands), cells in zip(
            labelled, rows.select(AGE_COLUMNS).to_numpy(), strict=True
        )
    ]

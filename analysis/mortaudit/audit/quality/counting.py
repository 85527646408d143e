"""The true facts of each country-year, counted once.

These are the names in ``CountryYear.counts``.

=========================  =====================================================================
each of ``CAUSES``         What the rows show, and in ``CAUSE spare`` how many more there may be.
``total``, ``held``        The all-cause total; and the deaths held, which an extract also has.
``external rows``          The injuries, and in ``lumped`` those under the code of no known kind.
``excess``, ``shortfall``  The largest gap between a total and its parts, by its direction.
``mismatches``             How many totals differ from their parts.
``rows``, ``age_faults``   The rows, and those whose age cells contradict their format.
each check of records      The deaths at fault.
``by age``                 Deaths in the bands of ``people``; ``SEX by age`` has one sex's.
``life table``             The same, with the oldest band divided.
=========================  =====================================================================
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from mortaudit.audit.quality import adair_lopez, edits
from mortaudit.audit.quality.adair_lopez import UnderFive
from mortaudit.audit.quality.facts import CAUSES, PART_OF_YEAR, CountryYear, People, Scope
from mortaudit.codes import ages
from mortaudit.codes.lists import DETAILED
from mortaudit.codes.ranges import EVERYTHING, Codes
from mortaudit.codes.sets import CodeSet
from mortaudit.core.disclosure import Bounds
from mortaudit.counts import grouping, tally
from mortaudit.sources import irregular
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.population import denominators
from mortaudit.sources.table import AGE_COLUMNS, SLICE

KEY = ["iso3", "year"]
_ANY_CODE = CodeSet("coded", "any code", dict.fromkeys((9, 10, 11), EVERYTHING - Codes(((0, 1),))))
_SUMMED = ["total", "rows", "listed_min", "listed_max", "external", "lumped", "age_faults"]
_BANDS = ages.layout([5, 15, 25, 35, 45, 55, 65, 75])
_LIFE_TABLE = _BANDS | ages.layout([85])


class _Cells(NamedTuple):
    cells: np.ndarray
    bands: int


@dataclass
class _Sheet:
    """A country-year while it is counted. ``deaths`` and ``population`` are by sex."""

    index: dict[str, Any]
    counts: dict[str, Any] = field(default_factory=dict)
    lacking: dict[str, str] = field(default_factory=dict)
    deaths: dict[str, _Cells] = field(default_factory=dict)
    population: dict[str, _Cells] = field(default_factory=dict)
    people: dict[str, People] = field(default_factory=dict)
    codes: dict[str, dict[str, Bounds]] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)

    @property
    def detailed(self) -> bool:
        return set(self.index["list"]) <= set(DETAILED)


type _Sheets = Mapping[tuple, _Sheet]


def gather(
    data: Dataset, slices: pl.DataFrame, under_five: UnderFive, regions_of: str | None = None
) -> list[CountryYear]:
    """The facts of each country-year in ``slices``, in order. See `Scope` for ``regions_of``."""
    index = slices.group_by(KEY).agg(pl.col("list").unique().sort(), pl.sum(*_SUMMED)).sort(KEY)
    sheets = {(row["iso3"], row["year"]): _Sheet(row) for row in index.iter_rows(named=True)}
    causes = {name: cause for name, cause in CAUSES.items() if not tally.too_fine(data, cause)}
    if extract := slices["total"].has_nulls() and data.single_codes:
        causes["coded"] = _ANY_CODE
    tallies = tally.tally(data, causes, slices, by_age=True, as_coded=True)
    _count_causes(sheets, tallies)
    _count_by_sex(sheets, data, tallies, extract)
    if data.single_codes:
        for (iso3, year, check), codes in edits.failures(data, slices).items():
            if check not in (*edits.VAGUE, "garbage"):
                sheets[iso3, year].counts[check] = sum(codes.values())
            sheets[iso3, year].codes[check] = {code: Bounds.exact(n) for code, n in codes.items()}

    scope = Scope(
        confidential=data.confidential,
        coded_rows=data.coded_rows,
        single_codes=data.single_codes,
        broad_ages=data.broad_ages,
        national=data.national,
        all_ages=data.ages == ages.FINEST,
        hides=data.reading.hides,
        regions_of=regions_of,
    )
    series: dict[str, dict[int, CountryYear]] = defaultdict(dict)
    for (iso3, year), sheet in sheets.items():
        _count_rows(sheet)
        _count_gap(sheet, data)
        _count_faulty_lines(sheet, data)
        _count_unknowns(sheet)
        _count_by_age(sheet, scope, {"by age": [sex for sex in sheet.deaths if sex != "unknown"]})
        _count_by_age(sheet, scope, {"male by age": ["male"], "female by age": ["female"]})
        sexes = [sex for sex in sheet.deaths if sex != "unknown"]
        _count_by_age(sheet, scope, {"life table": sexes}, _LIFE_TABLE)
        if year in data.partial:
            sheet.lacking |= dict.fromkeys(
                ["life table", "by age", "male by age", "female by age"], PART_OF_YEAR
            )
        place = data.area_name(iso3) if regions_of else ""
        children = under_five.get((place, year)) or under_five.get((place, None))
        series[iso3][year] = CountryYear(
            scope=scope,
            iso3=iso3,
            area=data.area_name(iso3),
            years=data.periods.get(year, (year, year)),
            partial=year in data.partial,
            lists=tuple(sheet.index["list"]),
            sexes=frozenset(sheet.deaths),
            lacking=sheet.lacking,
            under_five=children or (adair_lopez.national(iso3, year) if data.national else None),
            people=sheet.people,
            counts={name: Bounds.exact(count) for name, count in sheet.counts.items()},
            codes=sheet.codes,
            lines=sheet.lines,
            series=series[iso3],
        )
    return [unit for country in series.values() for unit in country.values()]


def _count_causes(sheets: _Sheets, tallies: pl.DataFrame) -> None:
    keys = [*KEY, "label"]
    sums = grouping.summed(
        tallies.select(*keys, "deaths_min", "deaths_max", "reason", "bands"), keys
    )
    sums = sums.join(tallies.group_by(keys).agg(pl.sum("recorded")), keys)
    for iso3, year, cause, least, most, reason, recorded in sums.select(
        *keys, "deaths_min", "deaths_max", "reason", "recorded"
    ).iter_rows():
        sheet = sheets[iso3, year]
        sheet.counts[cause] = recorded
        if least is None or most is None:
            sheet.lacking[cause] = reason
        else:
            sheet.counts[f"{cause} spare"] = most - least


def _count_by_sex(sheets: _Sheets, data: Dataset, tallies: pl.DataFrame, extract: bool) -> None:
    everything = tallies.filter(label="all")
    if extract:
        known = pl.col("deaths_min").count().over(KEY) > 0
        coded = tallies.filter(label="coded").join(everything.filter(~known), SLICE, "semi")
        everything = pl.concat([everything.filter(known), coded])
    by_sex = everything.group_by(*KEY, "sex").agg(
        pl.sum(*AGE_COLUMNS), pl.col("bands").bitwise_and()
    )
    for key, sex, cells in _cells(by_sex.sort("sex")):
        sheets[key].deaths[sex] = cells
    wanted = by_sex.select(*KEY, "sex", region=pl.lit("")).select(SLICE)
    for key, sex, cells in _cells(denominators(data, wanted)):
        sheets[key].population[sex] = cells


def _cells(rows: pl.DataFrame) -> Iterator[tuple[tuple, str, _Cells]]:
    labelled = rows.select(*KEY, "sex", "bands").iter_rows()
    for (iso3, year, sex, bands), cells in zip(
        labelled, rows.select(AGE_COLUMNS).to_numpy(), strict=True
    ):
        yield (iso3, year), sex, _Cells(cells, bands)


def _count_rows(sheet: _Sheet) -> None:
    index = sheet.index
    sheet.counts |= {name: index[name] for name in ("total", "rows", "lumped", "age_faults")}
    sheet.counts["external rows"] = index["external"]
    sheet.counts["held"] = index["total"] or index["listed_min"] * sheet.detailed
    if not sheet.counts["held"]:
        sheet.lacking["held"] = "the data hold no deaths, or no total of them"


def _count_gap(sheet: _Sheet, data: Dataset) -> None:
    total, least, most = (sheet.index[key] for key in ("total", "listed_min", "listed_max"))
    gap = 0
    if data.coded_rows:
        if sheet.detailed and total:
            gap = total - min(max(total, least), most)
        else:
            sheet.lacking["excess"] = "the list's rows are not the parts of a total"
    elif data.reading.mismatches is None:
        sheet.lacking["excess"] = "the file has no totals beside their parts"
    elif (rows := _own(data.reading.mismatches, sheet)).height:
        gaps = rows.select("line", pl.col("stated") - pl.col("parts")).iter_rows()
        sheet.lines["totals"], gap = max(gaps, key=lambda row: abs(row[1]))
        sheet.counts["mismatches"] = rows.height
    sheet.counts |= {"excess": max(gap, 0), "shortfall": max(-gap, 0)}


def _count_faulty_lines(sheet: _Sheet, data: Dataset) -> None:
    sheet.counts["duplicates"] = 0
    reading = data.reading
    repeats = irregular.repeats(data.irregular) if data.coded_rows else reading.duplicates
    if repeats is None:
        sheet.lacking["duplicates"] = (
            "the records have no identifier; name one with --columns id=COLUMN"
        )
    elif (rows := _own(repeats, sheet)).height:
        sheet.counts["duplicates"] = int(rows["deaths"].sum())
        if not data.worldwide:  # No one edits a release, so its lines are of no use.
            sheet.lines["duplicates"] = rows["line"][0]
    if reading.uncoded is not None and (rows := _own(reading.uncoded, sheet)).height:
        sheet.lines["invalid_codes"] = rows["line"][0]


def _own(rows: pl.DataFrame, sheet: _Sheet) -> pl.DataFrame:
    return rows.filter(**{key: sheet.index[key] for key in KEY}) if rows.height else rows


def _count_unknowns(sheet: _Sheet) -> None:
    by_sex = [one.cells for one in sheet.deaths.values()]
    sheet.counts["unknown_age"] = sum(int(cells[ages.UNKNOWN]) for cells in by_sex)
    if not any(cells[: ages.UNKNOWN].any() for cells in by_sex):
        sheet.lacking["unknown_age"] = "the data have no ages"
    sexless = sheet.deaths.get("unknown")
    sheet.counts["unknown_sex"] = int(sexless.cells.sum()) if sexless else 0
    if "all" in sheet.deaths:
        sheet.lacking["unknown_sex"] = "the data are not divided by sex"


def _count_by_age(
    sheet: _Sheet, scope: Scope, groups: Mapping[str, list[str]], finest: int = _BANDS
) -> None:
    """The deaths and people of each group of sexes, in the broad bands that all of them share."""
    sexes = [sex for group in groups.values() for sex in group]
    if not sexes or any(sex not in sheet.population for sex in sexes):
        why = "there is no population; give --country or --population"
        sheet.lacking |= dict.fromkeys(groups, why)
        return
    parts = (sheet.deaths, sheet.population)
    layout = reduce(and_, (part[sex].bands for part in parts for sex in sexes), finest)
    deaths, people = ({sex: ages.merge(part[sex].cells, layout) for sex in sexes} for part in parts)
    if not np.any([*deaths.values()]) or len(ages.first_cells(layout)) < 4 or not scope.all_ages:
        sheet.lacking |= dict.fromkeys(groups, "the deaths or the population lack ages")
    elif not all((bands > 0).all() for bands in people.values()):
        sheet.lacking |= dict.fromkeys(groups, "the population is zero at some ages")
    else:
        for name, group in groups.items():
            sheet.counts[name] = np.sum([deaths[sex] for sex in group], axis=0)
            sheet.people[name] = People(layout, np.sum([people[sex] for sex in group], axis=0))

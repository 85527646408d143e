"""``causes``: leading causes of death, as recorded and once garbage is shared out."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import polars as pl

from mortaudit.causes import correction
from mortaudit.codes import ages as age_bands
from mortaudit.codes import cause_lists
from mortaudit.codes.sets import cause_list
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.frames import Table, records
from mortaudit.core.result import LEVEL, Result
from mortaudit.core.words import counted, listing, number, percent
from mortaudit.core.years import Years
from mortaudit.counts import grouping, query, years_lost
from mortaudit.counts.grouping import EVERYTHING
from mortaudit.counts.query import Query
from mortaudit.counts.tally import tally
from mortaudit.sources import choose

if TYPE_CHECKING:
    import pandas as pd
    from plotnine import ggplot

KEYS = ("iso3", "region", "year", "sex", "age")
MAX_GROUPS = 50_000
_BANDS = age_bands.layout([5, 15, 25, 45, 65, 75])
_UNITS = {"deaths": "deaths", "yll": "years of life lost"}
_RANKS = ["recorded_rank", "rank", "rank_lower", "rank_upper"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Causes(Result):
    """Every cause of a list, largest first, in each group that was asked for.

    The table has the columns asked for, ``cause``, ``recorded`` (empty unless exact) with its
    bounds, and ``corrected`` with ``lower`` and ``upper``. Then come ``recorded_rank``, the
    corrected ``rank`` with its interval, and a ``reason`` for any figure that is missing.

    Attributes:
        by: The columns asked for.
        list: ``ghe``, ``nchs`` or ``ons``.
        measure: ``deaths`` or ``yll``.
        garbage: For each group, the deaths that were ``shared_out``.
        source: Where the deaths came from.
        names: What each area is called.
    """

    by: tuple[str, ...]
    source: str
    names: Mapping[str, str]
    list: str
    measure: str
    garbage: pd.DataFrame = Table()

    def summary(self) -> str:
        groups = records(self.held("garbage"))
        moved = [group["shared_out"] for group in groups if group["shared_out"] is not None]
        told = f"Causes by {cause_lists.TITLES[self.list]}, for {counted(len(groups), 'group')}"
        if not moved:
            return f"{told}; none could be corrected."
        if len(groups) > 1:
            return f"{told}; {number(len(moved))} could be corrected."
        first = records(self.held()[:1])[0]
        return (
            f"{number(round(moved[0]))} deaths under vague codes were shared out. The leading "
            "cause "
            f"is then {first['cause']}, with {number(round(first['corrected']), 3)} "
            f"{_UNITS[self.measure]} "
            f"({percent(LEVEL)} interval {number(first['lower'], 3)} to "
            f"{number(first['upper'], 3)})."
        )

    def plot(self, top: int = 10) -> ggplot:
        """Each group's ``top`` causes, before and after."""
        from mortaudit.causes.plots import KEY, leading
        from mortaudit.core import theme

        unit = _UNITS[self.measure].capitalize()
        table = self.table.replace({"iso3": dict(self.names)})
        alike = [key for key in self.by if table[key].nunique() == 1]
        return theme.titled(
            leading(table, self.by, top, unit),
            "Leading causes of death"
            if self.measure == "deaths"
            else "Leading causes of years lost",
            ", ".join(filter(None, (str(table[key].dropna().iloc[0]) for key in alike))),
            [KEY, f"Source: {self.source}."],
        )


@checked
def causes(
    by: str | Sequence[str] = ("iso3", "year"),
    *,
    list: Literal["ghe", "nchs", "ons"] = "ghe",
    measure: Literal["deaths", "yll"] = "deaths",
    top: int | None = None,
    country: choose.Country = None,
    region: str | None = None,
    years: Years | None = None,
    ages: str | Sequence[int] | None = None,
    release: str | None = None,
    source: choose.Source = None,
    columns: choose.Columns = None,
    layout: choose.LayoutFile = None,
    where: choose.Columns = None,
) -> Causes:
    """Rank the causes of death, before and after those under vague codes are shared out.

    Args:
        by: Columns, from ``iso3``, ``region``, ``year``, ``sex`` and ``age``.
        list: WHO's 132 causes, the USA's rankable causes, or the groups of the UK's ONS.
        measure: ``yll`` gives every figure in years of life lost.
        top: How many causes to keep in each group. By default, all.
        country: Codes, names or a WHO region. By default, every area.
        region: One region of your own file, or a part of a country, such as ``England and Wales``.
        years: A year or a window. By default, every year.
        ages: The ages at which bands should start. By default 0, 5, 15, 25, 45, 65 and 75.
        release: A stored release. By default, the current one.
        source: Your own files or frame, or what ``read`` made of them, in place of the store.
        columns: Which of its columns are which.
        layout: How to read it: a layout's file, or a publisher's name.
        where: The rows of it to keep, such as ``basis=residence``.
    """
    if (name := list.lower()) not in cause_lists.TITLES:
        raise InputError(f"list cannot be {list!r}; give {listing(cause_lists.TITLES, 'or')}.")
    if measure not in ("deaths", "yll"):
        raise InputError(f"measure cannot be {measure!r}; give deaths or yll.")
    if top is not None and top < 1:
        raise InputError(f"top cannot be {top}; give 1 or more.")
    asked = query.keys(by, KEYS)
    asked += [key for key in ("iso3", "region") if region and key not in asked]
    finest = query.age_layout(ages, asked, _BANDS)
    data = choose.dataset(
        source,
        release=release,
        columns=columns,
        layout=layout,
        where=where,
        country=country,
        years=years,
    )
    wanted = Query.of(data, asked, [*cause_list(name).values()], country, years)
    table = wanted.with_areas_counted(_table(wanted, name, finest, measure == "yll"))
    if region:
        table = _of_region(table, region)
    order = query.order(asked)
    garbage = table.group_by(EVERYTHING, *asked).agg(
        pl.max("garbage").round(1).alias("shared_out"), pl.first("age_start")
    )
    table = _ranked(table, asked).sort(
        [*order, pl.col("rank"), -pl.col("recorded_min"), pl.col("cause")], nulls_last=True
    )
    if top:
        table = table.filter(pl.int_range(pl.len()).over(EVERYTHING, *asked) < top)
    recorded = ["recorded", "recorded_min", "recorded_max"]
    corrected, extent = ["corrected", "lower", "upper"], [c for c in wanted.extent if c in table]
    return Causes(
        table=table.select(*asked, "cause", *recorded, *corrected, *_RANKS, *extent, "reason"),
        notes=(
            *wanted.notes(),
            *_notes(table, name),
            *[years_lost.NOTE] * (measure == "yll"),
            *data.analyst_notes,
        ),
        by=tuple(asked),
        source=data.credit,
        names={iso3: data.area_name(iso3) for iso3 in wanted.slices["iso3"].unique()},
        list=name,
        measure=measure,
        garbage=garbage.sort(order or EVERYTHING).select(*asked, "shared_out"),
    )


def _table(wanted: Query, name: str, finest: int, in_years: bool) -> pl.DataFrame:
    listed, parts = cause_list(name), []
    for slices, keys, unreported in wanted.levels():
        apart = [key for key in keys if key != "age"]
        groups = grouping.keyed(slices, apart).n_unique([EVERYTHING, *apart])
        if groups * (len(age_bands.labels(finest)) if "age" in keys else 1) > MAX_GROUPS:
            raise InputError(f"That makes over {MAX_GROUPS:,} groups; ask for fewer at a time.")
        if in_years:
            aged, alike = wanted.in_full(slices)
            tallies = years_lost.of(tally(aged, listed, alike, by_age=True))
        else:
            tallies = tally(wanted.data, listed, slices, by_age="age" in keys)
        rows = grouping.with_unreported(grouping.summed(tallies, [*apart, "label"]), unreported)
        if "age" in keys:
            rows = grouping.by_age(rows, [*apart, "label"], finest, wanted.data.ages)
        correct = correction.corrector(*wanted.in_full(slices), listed, finest, in_years)
        rows = correction.joined(rows, correction.corrected(correct, [*listed], keys, finest), keys)
        parts.append(rows if keys == wanted.keys else rows.with_columns(region=pl.lit("")))
    figures = [(name, pl.Float64()) for name in correction.Corrected._fields]
    blank = pl.Schema([*figures, ("refused", pl.String()), ("label", pl.String())])
    sums = pl.concat(parts, how="diagonal_relaxed") if parts else None
    return grouping.keyed(wanted.tidy(sums, blank), ())


def _of_region(table: pl.DataFrame, region: str) -> pl.DataFrame:
    chosen = table.filter(pl.col("region").str.to_lowercase() == region.strip().lower())
    if chosen.is_empty():
        names = table["region"].drop_nulls().unique().sort().to_list()
        raise InputError(f"There is no region {region[:40]!r}; give {listing(names[:30], 'or')}.")
    return chosen


def _ranked(table: pl.DataFrame, asked: list[str]) -> pl.DataFrame:
    """A cause with no deaths has no rank, nor has one whose rank the bounds leave open."""
    least, most, group = pl.col("deaths_min"), pl.col("deaths_max"), [EVERYTHING, *asked]
    low, high = least.cast(pl.Float64).fill_null(0), most.cast(pl.Float64).fill_null(math.inf)
    surely_above = pl.len() - low.sort().search_sorted(high, "right")
    perhaps_above = (
        pl.len() - high.sort().search_sorted(low, "right") - (high > low).cast(pl.UInt32)
    )
    recorded_rank = pl.when(surely_above == perhaps_above, least > 0).then(surely_above + 1)
    whole = table.schema["deaths_min"].is_integer()
    return table.with_columns(
        pl.when(pl.col("corrected") >= 0.5).then(pl.col(_RANKS[1:]).cast(pl.Int64)),
        pl.col("corrected").round(3),
        pl.col("lower", "upper").cast(pl.Int64 if whole else pl.Float64),
        cause="label",
        recorded=pl.when(least == most).then(least),
        recorded_min=least,
        recorded_max=most,
        recorded_rank=recorded_rank.over(group).cast(pl.Int64),
        reason=pl.concat_str("reason", "refused", separator="; ", ignore_nulls=True).replace(
            "", None
        ),
    )


def _notes(table: pl.DataFrame, name: str) -> Iterator[str]:
    if "areas" in table:
        yield query.AREAS
    if table["corrected"].count():
        yield correction.CAVEAT
    if name != "ghe":
        yield (
            "This list ranks some vague codes, such as septicaemia's, as causes. They are in "
            "`recorded`, and are shared out in `corrected`. It also leaves some deaths out."
        )

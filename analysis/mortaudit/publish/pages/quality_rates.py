"""The rates on the page of an audit: suicides by year, trends, and regions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import plotnine as p9
from markupsafe import Markup

from mortaudit.audit import trends
from mortaudit.audit.deaths import deaths
from mortaudit.audit.quality import Quality, plots
from mortaudit.audit.quality.measure import share, span
from mortaudit.audit.rates import FEW_DEATHS
from mortaudit.core import disclosure, theme
from mortaudit.core.words import number, period
from mortaudit.core.years import Window
from mortaudit.publish.page import SUPPRESSED, Download, Page

TREND_YEARS = 10
REGION_YEARS = 3
MOST_REGIONS = 500
_MEANINGS = {
    "deaths_min": "Recorded suicides, at least; empty if hidden or unknown",
    "deaths_max": "Recorded suicides, at most",
    "rate": "Recorded suicides per 100,000",
    "rate_lower": "The lower limit of its interval",
    "rate_upper": "The upper limit of its interval",
    "asr": "The rate, standardised to WHO's standard population",
    "redistributed_rate": "The crude rate after redistribution; modelled",
}


@dataclass(frozen=True)
class Rates:
    """The parts of the section. Those that the data cannot give are empty."""

    years: Markup
    chart: Markup | str
    trends: list[str]
    regions: Markup | str
    denominator: str


def build(page: Page, audit: Quality, years: Window, source: str) -> Rates | None:
    """The section for an audit of one country; None if its suicides are unknown."""
    unit = audit.units[0]
    count = partial(deaths, source=audit.data, country=unit.iso3)
    table = count("suicide", "year", years=years, redistribute=True).table
    table = table[table.deaths_min.notna()]
    if table.empty:
        return None
    small = disclosure.small(table.deaths_min.astype(int)) & unit.protect
    shown = _without(table, small).assign(
        period=[period(*audit.data.periods.get(year, (year, year))) for year in table.year]
    )
    download = Download(shown, {"period": "The year or years", **_MEANINGS})
    caption = "Suicides, with rates per 100,000 and the crude rate's 95% interval"
    recent = max(years[0], years[1] - REGION_YEARS + 1), years[1]
    return Rates(
        years=page.table(
            "suicides", _cells(shown, "period", "Year"), caption=caption, data=download
        ),
        denominator="; ".join(table.denominator.dropna().unique()),
        chart=_chart(page, download, source),
        trends=[
            text for cause in ("suicide", "all") if (text := _trend(audit, count, cause, years))
        ],
        # A hidden year could be worked out from the regions' sum.
        regions="" if small.any() else _regions(page, audit, count, recent),
    )


def _without(table: pd.DataFrame, hide: pd.Series) -> pd.DataFrame:
    """A table, rounded, with every figure gone that rests on a hidden count."""
    figures = {name: table[name].astype(float).round(1).mask(hide) for name in _MEANINGS}
    return table.assign(**figures, hidden=hide)


def _cells(table: pd.DataFrame, key: str, heading: str) -> pd.DataFrame:
    def decimal(value: float) -> str | None:
        return None if pd.isna(value) else f"{value:,.1f}"

    def cells(row: Any) -> list[str | None]:
        if row.hidden or pd.isna(row.deaths_min):
            return [SUPPRESSED if row.hidden else None] * 4
        least = number(row.deaths_min)
        count = f"≥{least}" if pd.isna(row.deaths_max) else span(least, number(row.deaths_max))
        rate = decimal(row.rate_upper) and f"({row.rate_lower:,.1f}–{row.rate_upper:,.1f})"
        if rate:
            rate = f"{decimal(row.rate) or ''} {rate}{'*' * (row.deaths_min < FEW_DEATHS)}".strip()
        return [count, rate, decimal(row.asr), decimal(row.redistributed_rate)]

    return pd.DataFrame(
        [[getattr(row, key), *cells(row)] for row in table.itertuples()],
        columns=[heading, "Suicides", "Rate", "Standardised", "Redistributed"],
    )


def _chart(page: Page, data: Download, source: str) -> Markup | str:
    rows = data.table.astype({"year": int}).dropna(subset=["rate", "redistributed_rate"])
    if len(rows) < 2:
        return ""
    last = rows.iloc[-1]
    plot = (
        p9.ggplot(rows, p9.aes("year", "rate"))
        + p9.geom_pointrange(p9.aes(ymin="rate_lower", ymax="rate_upper"), color=theme.BLUE)
        + p9.geom_point(p9.aes(y="redistributed_rate"), shape="x", size=3.5, color=theme.MAROON)
    )
    title = (
        f"In {last.period} the recorded rate is {last.rate:.1f}, and "
        f"{last.redistributed_rate:.1f} after redistribution"
    )
    return page.figure(
        "rates",
        plots.by_year(plot, rows.year),
        title=title,
        subtitle="Suicides per 100,000. Dots are recorded, with intervals; crosses are modelled.",
        description=f"{title}. The table below has every year.",
        source=source,
        data=data,
    )


def _trend(audit: Quality, count: partial, cause: str, years: Window) -> str:
    """The recent trend, from after the cause's last break."""
    year_of = {unit.where: unit.year for unit in audit.units}
    broken = [
        year_of[found.where]
        for found in audit.checks_failed.get("series_break", [])
        if cause in found.figures["causes"]
    ]
    first = max(years[0], years[1] - TREND_YEARS + 1, *broken)
    name = "Recorded suicides" if cause == "suicide" else "All deaths"
    if sum(unit.year >= first for unit in audit.units) < trends.FEWEST_YEARS:
        return f"{name}: the break of {first} is too recent for a trend." if first in broken else ""
    row = count(cause, "year", years=(first, years[1]), trend=True).table.iloc[0]
    if pd.isna(row.change):
        return ""
    way = (
        "rose"
        if row.change_lower > 0
        else "fell"
        if row.change_upper < 0
        else "shows no clear change"
    )
    change, lower, upper = (
        f"{value:+.1f}%".replace("-", "−")
        for value in row[["change", "change_lower", "change_upper"]]
    )
    return f"{name}, {row.years}: the {row.measure} {way}, at {change} a year ({lower} to {upper})."


def _regions(page: Page, audit: Quality, count: partial, years: Window) -> Markup | str:
    regions = audit.data.slices.filter(iso3=audit.units[0].iso3)["region"]
    if not (audit.data.reading and 1 < regions.n_unique() <= MOST_REGIONS) or "" in regions:
        return ""
    table = count("suicide", "region", years=years, redistribute=True).table
    total, vague = (
        count(cause, "region", years=years, rates=False).table.deaths.astype(float)
        for cause in ("all", "ill_defined")
    )

    def hide(counts: pd.Series) -> pd.Series:
        chosen = disclosure.hidden(counts.fillna(0).to_numpy(float))
        return pd.Series(chosen & audit.units[0].protect)

    withheld = hide(vague) | hide(total - vague)
    shown = _without(table, hide(table.deaths_min)).assign(
        ill_defined_share=(vague / total).round(3).mask(withheld)
    )
    cells = _cells(shown, "region", "Region")
    shares = shown.ill_defined_share.map(share, na_action="ignore")
    cells["Ill-defined"] = shares.astype(object).mask(withheld, SUPPRESSED)
    meanings = {"region": "The region", **_MEANINGS, "ill_defined_share": "Among all deaths"}
    caption = (
        f"Suicides by region in {table.years.mode()[0]}, with yearly rates per 100,000, and the "
        "ill-defined share of all deaths"
    )
    return page.table("regions", cells, caption=caption, data=Download(shown, meanings))

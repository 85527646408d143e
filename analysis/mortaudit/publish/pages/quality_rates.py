"""The rates on the page of an audit: suicides by year, trends, and regions."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotnine as p9
from markupsafe import Markup

from mortaudit.audit.quality import plots
from mortaudit.audit.quality.facts import CountryYear
from mortaudit.audit.quality.measure import shares, span
from mortaudit.audit.quality.suicides import Suicides, Trend
from mortaudit.core import disclosure, theme
from mortaudit.core.disclosure import Bounds
from mortaudit.core.words import number
from mortaudit.counts.rates import FEW_DEATHS
from mortaudit.counts.trend_words import signed
from mortaudit.publish.download import Download
from mortaudit.publish.page import Page
from mortaudit.sources.own.axes import NO_REGION

_MEANINGS = {
    "period": "The year or years",
    "region": "The region",
    "deaths_min": "Recorded suicides, at least; empty if unknown",
    "deaths_max": "Recorded suicides, at most",
    "rate": "Recorded suicides per 100,000; empty if known only within its interval",
    "rate_lower": "The lower limit of its interval",
    "rate_upper": "The upper limit of its interval",
    "asr": "The rate, standardised to WHO's standard population",
    "corrected": "Suicides once vague causes are shared out; modelled",
    "corrected_lower": "The lower limit of its interval",
    "corrected_upper": "The upper limit of its interval",
    "corrected_rate": "The same per 100,000; modelled",
    "corrected_rate_lower": "The lower limit of its interval",
    "corrected_rate_upper": "The upper limit of its interval",
    "ill_defined_share": "Among all deaths; empty if known only within bounds",
    "ill_defined_share_min": "That share, at least",
    "ill_defined_share_max": "That share, at most",
}


@dataclass(frozen=True)
class Rates:
    """The parts of the section. Those that the data cannot give are empty."""

    years: Markup
    chart: Markup | str
    trends: list[str]
    regions: Markup | str
    unplaced: bool
    denominator: str


def build(page: Page, suicides: Suicides, rounded: bool, source: str) -> Rates:
    """The section for an audit of one country, whose counts may be ``rounded``."""
    download = _download(suicides.years)
    cells = _cells(download.table, "period", "Year", rounded)
    caption = "Suicides, with rates per 100,000 and 95% intervals"
    return Rates(
        years=page.table("suicides", cells, caption=caption, data=download),
        denominator="; ".join(suicides.years.denominator.dropna().unique()),
        chart=_chart(page, download, source),
        unplaced=suicides.regions is not None and NO_REGION in set(suicides.regions.region),
        trends=list(filter(None, map(_trend, suicides.trends))),
        regions="" if suicides.regions is None else _regions(page, suicides.regions, rounded),
    )


def _download(table: pd.DataFrame) -> Download:
    meanings = {name: meaning for name, meaning in _MEANINGS.items() if name in table}
    places = {name: 3 if "share" in name else 1 for name in meanings.keys() - {"period", "region"}}
    return Download(table.astype(dict.fromkeys(places, float)).round(places), meanings)


def _decimals(lower: float, upper: float) -> str | None:
    return None if pd.isna(lower) else span(f"{lower:,.1f}", f"{upper:,.1f}")


def _cells(table: pd.DataFrame, key: str, heading: str, rounded: bool) -> pd.DataFrame:
    def count(row: Any) -> str:
        if pd.isna(row.deaths_max):
            return f"≥{number(row.deaths_min)}"
        if rounded:
            return disclosure.written(Bounds(row.deaths_min, row.deaths_max))
        return span(number(row.deaths_min), number(row.deaths_max))

    def rate(row: Any) -> str | None:
        if pd.isna(row.rate_upper):
            return None
        interval = f"({row.rate_lower:,.1f}–{row.rate_upper:,.1f})"
        few = "*" * (row.deaths_min < FEW_DEATHS)
        return f"{_decimals(row.rate, row.rate) or ''} {interval}{few}".strip()

    rows = list(table.itertuples())
    cells: dict[str, list] = {
        heading: list(table[key]),
        "Suicides": [None if pd.isna(row.deaths_min) else count(row) for row in rows],
        "Rate": list(map(rate, rows)),
    }
    if "asr" in table:
        cells["Standardised"] = list(map(_decimals, table.asr, table.asr, strict=True))
    if "corrected" in table and table.corrected_upper.count():
        ends = table.corrected, table.corrected_lower, table.corrected_upper
        cells["Corrected"] = list(map(modelled, *ends, strict=True))
    return pd.DataFrame(cells)


def modelled(deaths: float, lower: float, upper: float) -> str | None:
    """``5,200 (4,600 to 5,900)``, no finer than a model's figure deserves."""
    if pd.isna(upper):
        return None
    ends = f"{number(lower, 2)} to {number(upper, 2)}"
    return ends if pd.isna(deaths) else f"{number(round(deaths), 2)} ({ends})"


def _chart(page: Page, data: Download, source: str) -> Markup | str:
    rows = data.table.astype({"year": int}).dropna(subset=["rate_upper", "corrected_rate_upper"])
    if len(rows) < 2:
        return ""
    last, beside = rows.iloc[-1], "year + 0.15"
    corrected = p9.aes(beside, ymin="corrected_rate_lower", ymax="corrected_rate_upper")
    plot = (
        p9.ggplot(rows, p9.aes("year", "rate"))
        + p9.geom_linerange(p9.aes(ymin="rate_lower", ymax="rate_upper"), color=theme.BLUE)
        + p9.geom_point(color=theme.BLUE, size=2.5, na_rm=True)
        + p9.geom_errorbar(corrected, color=theme.MAROON, width=0.2, size=0.8)
    )
    title = (
        f"In {last.period} the rate is {_decimals(last.rate_lower, last.rate_upper)} as recorded, "
        f"and {_decimals(last.corrected_rate_lower, last.corrected_rate_upper)} once corrected"
    )
    return page.figure(
        "rates",
        plots.by_year(plot, rows.year),
        title=title,
        subtitle="Suicides per 100,000, with intervals. Plain lines are recorded; capped lines are "
        "corrected.",
        description=f"{title}. The table below has every year.",
        source=source,
        data=data,
    )


def _trend(trend: Trend) -> str:
    name = "Recorded suicides" if trend.cause == "suicide" else "All deaths"
    if trend.recent_break:
        return f"{name}: the break of {trend.recent_break} is too recent for a trend."
    if trend.small:
        return f"{name}: no trend is given, since a year's count is {disclosure.UNDER}."
    if (row := trend.change) is None:
        return ""
    way = (
        "rose"
        if row.change_lower > 0
        else "fell"
        if row.change_upper < 0
        else "shows no clear change"
    )
    change, lower, upper = map(signed, row[["change", "change_lower", "change_upper"]])
    return f"{name}, {row.years}: the {row.measure} {way}, at {change} a year ({lower} to {upper})."


def _regions(page: Page, table: pd.DataFrame, rounded: bool) -> Markup:
    download = _download(table)
    cells = _cells(download.table, "region", "Region", rounded)
    vague = map(Bounds, table.ill_defined_share_min, table.ill_defined_share_max, strict=True)
    cells["Ill-defined"] = [None if pd.isna(share.low) else shares(share) for share in vague]
    caption = (
        f"Suicides by region in {table.years.mode()[0]}, with yearly rates per 100,000, and the "
        "ill-defined share of all deaths"
    )
    return page.table("suicides-by-region", cells, caption=caption, data=download)


def in_a_sentence(suicides: Suicides, unit: CountryYear) -> str:
    """The suicides of one year, as recorded and once corrected; nothing if they cannot be."""
    rows = suicides.years[suicides.years.year == unit.year].dropna(subset="corrected_upper")
    if rows.empty:
        return ""
    row = rows.iloc[0]
    return (
        f"Recorded suicides number {unit.written(Bounds(row.deaths_min, row.deaths_max))}. Once "
        "vague causes are shared out, they are estimated at "
        f"{modelled(row.corrected, row.corrected_lower, row.corrected_upper)}."
    )

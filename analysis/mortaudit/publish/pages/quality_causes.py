"""The causes on the page of an audit: the commonest vague codes, and the leading causes."""

import pandas as pd
from markupsafe import Markup

from mortaudit.audit.quality import vague_codes
from mortaudit.audit.quality.facts import CountryYear
from mortaudit.audit.quality.measure import shares
from mortaudit.causes.plots import leading
from mortaudit.core.disclosure import Bounds
from mortaudit.publish.download import Download
from mortaudit.publish.page import Page
from mortaudit.publish.pages.quality_rates import modelled

SHOWN = 10
_CODES = {
    "code": "The ICD-10 code",
    "name": "Its title",
    "level": "GBD's level of garbage, from 1, which hides most, to 4",
    "deaths": "Deaths under it",
    "shared_out": "Whether the correction shares them out",
}
_CAUSES = {
    "cause": "The cause, in WHO's list",
    "recorded_min": "Deaths under its valid codes, at least",
    "recorded_max": "The same, at most",
    "corrected": "Deaths once vague causes are shared out; modelled",
    "lower": "The lower limit of its interval",
    "upper": "The upper limit of its interval",
}


def garbage(page: Page, unit: CountryYear) -> Markup | str:
    """The table of the commonest garbage codes, if the data have single codes of ICD-10."""
    deaths = unit.codes.get("garbage", {})
    codes = sorted(deaths, key=lambda code: (-deaths[code].low, code))[:SHOWN]
    if not codes or "held" in unit.lacking:
        return ""
    rows = pd.DataFrame(
        [
            (
                vague_codes.dotted(code),
                vague_codes.name(code),
                vague_codes.level(code),
                unit.stated(deaths[code]),
                vague_codes.is_shared_out(code),
            )
            for code in codes
        ],
        columns=list(_CODES),
    )
    cells = {
        "Code": rows["code"] + " " + rows["name"],
        "Level": rows["level"].astype(str),
        "Deaths": [unit.written(deaths[code]) for code in codes],
        "Of all deaths": [shares(deaths[code] / unit["held"]) for code in codes],
        "Shared out": rows["shared_out"].map({True: "Yes", False: "No"}),
    }
    caption = f"The commonest vague codes in {unit.where}"
    return page.table("garbage", pd.DataFrame(cells), caption=caption, data=Download(rows, _CODES))


def leading_causes(
    page: Page, unit: CountryYear, causes: pd.DataFrame, source: str
) -> Markup | str:
    """The chart and table of the last year's leading causes, before and after."""
    every = causes[(causes.year == unit.year) & (causes.corrected >= 1)]
    if every.empty:
        return ""
    rows = every.head(SHOWN)
    data = Download(rows.round({"corrected": 0}), _CAUSES)
    before = every.sort_values("recorded_min", ascending=False, kind="stable").cause.iloc[0]
    first = rows.cause.iloc[0]
    title = f"{first} leads, both as recorded and once corrected"
    if first != before and every.recorded_min.max() > rows.recorded_max.iloc[0]:
        title = f"{first} leads once causes are corrected; as recorded, {before} does"
    elif first != before:
        title = f"{first} leads once causes are corrected"
    cells = {
        "Cause": rows.cause,
        "Recorded": [
            unit.written(Bounds(r.recorded_min, r.recorded_max)) for r in rows.itertuples()
        ],
        "Corrected": list(map(modelled, rows.corrected, rows.lower, rows.upper, strict=True)),
    }
    chart = page.figure(
        "causes",
        leading(rows, (), SHOWN),
        title=title,
        subtitle=f"Deaths in {unit.where}. Lines are 95% intervals of the corrected figures.",
        description=f"{title}. The table below has the figures.",
        source=f"{source} Corrected figures are modelled.",
        data=data,
    )
    caption = f"The leading causes in {unit.where}, before and after correction"
    return chart + page.table("leading", pd.DataFrame(cells), caption=caption, data=data)

"""The tables of an audit that rank its regions, or its countries."""

import pandas as pd
from markupsafe import Markup

from mortaudit.audit.quality import plots
from mortaudit.audit.quality.measure import RULES, share
from mortaudit.audit.quality.regions import Regions
from mortaudit.audit.quality.report import Report
from mortaudit.core.finding import SEVERITIES
from mortaudit.core.frames import to_pandas
from mortaudit.core.words import number
from mortaudit.publish.download import Download
from mortaudit.publish.page import Page

MOST_ROWS = 300
_MOST_SHARES = 3
_REGIONS = {
    "region": "The region",
    "check": "The check",
    "status": "A severity, passed, undecided or not checked",
    "value": "The figure; empty if known only within bounds",
    "lower": "Its lower bound, or the lower limit of its interval",
    "upper": "Its upper bound, or the upper limit of its interval",
    "shrunk": "A share once it is shrunk towards the country's; modelled",
    "stands_out": "Whether that is above the country's beyond chance",
}


def _titles(checks: pd.Series) -> str:
    return "; ".join(RULES[name].title for name in checks.unique())


def regions(page: Page, audit: Report, parts: Regions) -> Markup:
    """The regions, gravest first, with their shares in the checks that affect most deaths."""
    figures, order = to_pandas(parts.figures), parts.ranking["region"].to_list()[:MOST_ROWS]
    shrunk = figures.pivot(index="region", columns="check", values="shrunk").loc[order]
    checks = dict.fromkeys([*audit.checks_failed, "ill_defined_wide", "undetermined_intent"])
    shown = [name for name in checks if shrunk[name].count()][:_MOST_SHARES]
    grave = figures[figures.status.isin(SEVERITIES[1:])]
    # A region is blamed for a share only beyond chance, and for completeness whenever it is short.
    blamed = grave[grave.stands_out.astype(bool) | (grave.check == "completeness_modelled")]
    faults = blamed.groupby("region").check.agg(_titles).reindex(order).fillna("none")
    keys = pd.DataFrame({"Region": order, "Rank": range(1, len(order) + 1)}, order)
    cells = keys.astype(str)
    if faults.eq("none").all():  # There is nothing to rank them by.
        keys, cells = keys.drop(columns="Rank"), cells.drop(columns="Rank")
    for name in shown:
        keys[RULES[name].title] = shrunk[name]
        cells[RULES[name].title] = shrunk[name].map(share, na_action="ignore")
    modelled = figures[figures.check == "completeness_modelled"].set_index("region").lower
    if modelled.count():
        keys["Completeness"] = modelled
        cells["Completeness"] = modelled.map(share, na_action="ignore")
    keys["Stands out for"] = cells["Stands out for"] = faults
    data = figures.assign(check=[RULES[name].title for name in figures.check])
    data = Download(data.round(dict.fromkeys(["value", "lower", "upper", "shrunk"], 4)), _REGIONS)
    caption = (
        f"The regions in {parts.year}, gravest first. Shares are shrunk; n/a is too few to say"
    )
    return page.table("regions", cells, caption=caption, data=data, sort_by=keys)


def countries(page: Page, audit: Report) -> Markup:
    """The countries, gravest first, each with its gravest faults."""
    counts, figures = plots.ranked_countries(audit), audit.figures
    gravity = figures.status.map({level: n for n, level in enumerate(SEVERITIES)})
    gravest = figures[gravity == gravity.groupby(figures.iso3).transform("max")]
    keys = pd.DataFrame(
        {
            "Country": counts.index.map({unit.iso3: unit.area for unit in audit.units}),
            "Rank": range(1, len(counts) + 1),
            **{f"{level.capitalize()}s": counts[level] for level in SEVERITIES[::-1]},
            "Gravest faults": gravest.groupby("iso3").check.agg(_titles).reindex(counts.index),
        },
        counts.index,
    ).fillna({"Gravest faults": "none"})
    cells = keys.map(lambda cell: cell if isinstance(cell, str) else number(cell))
    caption = "The countries, gravest first, by the checks that find a fault in any year"
    return page.table("countries", cells, caption=caption, sort_by=keys)

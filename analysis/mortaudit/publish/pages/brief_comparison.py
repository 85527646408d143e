"""A Member State beside its land neighbours and its peers, by rate and by mix."""

import math

import pandas as pd
from markupsafe import Markup

from mortaudit.codes.sets import method_groups
from mortaudit.core.words import percent, period
from mortaudit.publish import columns, method_mix
from mortaudit.publish.country_facts import Facts, Row
from mortaudit.publish.download import Coded, Columns, Download
from mortaudit.publish.page import Page
from mortaudit.sources.reference import ESTIMATE_YEAR

PEERS = 4
_GROUPS = 3
_COMMON = 0.05
_SIZE_WEIGHT, _RADIAN_WEIGHT = 0.4, 1.5
"""Twice the income is then as unlike as six times the people, or as 3,000 km."""
_RELATIONS = {"self": "", "neighbour": "Neighbour", "peer": "Peer"}
_COLUMNS: Columns = {
    "iso3": columns.ISO3,
    "name": columns.NAME,
    "relation": Coded(
        "Why it is shown",
        {
            "self": "The country of the brief",
            "neighbour": "It shares a land border",
            "peer": "It is near in income, population and distance",
        },
    ),
    "status": columns.STATUS,
    "reporting": columns.REPORTING,
    "latest_year": "Its latest year of national data",
    "rate": f"WHO's estimated suicides in {ESTIMATE_YEAR} per 100,000 people of all ages",
    "method": columns.METHOD,
    "share": "Its share of the country's suicides",
    "lower": "The lower end of the 95% interval, if the share is modelled",
    "upper": "The upper end",
}


def compared(facts: Facts, state: Row) -> list[tuple[str, Row]]:
    """The state, its neighbours, and the others that are most like it, each with its relation."""
    neighbours = (state["neighbours"] or "").split()

    def unlikeness(other: Row) -> float:
        income, size = (abs(math.log(other[name] / state[name])) for name in ("gdp", "population"))
        return (
            income
            + _SIZE_WEIGHT * size
            + _RADIAN_WEIGHT * math.dist(state["place"], other["place"])
        )

    rest = [s for iso3, s in facts.states.items() if iso3 not in (state["iso3"], *neighbours)]
    groups = {
        "neighbour": [facts.states[iso3] for iso3 in neighbours],
        "peer": sorted(rest, key=unlikeness)[:PEERS],
    }
    others = [
        (name, s) for name, group in groups.items() for s in sorted(group, key=lambda s: s["name"])
    ]
    return [("self", state), *others]


def table(page: Page, facts: Facts, state: Row, linked: bool) -> Markup:
    """The comparison, in the groups of methods that are commonest in the state or its region."""
    common = [row for row in facts.mixes.get(state["iso3"], []) if row["share"] >= _COMMON]
    methods = dict.fromkeys(row["method"] for row in [*common, *facts.mixes[state["region"]]])
    groups = [method for method in methods if method not in ("other", "unspecified")][:_GROUPS]
    cells, figures = [], []
    for relation, other in compared(facts, state):
        mix = {row["method"]: row for row in facts.mixes.get(other["iso3"], [])}
        link = Markup('<a href="{}.html">{}</a>').format(other["iso3"], other["name"])
        few = "†" * ((other["estimated"] or 0) < method_mix.FEWEST_DEATHS)
        since = f" (last {other['latest_year']})" * (other["reporting"] in ("late", "lapsed"))
        cells.append(
            {
                "Country": link if linked and relation != "self" else other["name"],
                "Shown as": _RELATIONS[relation],
                "Data on methods": other["label"] + since,
                "Rate": None if other["rate"] is None else f"{other['rate']:.1f}{few}",
                **{method_groups()[group].title: _cell(mix.get(group)) for group in groups},
            }
        )
        shares = (
            {end: mix.get(group, {}).get(end) for end in ("share", "lower", "upper")}
            | {"method": group}
            for group in groups
        )
        figures += [other | {"relation": relation} | share for share in shares]
    few = f" † Rests on fewer than {method_mix.FEWEST_DEATHS} deaths." * any(
        "†" in (row["Rate"] or "") for row in cells
    )
    return page.table(
        "comparison",
        pd.DataFrame(cells, dtype=object),  # Which keeps a link from becoming text.
        caption=f"Suicides per 100,000 people in {ESTIMATE_YEAR}, and shares of suicides in "
        f"{period(*facts.coverage.years)}",
        note="Neighbours share a land border. Peers are the other states nearest in income, "
        "population and distance. Rates are WHO's estimates of suicides over the UN's population, "
        "and do not allow for differences in age. * Modelled, and often very uncertain: its own "
        f"brief has the range. n/a: too few deaths, or no estimate.{few}",
        data=Download(pd.DataFrame(figures), _COLUMNS),
    )


def _cell(row: Row | None) -> str | None:
    return None if row is None else percent(row["share"]) + "*" * (row["figure"] == "modelled")

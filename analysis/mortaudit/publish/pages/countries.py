"""The way to each brief: a sortable table and the map."""

import pandas as pd
from markupsafe import Markup

from mortaudit.audit.usability import STATUS_LABELS
from mortaudit.core.words import number, period
from mortaudit.publish import world_map
from mortaudit.publish.country_facts import ABSENT_LABELS, Facts, labels
from mortaudit.publish.page import Page
from mortaudit.sources.reference import ESTIMATE_YEAR, WHO_REGIONS

_LINK = Markup('<a href="countries/{}.html">{}</a>')


def build(facts: Facts) -> Page:
    """The page."""
    page, states = Page("countries"), facts.coverage.table
    plain_names = states.name.str.normalize("NFD").str.lower()
    keys = pd.DataFrame(
        {
            "Country": plain_names,
            "Status": labels(states).map([*STATUS_LABELS.values(), *ABSENT_LABELS.values()].index),
            "Latest data": states.latest_year.astype(float),
            f"Estimated suicides, {ESTIMATE_YEAR}": states.estimated.astype(float),
            "WHO region": states.region.map(WHO_REGIONS),
        }
    ).sort_values("Country")
    links = pd.Series(list(map(_LINK.format, states.iso3, states.name, strict=True)), dtype=object)
    texts = [
        links,
        labels(states),
        states.latest_year.astype("string").fillna("none"),
        states.estimated.astype(float).map(lambda n: number(n, 2), na_action="ignore"),
        keys["WHO region"],
    ]
    cells = pd.concat(texts, axis=1, keys=keys.columns).loc[keys.index]
    caption = f"Data on suicide methods in each Member State, {period(*facts.coverage.years)}"
    return page.fill(
        data=facts.coverage.data,
        map=world_map.of_statuses(page, facts.coverage),
        table=page.table(
            "table", cells, caption=caption, data=world_map.statuses(facts.coverage), sort_by=keys
        ),
        script=page.script("sorting.js"),
    )

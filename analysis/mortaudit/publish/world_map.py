"""A map of the Member States, as SVG in the page, so that each country links to its brief."""

from collections.abc import Mapping

import pandas as pd
import polars as pl
from markupsafe import Markup

from mortaudit.audit.coverage_plots import STATUS_COLOURS
from mortaudit.audit.usability import STATUS_LABELS
from mortaudit.core.words import counted, listing, period
from mortaudit.publish import columns, markup
from mortaudit.publish.country_facts import ABSENT_LABELS, labels
from mortaudit.publish.download import Columns, Download
from mortaudit.publish.page import Page
from mortaudit.sources import reference
from mortaudit.suicide.coverage import MethodCoverage

type Fills = Mapping[str, tuple[str, bool]]
"""By label, in the legend's order: a colour, and whether it is hatched."""

ABSENT_FILLS: Fills = dict(
    zip(
        ABSENT_LABELS.values(),
        [("#9A9A9A", True), ("#C4C4C4", False), ("#C4C4C4", True), ("#EFEFEF", False)],
        strict=True,
    )
)
_COLUMNS: Columns = {
    "iso3": columns.ISO3,
    "name": columns.NAME,
    "region": columns.REGION,
    "status": columns.STATUS,
    "latest_usable_year": "Its latest usable year among those read",
    "latest_year": "Its latest year of national data of any kind",
    "reporting": columns.REPORTING,
    "label": "Its status, as the map and the table of countries give it",
    "estimated": f"WHO's estimate of its suicides in {reference.ESTIMATE_YEAR}",
    "scaled": "Whether it records more suicides than that, and so is scaled down in world totals",
    "reason": "Why it has its status",
}


def figure(
    page: Page, states: pd.DataFrame, fills: Fills, *, title: str, subtitle: str, data: Download
) -> Markup:
    """The map of ``states``, each of which has an ``iso3``, a ``name`` and a ``label``."""
    counts = states["label"].value_counts().reindex(fills).dropna().astype(int).to_dict()
    shapes = (
        reference.bundled("world_map.parquet")
        .group_by("iso3", "ring", maintain_order=True)
        .agg(pl.format("{},{}", "x", -pl.col("y")).str.join(" ").alias("points"), dot=pl.len() == 1)
        .group_by("iso3", "dot", maintain_order=True)
        .agg(pl.format("M{}z", "points").str.join("").alias("path"))
    )
    drawing = markup.fill(
        "parts/map.html",
        shapes=shapes.iter_rows(named=True),
        states=states.set_index("iso3")[["name", "label"]].to_dict("index"),
        counts=counts,
        fills=fills,
        paint={
            name: f"url(#hatch-{n})" if fills[name][1] else fills[name][0]
            for n, name in enumerate(counts)
        },
    )
    legend = (f"{label.lower()}, {count}" for label, count in counts.items())
    return page.figure(
        "map",
        drawing,
        title=title,
        subtitle=f"{subtitle}. Choose a country for its brief.",
        description=f"World map. The number of states of each kind: {listing(legend)}. The "
        "download has the same as a table.",
        source="WHO Mortality Database; outlines from Natural Earth. Dots are small states, and "
        "blank areas are not Member States.",
        data=data,
    )


def of_statuses(page: Page, coverage: MethodCoverage) -> Markup:
    """The map of whose suicide methods are known."""
    table, counts = coverage.table, coverage.table["status"].value_counts()
    fills = {
        STATUS_LABELS[status]: (colour, status != "usable")
        for status, colour in STATUS_COLOURS.items()
    }
    return figure(
        page,
        table.assign(label=labels(table)),
        {**fills, **ABSENT_FILLS},
        title=f"{counted(counts.get('usable', 0), 'state has', 'states have')} usable data, and "
        f"{counts.get('absent', 0)} sent none for these years",
        subtitle=f"Data on suicide methods held by WHO, {period(*coverage.years)}",
        data=statuses(coverage),
    )


def statuses(coverage: MethodCoverage) -> Download:
    """Each state's status, with its reason."""
    return Download(coverage.table.assign(label=labels(coverage.table)), _COLUMNS)

"""The map of statuses, as SVG in the page, so that each country links to its brief."""

import polars as pl
from markupsafe import Markup

from mortaudit.audit.coverage_plots import STATUS_COLOURS
from mortaudit.audit.usability import STATUS_LABELS
from mortaudit.core.words import counted, listing, period
from mortaudit.publish import markup
from mortaudit.publish.page import Download, Page
from mortaudit.sources import reference
from mortaudit.suicide.coverage import MethodCoverage

COLUMNS = {
    "iso3": "The country's ISO code",
    "name": "Its name",
    "region": "Its WHO region",
    "status": "Its best status in any year of the window",
    "latest_usable_year": "Its latest usable year among those read",
    "latest_year": "Its latest year of national data of any kind",
    "reporting": "current, late, lapsed or never",
    "estimated": f"WHO's estimate of its suicides in {reference.ESTIMATE_YEAR}",
    "scaled": "Whether it records more suicides than that, and so is scaled down in world totals",
    "reason": "Why it has its status",
}


def figure(page: Page, coverage: MethodCoverage) -> Markup:
    """The map, with its legend and the table behind it."""
    table = coverage.table
    counts = table.status.value_counts().reindex(STATUS_LABELS).dropna().astype(int)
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
        states=table.set_index("iso3")[["name", "status"]].to_dict("index"),
        counts=counts.to_dict(),
        labels=STATUS_LABELS,
        colours=STATUS_COLOURS,
    )
    legend = (f"{STATUS_LABELS[status].lower()}, {count}" for status, count in counts.items())
    return page.figure(
        "map",
        drawing,
        title=f"{counted(counts.get('usable', 0), 'state has', 'states have')} usable data, and "
        f"{counts.get('absent', 0)} sent none",
        subtitle=f"Data on suicide methods held by WHO, {period(*coverage.years)}. Choose a "
        "country for its brief.",
        description=f"World map. States by status: {listing(legend)}. The page of countries has "
        "the same as a table.",
        source="WHO Mortality Database; outlines from Natural Earth. Dots are small states, and "
        "blank areas are not Member States.",
        data=Download(table, COLUMNS),
    )

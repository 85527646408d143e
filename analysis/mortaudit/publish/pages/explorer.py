"""The medical-error explorer. Its script only looks up the text and the bars made here."""

import pandas as pd
from markupsafe import Markup

from mortaudit.claims.schema import Claim
from mortaudit.claims.wording import ROUTE_NAMES, ranged
from mortaudit.core.words import percent
from mortaudit.medical_error import evidence, scenarios
from mortaudit.medical_error.reanalysis import ALL_REVIEWS, Reanalysis
from mortaudit.medical_error.scenarios import ROUTES
from mortaudit.publish import markup
from mortaudit.publish.download import Coded, Columns, Download
from mortaudit.publish.page import Page
from mortaudit.publish.pages.claim import rounded

ROUTE_TITLES = ROUTE_NAMES | {ALL_REVIEWS: "Reviews of deaths, with the less comparable added"}
_COLUMNS: Columns = {
    "route": Coded("The route", ROUTE_TITLES),
    "estimate": "Preventable deaths a year in US hospitals (median)",
    "lower": "The lower end of the 95% interval",
    "upper": "The upper end",
    "above_third": "The probability of exceeding the third leading cause of death",
    "published": "The figure that is quoted",
}


def deaths_download(table: pd.DataFrame, published: float, **columns: str | Coded) -> Download:
    """Estimates of deaths as a download, rounded as the page rounds them."""
    return Download(rounded(table).assign(published=published), {**columns, **_COLUMNS})


def explorer(page: Page, found: Reanalysis, claim: Claim) -> Markup:
    """The form, both routes' results, and the script that joins them."""
    dials, scale = scenarios.dials(claim), evidence.hospital_totals()["deaths"]

    def shown(row: pd.Series) -> list[str | float]:
        figures = row[["estimate", "lower", "upper"]]
        places = (round(100 * value / scale, 1) for value in figures)
        return [ranged(*figures), percent(row["above_third"]), *places]

    def results(route: str) -> dict[str, object]:
        names = [name for name, dial in dials.items() if route in dial.routes]
        cells = {
            ",".join(str(list(dials[name].options).index(row[name])) for name in names): shown(row)
            for _, row in found.grid[found.grid["route"] == route].iterrows()
        }
        return {"dials": names, "cells": cells}

    groups = {(route,): f"{ROUTE_NAMES[route]} only" for route in ROUTES} | {ROUTES: "Both routes"}
    form = markup.fill(
        "parts/explorer.html",
        routes={ROUTE_NAMES[route]: shown(found.route(route)) for route in ROUTES},
        groups={
            legend: {name: dial for name, dial in dials.items() if dial.routes == routes}
            for routes, legend in groups.items()
        },
        scale=scale,
        published=found.published,
        third=round(100 * evidence.third_leading_cause()["deaths"] / scale, 1),
    )
    figure = page.figure(
        "explorer",
        form,
        title="Move an assumption and see each estimate",
        subtitle="Preventable deaths a year in US hospitals, with 95% intervals",
        description="A form of assumptions. Both estimates change as you choose.",
        source="Modelled in advance for every combination, and capped at all hospital deaths.",
        data=deaths_download(
            found.grid, found.published, **{name: dial.question for name, dial in dials.items()}
        ),
    )
    return figure + page.script("explorer.js", [results(route) for route in ROUTES])

"""The first page of one country's audit: what its data can be used for, and what to mend first."""

from dataclasses import dataclass

import pandas as pd
from markupsafe import Markup

from mortaudit.audit.quality.measure import RULES, USES
from mortaudit.audit.quality.report import Report
from mortaudit.core.check import NOT_CHECKED
from mortaudit.core.words import listing, number
from mortaudit.publish.page import Page

FIXES = 3
_VERDICTS = {"error": "No", "warning": "With care"}
_OF_FORM = ("totals", "duplicates", "age_format")
"""Checks that can rule a use out, but whose passing is too little to clear it."""
_WITHIN_WIDE_LIST = ("ill_defined", "undetermined_intent")


@dataclass(frozen=True)
class Fix:
    """A remedy, and the deaths a year that it would recover."""

    title: str
    remedy: str
    deaths: str
    regions: str


@dataclass(frozen=True)
class Brief:
    """What the last year's checks come to."""

    where: str
    verdict: str
    uses: Markup
    fixes: list[Fix]


def build(page: Page, audit: Report) -> Brief:
    """The verdicts and fixes. A break in any year bears on trends; the rest is of the last year."""
    unit, figures = audit.units[-1], audit.figures
    rows = figures[(figures.year == unit.year) | (figures.check == "series_break")]
    uses = pd.DataFrame(
        [(use, *_judged(rows[rows.check.isin(checks)])) for use, checks in USES.items()],
        columns=["Use", "Can they be used?", "Why"],
    )
    by_answer = uses.groupby("Can they be used?")["Use"].agg(lambda some: listing(some.str.lower()))
    openings = {
        "Yes": "They can be used for",
        "Mostly": "With lesser faults in mind, they can be used for",
        "With care": "They need care for",
        "No": "As they stand, they are unfit for",
    }
    sentences = [f"{openings[key]} {by_answer[key]}." for key in openings if key in by_answer]
    return Brief(
        where=unit.where,
        verdict=" ".join(sentences) or "Too few checks could run to say what these data can show.",
        uses=page.table("uses", uses, caption="What these data can be used for"),
        fixes=_fixes(audit),
    )


def _judged(rows: pd.DataFrame) -> tuple[str, str]:
    def titles(*statuses: str) -> str:
        names = rows.check[rows.status.isin(statuses)].unique()
        return "; ".join(RULES[name].title.lower() for name in names).capitalize()

    for severity, verdict in _VERDICTS.items():
        if faults := titles(severity):
            return verdict, faults
    telling = rows[~rows.check.isin(_OF_FORM)].status.isin(["passed", "note"]).any()
    if titles("undecided") or not telling:
        return (
            "Cannot tell",
            f"Not checked or undecided: {titles(NOT_CHECKED, 'undecided').lower()}",
        )
    if lesser := titles("note"):
        return "Mostly", lesser
    unchecked = rows[(rows.status == NOT_CHECKED) & ~rows.check.isin(_OF_FORM)].check.nunique()
    return "Yes", "No fault found" + " by the checks that could run" * bool(unchecked)


def _fixes(audit: Report) -> list[Fix]:
    where = audit.units[-1].where
    last = audit.figures[audit.figures.year == audit.units[-1].year]
    affected = last.set_index("check").affected.astype(float).fillna(0)
    # The wide list holds the deaths of two other checks, which have remedies of their own.
    affected["ill_defined_wide"] -= affected[list(_WITHIN_WIDE_LIST)].sum()
    findings = {
        one.check: one
        for one in audit.findings
        if one.where == where and not RULES[one.check].derived
    }
    largest = affected[list(findings)].sort_values(ascending=False, kind="stable")
    return [
        Fix(
            RULES[name].title,
            RULES[name].remedy,
            number(deaths, 2),
            listing(regions) if (regions := findings[name].figures.get("regions")) else "",
        )
        for name, deaths in largest[largest > 0].head(FIXES).items()
    ]

"""The first page of one country's audit: what its data can be used for, and what to mend first."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from markupsafe import Markup

from mortaudit.audit.quality.measure import RULES, USES
from mortaudit.audit.quality.report import Report
from mortaudit.core.finding import SEVERITIES
from mortaudit.core.words import listing, number
from mortaudit.publish.page import Page

FIXES = 3
_VERDICTS = {"error": "No", "warning": "With care", "note": "Mostly"}
_TRIFLE = 0.005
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
    sentences = sentences or ["Too few checks could run to say what these data can show."]
    regional = (one for one in audit.findings if "region" in one.figures)
    gravest = sorted(regional, key=lambda one: -SEVERITIES.index(one.severity))
    if names := list(dict.fromkeys(one.figures["region"] for one in gravest)):
        named = listing([*names[:3], *[f"{len(names) - 3} more"] * (len(names) > 3)])
        sentences.append(f"Some faults are graver in {named} than in the whole country.")
    return Brief(
        where=unit.where,
        verdict=" ".join(sentences),
        uses=page.table("uses", uses, caption="What these data can be used for"),
        fixes=_fixes(audit),
    )


def _judged(rows: pd.DataFrame) -> tuple[str, str]:
    """The verdict on one use, and each fault behind it, gravest first."""
    # A few faulty records need mending, but do not bear on what the rest can show.
    trifling = rows.check.map(lambda name: RULES[name].group == "Records") & (rows.upper < _TRIFLE)
    status = rows.status.mask(trifling & rows.status.isin(SEVERITIES), "passed")
    faults = rows.assign(
        gravity=status.map({level: n for n, level in enumerate(_VERDICTS)})
    ).dropna(subset="gravity")
    faults = faults.sort_values("gravity", kind="stable").drop_duplicates("check")
    if len(faults):
        why = "; ".join(map(_fault, faults.itertuples()))
        return _VERDICTS[faults.status.iloc[0]], why
    ran = status.eq("passed").groupby(rows.check).any().drop(list(_OF_FORM), errors="ignore")
    if ran.mean() < 0.5 or status.eq("undecided").any():
        return "Cannot tell", "Too few of its checks could run, or be decided"
    return "Yes", "No fault found" + " by the checks that could run" * (not ran.all())


def _fault(row: Any) -> str:
    rule = RULES[row.check]
    known = rule.group != "Series" and pd.notna(row.lower)
    return f"{rule.title} ({rule.figure(row.value, row.lower, row.upper)})" if known else rule.title


def _fixes(audit: Report) -> list[Fix]:
    where = audit.units[-1].where
    last = audit.figures[audit.figures.year == audit.units[-1].year]
    affected = last.set_index("check").affected.astype(float).fillna(0)
    bounded = last.set_index("check").value.isna()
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
            f"about {number(deaths, 2)} deaths{' or more' * bool(bounded[name])}",
            listing(regions) if (regions := findings[name].figures.get("regions")) else "",
        )
        for name, deaths in largest[largest > 0].head(FIXES).items()
    ]

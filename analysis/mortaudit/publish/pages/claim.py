"""The page of one claim's audit."""

from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from mortaudit.claims import charts, wording
from mortaudit.claims.audit import Audit
from mortaudit.claims.checks import CHECKS
from mortaudit.claims.checks.populations import margins
from mortaudit.claims.wording import COUNTED, about, rate, signed
from mortaudit.core.words import UNKNOWN, listing, number, percent, significant
from mortaudit.publish import columns as shared
from mortaudit.publish import render
from mortaudit.publish.download import Coded, Columns, Download
from mortaudit.publish.page import Page

_MAX_GROUPS_DRAWN = 30
_INPUTS = ("counts", "value", "assumption")
_KINDS = {
    "counts": "An input, as events out of a total",
    "value": "An input, as a number",
    "assumption": "An input that is assumed",
    "sum": "A step that adds",
    "difference": "A step that subtracts",
    "product": "A step that multiplies",
    "ratio": "A step that divides",
    "sum_of_strata": "A step that adds a term's strata",
    "attributable": "A step that gives the fraction attributable to an exposure",
    "underdetected": "A step that scales a count up for the cases that were missed",
}
_SEVERITIES = {
    "note": "Worth knowing",
    "warning": "A fault",
    "error": "A fault that undoes the figure",
}
_TERMS: Columns = {
    "term": "The input or step",
    "kind": Coded("What kind of input or step", _KINDS),
    "working": "The sum that gives it",
    "value": "Its value; a share is a fraction",
    "lower": "The lower 95% limit of an input that has one",
    "upper": "The upper limit",
    "printed": "Its value as the claim prints it",
    "carries": "The share of the published figure that passes through it",
    "width": "An input's share of that figure's variance",
    "who": "Who was studied",
    "status": shared.CHECKED,
}


def write(audit: Audit, out: Path) -> Path:
    """Write an audit as one HTML file that holds its charts and data."""
    return render.file(build(audit, Page("claim", standalone=True)), out)


def build(audit: Audit, page: Page) -> Page:
    """Fill ``page`` with an audit."""
    stated, again = audit.claim, audit.reestimate
    findings: Columns = {
        "check": Coded("The check", {name: check.title for name, check in CHECKS.items()}),
        "severity": Coded("How grave the finding is", _SEVERITIES),
        "where": "The study, figure or group concerned",
        "message": "What was found",
    }
    page.title = f"Audit of {stated.citation}" if stated.citation else "Audit of a death count"
    return page.fill(
        "claim",
        audit=audit,
        claim=stated,
        checks={name: CHECKS[name] for name in audit.checks},
        words=wording,
        of_suicide=is_of_suicide(audit),
        steps=_steps(page, audit),
        inputs=_inputs(page, audit),
        compared=(stated.terms or len(audit.alternatives)) and _compared(page, audit),
        download=page.download("findings", Download(audit.table, findings), "The findings"),
        studies=stated.studies and _studies(page, audit),
        implied=stated.studies and implied_deaths(page, audit),
        mix=_mix(page, audit),
        waterfall=again and waterfall(page, audit.published, again.steps),
    )


def is_of_suicide(audit: Audit) -> bool:
    """Whether a page about the claim must first say where to find help."""
    return "suicid" in f"{audit.claim.title} {audit.claim.published.outcome}".lower()


def rounded(table: pd.DataFrame, *columns: str, digits: int = 2) -> pd.DataFrame:
    """A table whose estimated counts have the digits that a page shows."""
    names = columns or ("estimate", "lower", "upper")
    return table.assign(
        **{
            name: table[name].round().map(lambda x: significant(x, digits), "ignore")
            for name in names
        }
    )


def implied_deaths(page: Page, audit: Audit) -> Markup:
    """The chart of what each study alone implies."""
    studies, target = audit.studies, audit.claim.target
    spread = wording.between(studies["deaths"].min(), studies["deaths"].max())
    drawn = charts.largest(studies)
    columns = {
        "study": "The study",
        "events": "The deaths that it found",
        "sample": "Its sample",
        "share": "The part of those deaths that the claim keeps",
        "deaths": "The deaths that it alone implies in the target",
        "lower": "The lower exact 95% limit; empty for a model's output",
        "upper": "The upper limit",
    }
    return page.figure(
        "studies",
        charts.implied_deaths(drawn, audit.published),
        title=f"Taken alone, the studies imply {spread} deaths"
        if len(studies) > 1
        else f"The study implies {about(studies['deaths'][0])} deaths",
        subtitle=f"{target.name}: each study's own counts by the claim's recipe, with 95% intervals"
        + (f", for the {len(drawn)} largest studies" if len(drawn) < len(studies) else ""),
        description="Dot chart. "
        + " ".join(f"{row.study}: {about(row.deaths)}." for row in drawn.itertuples()),
        source="The claim's studies. Extrapolated, not observed.",
        data=Download(
            rounded(studies, "deaths", "lower", "upper").assign(published=audit.published),
            columns | {"published": "The published figure"},
        ),
    )


def waterfall(page: Page, published: float, steps: pd.DataFrame) -> Markup:
    """The chart of the steps from a published figure to its re-estimate."""
    final = published + steps["change"].sum()
    size, noise = steps["change"].abs(), steps["noise"]
    largest = steps["step"][(size + noise >= (size - noise).max()) & (size >= noise)].str.lower()
    verdict = "no step makes a detectable change"
    if len(largest):
        verdict = f"the largest step is to {listing(largest, 'or')}"
    bases = {"data": "The claim's own", "borrowed data": "Another study's", "assumption": "No data"}
    columns: Columns = {
        "published": "The figure that the steps start from",
        "estimate": "The figure that they end at",
        "step": "The assumption replaced",
        "basis": Coded("What it rests on", bases),
        "change": "Its effect in deaths, averaged over every order of the steps",
        "noise": "An effect below this is within the simulation's noise",
    }
    changes = (f"{row.step.lower()}, {signed(row.change, row.noise)}" for row in steps.itertuples())
    return page.figure(
        "waterfall",
        charts.waterfall(published, steps),
        title=f"From {number(published)} to {about(final)}: {verdict}",
        subtitle="Change in deaths at each step, averaged over every order of the steps",
        description=f"Waterfall chart of these steps: {'; '.join(changes)}.",
        source="Modelled from the claim's studies. Steps are rounded, so they may not sum exactly.",
        data=Download(
            rounded(
                steps.assign(published=published, estimate=final), "change", "noise", "estimate"
            ),
            columns,
        ),
    )


def _inputs(page: Page, audit: Audit) -> Markup:
    rows = audit.terms[audit.terms["kind"].isin(_INPUTS)]
    written = audit.recipe.written

    def value(row: Any) -> str:
        text = written(row.term, row.value)
        if row.working not in ("given", "counted"):
            text += f", {row.working}"
        if pd.notna(row.lower):
            ends = (written(row.term, significant(end, 3)) for end in (row.lower, row.upper))
            text += f" ({' to '.join(ends)})"
        return text + (
            "" if pd.isna(row.printed) else f"; printed as {written(row.term, row.printed)}"
        )

    marked = rows["status"].where(rows["status"].isin(["stand-in", "implied", "unverified"]))
    cells = pd.DataFrame(
        {
            "Input": rows["term"] + marked.map(lambda word: f" ({word})" if pd.notna(word) else ""),
            "Value (95% interval)": [value(row) for row in rows.itertuples()],
            "Who was studied": rows["who"].fillna(""),
            "Share of the figure": rows["carries"].map(percent).replace(UNKNOWN, "none"),
            "Share of the doubt": rows["width"].map(percent).replace(UNKNOWN, ""),
        }
    )
    cells = cells if audit.claim.terms else cells.drop(columns="Who was studied")
    return page.table(
        "inputs", cells, caption="The inputs", data=Download(audit.terms, _TERMS, exact=True)
    )


def _steps(page: Page, audit: Audit) -> Markup:
    rows = audit.terms[~audit.terms["kind"].isin(_INPUTS)]
    written = audit.recipe.written
    cells = [
        (
            row.term,
            row.working,
            written(row.term, row.value),
            "" if pd.isna(row.printed) else written(row.term, row.printed),
        )
        for row in rows.itertuples()
    ]
    table = pd.DataFrame(cells, columns=["Step", "Working", "Gives", "Printed"])
    return page.table(
        "steps",
        table,
        caption="The steps. Each takes an earlier one as printed, if it was",
        data=Download(audit.terms, _TERMS, exact=True),
    )


def _compared(page: Page, audit: Audit) -> Markup:
    rows, outcome = audit.compared(), audit.claim.published.outcome
    others = rows["estimate"].iloc[1:]
    digits = wording.telling_digits(others.min(), others.max())
    columns = {
        "label": "Whose figure or value it is",
        "estimate": "The figure",
        "lower": "The lower end of its interval; empty if it has none",
        "upper": "The upper end",
    }
    return page.figure(
        "compared",
        charts.alternatives(rows, audit.published, outcome, digits),
        title=f"Its own and others' values give {wording.between(others.min(), others.max())}"
        if len(others) > 1
        else f"Its own inputs give {about(audit.from_counts)}",
        subtitle=f"{audit.claim.target.name}: {outcome}, with intervals where there are any",
        description="Dot chart. "
        + " ".join(f"{r.label}: {about(r.estimate, digits)}." for r in rows.itertuples()),
        source="The claim's file. Another's value replaces one term, with its own interval alone.",
        data=Download(
            rounded(rows, digits=digits).assign(published=audit.published),
            columns | {"published": "The published figure"},
        ),
    )


def _studies(page: Page, audit: Audit) -> Markup:
    studies = audit.studies
    used = studies["study"].isin([study.name for study in audit.claim.used])
    weighted = [", weighted" * bool(study.weighted_rate) for study in audit.claim.studies]
    cells = pd.DataFrame(
        {
            "Study": studies["study"].where(used, studies["study"] + " (not used)"),
            "Deaths": studies["events"].map(number),
            "Sample": studies["sample"].map(number),
            "What it counted": studies["counted"].map(COUNTED).str.capitalize(),
            "Share kept": studies["share"].map(percent),
            "Rate": studies["rate"].map(rate) + pd.Series(weighted),
        }
    )
    if studies["printed_rate"].notna().any():
        cells["Rate as printed"] = studies["printed_rate"].map(rate, na_action="ignore")
    return page.table("counts", cells, caption="The studies behind the claim")


def _mix(page: Page, audit: Audit) -> Markup | None:
    if audit.claim.terms or "population_mismatch" not in audit.raised:
        return None
    every = pd.DataFrame(margins(audit.claim, audit.population))
    gaps = (every["source_share"] - every["target_share"]).abs()
    table = every.loc[gaps.nlargest(_MAX_GROUPS_DRAWN).index].sort_index()
    widest = every.loc[gaps.idxmax()]
    columns = {
        "dimension": "The way in which the target is divided",
        "group": "The group",
        "source_share": "Its share of the studies, as the claim weights them",
        "target_share": "Its share of the target",
    }
    pairs = (
        f"{row.dimension} {row.group} {percent(row.source_share)} against "
        f"{percent(row.target_share)}"
        for row in table.itertuples()
    )
    return page.figure(
        "mix",
        charts.shares(table),
        title=f"The studies differ most from the target by {widest['dimension']}",
        subtitle=f"Share of {audit.claim.target.unit} in each group",
        description=f"Dot chart of the studies against the target: {listing(pairs)}.",
        source="The claim's file. Within the groups that a study covers, it is taken to be like "
        "the target unless its mix is given.",
        data=Download(every, columns),
    )

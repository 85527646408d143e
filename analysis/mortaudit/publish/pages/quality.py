"""The page of one audit of deaths."""

from pathlib import Path

import pandas as pd
from markupsafe import Markup

from mortaudit.audit.quality import peers, plots, vague_codes
from mortaudit.audit.quality.audit import Quality, Shown, shown
from mortaudit.audit.quality.measure import RULES
from mortaudit.audit.quality.report import Report
from mortaudit.core.disclosure import SMALLEST_SHOWN, STEP
from mortaudit.core.finding import SEVERITIES, Finding
from mortaudit.core.progress import bar
from mortaudit.core.result import finding_columns
from mortaudit.core.words import counted, number, period
from mortaudit.publish import render
from mortaudit.publish.download import Download
from mortaudit.publish.page import Page
from mortaudit.publish.pages import quality_brief, quality_causes, quality_places, quality_rates

TITLE = "Audit of death records"
_MEANINGS = {
    "affected": "The deaths that it bears on, where they can be counted",
    "iso3": "The country",
    "year": "The year, or the last of a pooled period",
    "where": "The country and period",
    "check": "The check",
    "status": "A severity, passed, undecided or not checked",
    "severity": "note, warning or error",
    "message": "What was found",
    "value": "The figure; empty if known only within bounds",
    "lower": "Its lower bound, or the lower limit of its interval",
    "upper": "Its upper bound, or the upper limit of its interval",
    "peer_median": "The median among the country's peers",
    "reason": "Why there is no figure",
    "deaths": "Deaths; if they are rounded, empty for a small count",
    "age": "The age band",
    "rate": "Deaths per 100,000; empty if known only within bounds",
}


def write(audit: Quality, out: Path) -> Path:
    """Write an audit as a PDF, or as one HTML file that holds its charts and data."""
    return render.file(build(audit, pdf=out.suffix.lower() == ".pdf"), out)


def build(audit: Quality, pdf: bool = False) -> Page:
    """The page, filled."""
    return _filled(shown(audit), Page("quality", standalone=True, pdf=pdf, title=TITLE))


def _filled(parts: Shown, page: Page) -> Page:
    audit, suicides = parts.report, parts.suicides
    failed, countries, last = audit.checks_failed, audit.countries, audit.units[-1]
    one = len(countries) == 1
    place = audit.units[0].area if len(countries) == 1 else counted(len(countries), "area")
    subject = f"{place}, {period(*audit.years)}"
    how = "with counts rounded" if audit.protected else "as recorded"
    source = f"{audit.source}, {how}." if audit.own else "WHO Mortality Database."
    findings = _download(pd.DataFrame(finding_columns(audit.findings)))
    figures = audit.figures.round(dict.fromkeys(["value", "lower", "upper", "peer_median"], 5))
    figures = _download(figures.drop(columns=["peer_lower", "peer_upper", "peers"]))
    return page.fill(
        audit=audit,
        subject=subject,
        gravest=_gravest(audit),
        brief=quality_brief.build(page, audit) if one else None,
        countries="" if one else quality_places.countries(page, audit),
        regions=audit.regions and quality_places.regions(page, audit, audit.regions),
        most_rows=quality_places.MOST_ROWS,
        garbage=quality_causes.garbage(page, last) if one else "",
        levels=vague_codes.LEVELS,
        causes=one and quality_causes.leading_causes(page, last, parts.causes, source),
        uncorrected=parts.uncorrected,
        suicides=suicides and quality_rates.in_a_sentence(suicides, last),
        script="" if page.pdf else page.script("sorting.js") + page.script("filter.js"),
        checks=RULES,
        failed=failed,
        step=STEP,
        smallest=SMALLEST_SHOWN,
        peer_years=peers.years(),
        overview=page.figure(
            "overview",
            plots.overview(audit),
            title=f"{len(failed)} of {len(RULES)} checks have a finding",
            subtitle=f"{subject}; at most {plots.MOST_COLUMNS} columns. {plots.KEY_TO_MARKS}.",
            description=f"A grid of each check's outcome. {audit.summary()}",
            source=source,
            data=figures,
        ),
        latest=_latest(page, audit) if one else "",
        charts={
            name: _chart(page, audit, name, source)
            for name in bar(failed, label="Drawing the findings", unit="chart")
            if any("region" not in finding.figures for finding in failed[name])
        },
        findings="" if page.pdf else page.download("findings", findings, "The findings"),
        rates=suicides and quality_rates.build(page, suicides, audit.protected, source),
    )


def _gravest(audit: Report) -> list[Finding]:
    """The gravest finding of each of the five gravest checks."""
    ordered = sorted(audit.findings, key=lambda finding: -SEVERITIES.index(finding.severity))
    firsts = {finding.check: finding for finding in reversed(ordered)}
    return [finding for finding in ordered if firsts[finding.check] is finding][:5]


def _download(table: pd.DataFrame) -> Download:
    if "check" in table:
        table = table.assign(check=[RULES[name].title for name in table["check"]])
    return Download(table, {name: _MEANINGS[name] for name in table})


def _chart(page: Page, audit: Report, name: str, source: str) -> Markup:
    drawn, found = plots.of_check(audit, name), audit.checks_failed[name]
    found = [finding for finding in found if "region" not in finding.figures]
    extent = f" in {number(len(found))} of {counted(len(audit.units), 'country-year')}"
    return page.figure(
        name.replace("_", "-"),
        drawn.plot,
        title=f"{RULES[name].title}: a finding{extent if len(audit.units) > 1 else ''}",
        subtitle=drawn.measure,
        description=f"{found[0].where}: {found[0].message}",
        source=source,
        data=_download(drawn.table),
    )


def _latest(page: Page, audit: Report) -> Markup:
    unit, cells = audit.units[-1], []
    for row in audit.figures[audit.figures.year == unit.year].itertuples():
        check, own = RULES[row.check], None
        if pd.notna(row.lower):
            own = check.figure(row.value, row.lower, row.upper)
        others = None
        if pd.notna(row.peer_median):
            others = f"{check.show(row.peer_median)} ({check.show(row.peer_lower, row.peer_upper)})"
        cells.append([check.title, row.status, own, others])
    table = pd.DataFrame(cells, columns=["Check", "Outcome", "Figure", "Peers"])
    caption = f"Every figure for {unit.where}, beside its peers' median and middle half"
    return page.table("latest", table, caption=caption)

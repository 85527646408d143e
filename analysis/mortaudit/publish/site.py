"""Every page of the site, from one release."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mortaudit.core import progress
from mortaudit.inference.sampling import Settings
from mortaudit.publish import edition, quarto, render
from mortaudit.publish.country_facts import Facts
from mortaudit.publish.diff import compare
from mortaudit.publish.edition import Edition
from mortaudit.publish.imprint import Imprint
from mortaudit.publish.pages import (
    about,
    briefs,
    cause_quality,
    changes,
    countries,
    coverage,
    front,
    icd_limits,
    library,
    medical_error,
    world_estimate,
)
from mortaudit.publish.snapshot import Snapshot
from mortaudit.sources.dataset import Dataset


def build(
    target: Path,
    data: Dataset,
    last: Edition | None,
    sampling: Settings | None,
    address: str | None,
) -> tuple[Snapshot, Snapshot | None]:
    """Write the site into a new folder. Returns the release shown and the one compared with it."""
    quarto.program()  # Fail before minutes of sampling, not after.
    facts, imprint = Facts.of(data, sampling, sensitivity=True), Imprint(data.published, address)
    now = Snapshot.of(data)
    previous = edition.predecessor(data, now, last)
    states = list(facts.states)
    # Other programs render each kind of page, while this one goes on to the next.
    with ThreadPoolExecutor() as pool, progress.step("Drawing and rendering the pages"):
        printed = pool.submit(
            render.pdfs, [briefs.build(facts, s, pdf=True) for s in states], imprint
        )
        by_country = [briefs.build(facts, iso3) for iso3 in states]
        shown = pool.submit(render.briefs, by_country, "../", imprint)
        reports = [
            coverage.build(facts.coverage),
            world_estimate.build(facts.estimate),
            cause_quality.build(data, facts.quality),
            medical_error.build(data),
            icd_limits.build(data),
        ]
        summary = pool.submit(render.pdfs, [front.summary(data, *reports)], imprint)
        pages = [
            *reports,
            *library.build(),
            countries.build(facts),
            changes.build(data, compare(previous, now) if previous else None),
            front.index(data, imprint, *reports),
        ]
        pages.append(about.build(facts, pages, by_country, sampling, imprint))
        render.site(pages, target, imprint)
        (target / "summary.pdf").write_bytes(summary.result()[0])
        (target / "countries").mkdir()
        for iso3, html, pdf in zip(states, shown.result(), printed.result(), strict=True):
            (target / "countries" / f"{iso3}.html").write_text(html, encoding="utf-8")
            (target / "countries" / f"{iso3}.pdf").write_bytes(pdf)
    return now, previous

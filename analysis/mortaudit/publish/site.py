"""Every page of the site, from one release."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mortaudit.core import progress
from mortaudit.inference.sampling import Settings
from mortaudit.publish import edition, quarto
from mortaudit.publish.diff import compare
from mortaudit.publish.edition import Edition
from mortaudit.publish.pages import (
    about,
    briefs,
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
    target: Path, data: Dataset, last: Edition | None, sampling: Settings | None
) -> tuple[Snapshot, Snapshot | None]:
    """Write the site into a new folder. Returns the release shown and the one compared with it."""
    quarto.program()  # Fail before minutes of sampling, not after.
    facts = briefs.Facts.of(data, sampling, sensitivity=True)
    now = Snapshot.of(data)
    previous = edition.predecessor(data, now, last)
    with progress.step("Drawing the pages"):
        reports = [
            coverage.build(facts.coverage),
            world_estimate.build(facts.estimate),
            medical_error.build(data),
            icd_limits.build(data),
        ]
        pages = [
            *reports,
            *library.build(),
            countries.build(facts),
            changes.build(data, compare(previous, now) if previous else None),
            front.index(data, *reports[:3]),
        ]
        by_country = {iso3: briefs.build(facts, iso3) for iso3 in facts.coverage.table.iso3}
        pages.append(about.build(facts, [*pages, by_country["USA"]], sampling))
    with ThreadPoolExecutor() as pool:
        printed = target.with_name("summary.pdf")
        pdf = pool.submit(quarto.render_file, front.summary(data, *reports), printed)
        bodies = pool.submit(quarto.render_briefs, list(by_country.values()), "../")
        quarto.render_site(pages, target)
        pdf.result().rename(target / printed.name)
        (target / "countries").mkdir()
        for iso3, html in zip(by_country, bodies.result(), strict=True):
            (target / "countries" / f"{iso3}.html").write_text(html, encoding="utf-8")
    return now, previous

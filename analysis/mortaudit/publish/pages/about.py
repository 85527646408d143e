"""Data and methods: where the figures come from, and what each download holds."""

import json
from collections.abc import Sequence
from datetime import date

import pandas as pd
from markupsafe import Markup

from mortaudit.core.cache import library_versions
from mortaudit.core.disclosure import SMALLEST_SHOWN
from mortaudit.core.paths import DATA
from mortaudit.core.result import SEED
from mortaudit.inference import sampling
from mortaudit.publish.page import Download, Page
from mortaudit.publish.pages.briefs import Facts
from mortaudit.sources import store
from mortaudit.sources.reference import ESTIMATE_YEAR

_DICTIONARY = {
    "file": "The download",
    "about": "The chart or table that it belongs to",
    "column": "A column of it",
    "meaning": "What the column holds",
}
_FILES = {"name": "A file of WHO's that was read", "sha256": "Its SHA-256", "rows": "Its rows"}


def build(facts: Facts, pages: Sequence[Page], settings: sampling.Settings | None) -> Page:
    """The page, with a dictionary of the downloads on ``pages``."""
    page, data = Page("about"), facts.coverage.data
    files = _files(page, facts)
    entries = pd.DataFrame([row for other in [*pages, page] for row in other.dictionary])
    return page.fill(
        data=data,
        years=facts.coverage.years,
        thresholds=facts.coverage.thresholds,
        estimate_year=ESTIMATE_YEAR,
        smallest=SMALLEST_SHOWN,
        sampling=sampling,
        seed=SEED,
        suicide_seed=settings.seed if settings else SEED,
        libraries=library_versions(),
        built=date.today(),
        checked=None if data.abridged else store.read_manifest().checked,
        files=files,
        sources=_sources(page),
        dictionary=page.download("dictionary", Download(entries, _DICTIONARY), "Data dictionary"),
        downloads=entries.groupby(["file", "about"], sort=False),
    )


def _files(page: Page, facts: Facts) -> Markup:
    files = pd.DataFrame(facts.coverage.data.files, columns=list(_FILES)).sort_values("name")
    hashes = [Markup("<code>{}</code>").format(sha256) for sha256 in files.sha256]
    cells = pd.DataFrame({"File": files.name, "SHA-256": pd.Series(hashes, files.index, object)})
    return page.table("files", cells, caption="WHO's files", data=Download(files, _FILES))


def _sources(page: Page) -> Markup:
    records = (json.loads(file.read_text(encoding="utf-8")) for file in DATA.rglob("*.source.json"))
    inputs = pd.DataFrame(entry for record in records for entry in record["inputs"])
    cells = inputs[["source", "date", "terms"]].drop_duplicates().sort_values(["source", "date"])
    return page.table("sources", cells.rename(columns=str.title), caption="Bundled sources")

"""Data and methods: where the figures come from, and what each download holds."""

import json
from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from mortaudit.audit.reporting import LATE_YEARS
from mortaudit.codes.sets import method_groups
from mortaudit.core.cache import library_versions
from mortaudit.core.paths import DATA
from mortaudit.core.result import SEED
from mortaudit.inference import sampling
from mortaudit.publish import columns, links, method_mix
from mortaudit.publish.country_facts import Facts
from mortaudit.publish.download import Download
from mortaudit.publish.imprint import Imprint
from mortaudit.publish.page import Page
from mortaudit.sources import store
from mortaudit.sources.reference import ESTIMATE_YEAR

_DICTIONARY = {
    "file": "The download",
    "about": "The chart or table that it belongs to",
    "column": "A column of it",
    "value": "A code in that column; empty for the column itself",
    "meaning": "What the column holds, or the code means",
}
_FILES = {"name": "A file of WHO's that was read", "sha256": "Its SHA-256", "rows": "Its rows"}


def build(
    facts: Facts,
    pages: Sequence[Page],
    briefs: Sequence[Page],
    settings: sampling.Settings | None,
    imprint: Imprint,
) -> Page:
    """The page, with a dictionary of the downloads on ``pages`` and in any of the ``briefs``."""
    page, data = Page("about"), facts.coverage.data
    files, sources = _files(page, facts), _sources(page)
    of_briefs = [
        row | {"file": f"COUNTRY{row['file'].removeprefix(brief.stem)}", "about": "In each brief"}
        for brief in briefs
        for row in brief.dictionary
    ]
    entries = pd.DataFrame(
        [*(row for other in [*pages, page] for row in other.dictionary), *of_briefs]
    )
    entries = entries.drop_duplicates(["file", "column", "value"])
    # A code that only a later brief holds still belongs under its column.
    entries = entries.iloc[
        entries.groupby(["file", "column"], sort=False).ngroup().argsort(kind="stable")
    ]
    return page.fill(
        data=data,
        years=facts.coverage.years,
        thresholds=facts.coverage.thresholds,
        estimate_year=ESTIMATE_YEAR,
        fewest=method_mix.FEWEST_DEATHS,
        groups=[columns.METHOD.values[name] for name in method_groups()],
        late_years=LATE_YEARS,
        citation=imprint.citation(),
        sampling=sampling,
        seed=SEED,
        suicide_seed=settings.seed if settings else SEED,
        libraries=library_versions(),
        built=imprint.day,
        checked=None if data.abridged else store.read_manifest().checked,
        files=files,
        sources=sources,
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
    cells["source"] = pd.Series(list(map(links.linked, cells["source"])), cells.index, object)
    return page.table("sources", cells.rename(columns=str.title), caption="Bundled sources")

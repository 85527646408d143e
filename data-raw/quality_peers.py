"""Bundle the figure of each check of ``quality`` for each Member State's latest year.

Run this again after changing a check.
"""

import bundle
import mortaudit
from mortaudit.audit.quality import peers
from mortaudit.sources import reference, store

RELEASE = "who-2025-02"
# WHO's files cannot repeat a row, and three years cannot show a break.
NOT_COMPARED = ["duplicates", "series_break"]
WIDEST_BOUNDS = 0.02

if __name__ == "__main__":
    folder = bundle.input_folder(__doc__)
    with store.temporary():
        mortaudit.ingest(folder / RELEASE)
        figures = mortaudit.quality(small_counts=True).figures
    narrow = figures.upper - figures.lower <= WIDEST_BOUNDS
    figures["value"] = figures.value.fillna((figures.lower + figures.upper).where(narrow) / 2)
    kept = figures[
        figures.iso3.isin(reference.member_states().iso3) & ~figures.check.isin(NOT_COMPARED)
    ]
    latest = kept.dropna(subset="value").sort_values("year").groupby(["check", "iso3"]).tail(1)
    table = latest[["check", "iso3", "year", "value"]].sort_values(["check", "iso3"])
    table["value"] = table.value.map(lambda value: float(f"{value:.3g}"))
    inputs = [f"{RELEASE}/{file.name}" for file in sorted((folder / RELEASE).iterdir())]
    bundle.write(peers.TABLE, table, folder, inputs, "Each check's figure in each Member State")

"""What changed since the previous release."""

from datetime import date

import pandas as pd
from markupsafe import Markup

from mortaudit.audit.usability import STATUS_LABELS
from mortaudit.codes.lists import LISTS
from mortaudit.core.words import number, percent, periods
from mortaudit.publish import columns
from mortaudit.publish.diff import Diff
from mortaudit.publish.download import Coded, Columns, Download
from mortaudit.publish.page import Page
from mortaudit.publish.snapshot import Snapshot
from mortaudit.sources.dataset import Dataset

_HEADLINES = {
    "years": "Years judged",
    "states_with_data": "States with any national data",
    "states_with_detailed_list": "States with a detailed list",
    "share_with_detailed_list": "Their share of estimated suicides",
    "states_usable": "States with usable data",
    "share_usable": "Usable states' share of estimated suicides",
    "share_with_specific_method": "Suicides with a specific method on record",
}
_MEASURES = {
    "list": "List of causes",
    "deaths": "All deaths",
    "suicides": "Suicides",
    "causes": "Counts by cause",
}
_CHANGES = {
    "headline": "A headline figure moved",
    "status": "A state's status changed",
    "country_added": "An area is new to the database",
    "country_withdrawn": "An area is no longer in it",
    "added": "A year was added",
    "withdrawn": "A year was withdrawn",
    "revised": "A year was revised",
}
_STATUSES = STATUS_LABELS | {"not_inspected": "A detailed list", "absent": "No data for its years"}
"""A release that is known only by its availability list cannot be graded further."""
_VALUES = {**columns.STATUS.values, **{name: f"WHO's list of causes {name}" for name in LISTS}}
_COLUMNS: Columns = {
    "change": Coded("The kind of change", _CHANGES),
    "iso3": "The area's code",
    "name": "Its name",
    "region": "The part of the area, if not all of it",
    "year": "The year of death",
    "measure": Coded("What was compared", _HEADLINES | _MEASURES),
    "old": Coded("Its value in the earlier release", _VALUES),
    "new": Coded("Its value in the later one", _VALUES),
}
_LISTS = "WHO's list 101 is a short one; 103 has codes of three characters, and 104 of four."
_REVISIONS_SHOWN = 100


def build(data: Dataset, diff: Diff | None) -> Page:
    """The page. With no ``diff``, it says that there is nothing to compare with."""
    page = Page("changes")
    if diff is None:
        return page.fill(data=data, diff=None)
    rows = dict(list(diff.table.groupby("change")))
    return page.fill(
        data=data,
        diff=diff,
        releases=[_named(diff.old), _named(diff.new)],
        counts={
            change: len(diff.country_years(change)) for change in ("added", "withdrawn", "revised")
        },
        moved=len(rows.get("status", ())),
        download=page.download("all", Download(diff.table, _COLUMNS), "Every change"),
        headlines=_headlines(page, diff),
        statuses="status" in rows and _statuses(page, rows["status"]),
        new=rows["country_added"].name.sort_values() if "country_added" in rows else [],
        gone=rows["country_withdrawn"].name.sort_values() if "country_withdrawn" in rows else [],
        revised="revised" in rows and _revised(page, rows["revised"]),
        withdrawn="withdrawn" in rows and _years(page, "withdrawn", rows["withdrawn"]),
        added="added" in rows and _years(page, "added", rows["added"]),
    )


def _written(value: float | str | None, share: bool = False) -> str | None:
    if isinstance(value, str):
        return value
    if value is None or pd.isna(value):
        return None
    return percent(value, 1) if share else number(value)


def _area(rows: pd.DataFrame) -> pd.Series:
    return rows.name.where(rows.region == "", rows.name + " (part)")


def _named(release: Snapshot) -> str:
    return f"{date.fromisoformat(release.published):%B %Y}" if release.published else release.name


def _headlines(page: Page, diff: Diff) -> Markup:
    rows = [
        (name, diff.old.headlines.get(name), diff.new.headlines.get(name)) for name in _HEADLINES
    ]
    cells = [
        (_HEADLINES[name], *(_written(v, "share" in name) for v in values))
        for name, *values in rows
    ]
    table = pd.DataFrame(rows, columns=["measure", "old", "new"], dtype=object)
    return page.table(
        "headlines",
        pd.DataFrame(
            cells, columns=["Measure", f"Before ({_named(diff.old)})", f"Now ({_named(diff.new)})"]
        ),
        caption="The headlines in each release",
        data=Download(table, {name: _COLUMNS[name] for name in table}),
    )


def _statuses(page: Page, rows: pd.DataFrame) -> Markup:
    moves = rows.sort_values("name").groupby(["old", "new"]).name.agg(", ".join).reset_index()
    cells = pd.DataFrame(
        {
            "Before": moves.old.map(_STATUSES),
            "Now": moves.new.map(_STATUSES),
            "States": moves.name,
        }
    )
    return page.table("statuses", cells, caption="States whose status changed")


def _revised(page: Page, rows: pd.DataFrame) -> Markup:
    shown = rows.nlargest(_REVISIONS_SHOWN, "year").sort_values(["name", "year"])
    cells = pd.DataFrame(
        {
            "Area": _area(shown),
            "Year": shown.year.astype(str),
            "What": shown.measure.map(_MEASURES),
            "Before": shown.old.map(_written),
            "Now": shown.new.map(_written),
        }
    )
    cut = f": the {len(shown)} most recent of {len(rows):,}" if len(shown) < len(rows) else ""
    return page.table("revised", cells, caption=f"Revisions{cut}", note=_LISTS)


def _years(page: Page, change: str, rows: pd.DataFrame) -> Markup:
    cells = rows.groupby(_area(rows).rename("Area")).agg(Years=("year", periods)).reset_index()
    return page.table(change, cells, caption=f"Years {change}")

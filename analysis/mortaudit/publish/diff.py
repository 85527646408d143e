"""What changed between two releases."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import polars as pl

from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.result import Result
from mortaudit.core.words import counted, listing
from mortaudit.publish.snapshot import COUNTS, Snapshot
from mortaudit.sources import reference, releases, store
from mortaudit.sources.ingest import ingest
from mortaudit.sources.table import UNIT

if TYPE_CHECKING:
    from plotnine import ggplot

CHANGES = (
    "headline",
    "status",
    "country_added",
    "country_withdrawn",
    "added",
    "withdrawn",
    "revised",
)
_COLUMNS = ["change", "iso3", "name", "region", "year", "measure", "old", "new"]
_NEED_READING = {"usable", "weak", "no_external_detail"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Diff(Result):
    """The changes from one release to another, a row for each.

    ``change`` is one of ``CHANGES``. For a country-year that was ``revised``, ``measure`` is its
    ``list``, its ``deaths`` or ``suicides``, or ``causes`` if only other counts moved.

    Attributes:
        old: The earlier release.
        new: The later one.
    """

    old: Snapshot
    new: Snapshot

    def country_years(self, change: str) -> pd.DataFrame:
        """The country-years that had one kind of change, each once."""
        if change not in CHANGES:
            raise InputError(f"change cannot be {change!r}; give {listing(CHANGES, 'or')}.")
        return self.table[self.table.change == change].drop_duplicates(UNIT)

    def summary(self) -> str:
        added, withdrawn, revised = (len(self.country_years(change)) for change in CHANGES[-3:])
        statuses = counted(int((self.table.change == "status").sum()), "state")
        return (
            f"From {self.old.name} to {self.new.name}: {counted(added, 'country-year')} added, "
            f"{withdrawn:,} withdrawn and {revised:,} revised; {statuses} changed status."
        )

    def plot(self) -> ggplot:
        """The number of country-years added, withdrawn and revised."""
        from mortaudit.core import theme

        counts = {change.capitalize(): len(self.country_years(change)) for change in CHANGES[-3:]}
        return theme.labelled_bars(counts, counts.values(), (f"{n:,}" for n in counts.values()))


@checked
def diff(old: str | PathLike[str], new: str | PathLike[str]) -> Diff:
    """Compare two releases: what was added, withdrawn or revised, and what that moved.

    Counts are compared where both hold them. An availability list alone is enough for the rest.

    Args:
        old: The name of a stored release, ``bundled``, or a file or folder of WHO's files, which
            is read without being stored.
        new: The same.
    """
    return compare(_snapshot(old), _snapshot(new))


def _snapshot(release: str | PathLike[str]) -> Snapshot:
    named = isinstance(release, str) and release in store.read_manifest().releases
    if named or not Path(release).exists():
        return Snapshot.of(releases.open_release(str(release)))
    with store.temporary():
        data = releases.open_release(ingest(release).release)
        return Snapshot.of(data if data.published else replace(data, name=Path(release).name))


def compare(old: Snapshot, new: Snapshot) -> Diff:
    """The changes from one snapshot to another."""
    rows = [*_headlines(old, new), *_statuses(old, new), *_countries(old, new), *_units(old, new)]
    table = pd.DataFrame(rows, columns=_COLUMNS, dtype=object).astype({"year": "Int64"})
    table["name"] = table.iso3.map(reference.area_names()).fillna(table.iso3)
    table = table.sort_values("change", key=lambda c: c.map(CHANGES.index), kind="stable")
    notes = []
    if not (old.units["held"].any() and new.units["held"].any()):
        notes.append("One side is only an availability list, so no counts were compared.")
    if old.headlines["years"] != new.headlines["years"]:
        notes.append("Statuses and headlines are for each release's own last three years.")
    return Diff(table=table.reset_index(drop=True), notes=tuple(notes), old=old, new=new)


def _headlines(old: Snapshot, new: Snapshot) -> Iterator[dict[str, Any]]:
    for measure, now in new.headlines.items():
        if (before := old.headlines.get(measure)) is not None and now not in (None, before):
            yield {"change": "headline", "measure": measure, "old": before, "new": now}


def _statuses(old: Snapshot, new: Snapshot) -> Iterator[dict[str, Any]]:
    for iso3, now in new.statuses.items():
        pair = {before := old.statuses.get(iso3, now), now}
        only_read_since = "not_inspected" in pair and pair & _NEED_READING
        if before != now and not only_read_since:
            yield {"change": "status", "iso3": iso3, "old": before, "new": now}


def _countries(old: Snapshot, new: Snapshot) -> Iterator[dict[str, Any]]:
    before, now = set(old.units["iso3"]), set(new.units["iso3"])
    yield from ({"change": "country_added", "iso3": iso3} for iso3 in sorted(now - before))
    yield from ({"change": "country_withdrawn", "iso3": iso3} for iso3 in sorted(before - now))


def _units(old: Snapshot, new: Snapshot) -> Iterator[dict[str, Any]]:
    both = old.units.join(new.units, UNIT, "full", suffix="_new", coalesce=True).sort(UNIT)
    # A country-year whose rows are gone is withdrawn, even if the list still names it.
    emptied = pl.col("held") & ~pl.col("held_new") & new.units["held"].any()
    for unit in both.with_columns(emptied=emptied).iter_rows(named=True):
        place = {key: unit[key] for key in UNIT}
        if unit["list"] is None:
            yield {"change": "added", **place, "measure": "list", "new": unit["list_new"]}
        elif unit["list_new"] is None or unit["emptied"]:
            yield {"change": "withdrawn", **place, "measure": "list", "old": unit["list"]}
        else:
            yield from ({"change": "revised", **place, **found} for found in _revisions(unit))


def _revisions(unit: dict[str, Any]) -> list[dict[str, Any]]:
    compared = ["list", *(COUNTS if unit["held"] and unit["held_new"] else [])]
    moved = [
        {"measure": measure, "old": unit[measure], "new": unit[f"{measure}_new"]}
        for measure in compared
        if unit[measure] != unit[f"{measure}_new"]
    ]
    checksums = {unit["checksum"], unit["checksum_new"]} - {None}
    return moved or ([{"measure": "causes"}] if len(checksums) > 1 else [])

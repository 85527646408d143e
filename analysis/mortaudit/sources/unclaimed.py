"""Folders that a lost manifest left in no release. They are kept, and never go unmentioned."""

from pathlib import Path

import polars as pl

from mortaudit.core.words import counted, listing, periods
from mortaudit.sources import store
from mortaudit.sources.store import Manifest
from mortaudit.sources.table import UNIT

_TITLES = {
    "availability": "an availability list",
    "population": "populations",
    "notes": "notes",
    "names": "country names",
}


def lacking(manifest: Manifest) -> str | None:
    """A sentence on what such folders hold that the current release does not, if anything."""
    claimed = manifest.files()
    folders = [store.root() / "files" / name for name in manifest.unclaimed if name not in claimed]
    files = manifest.releases.get(manifest.current or "", {}).values()
    kinds = {kind for file in files for kind in file.kinds}
    indexes = [path for file in files for path in file.tables("slices")]
    parts = [
        f"{what} (in {folder})"
        for folder in folders
        if folder.is_dir() and (what := _beyond(folder, kinds, indexes))
    ]
    if not parts:
        return None
    return (
        f"The store's manifest was lost, and release {manifest.current} lacks data that are still "
        f"on disk: {listing(parts)}. Run `mortaudit ingest` on the files that they came from, or "
        "move those folders out of the store if they are not wanted."
    )


def _beyond(folder: Path, kinds: set[str], indexes: list[Path]) -> str:
    inside = {path.name.split("-")[0] for path in folder.glob("*.parquet")}
    extra = [title for kind, title in _TITLES.items() if kind in inside - kinds]
    if inside & {"deaths", "slices"}:
        try:
            units = _units([folder / "slices-all.parquet"])
            units = units.join(_units(indexes), UNIT, "anti") if indexes else units
        except OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException:
            return "deaths that cannot be read"
        if units.height:
            areas = counted(units["iso3"].n_unique(), "area")
            extra.append(f"deaths of {periods(units['year'])} in {areas}")
    return listing(extra) if extra else ""


def _units(indexes: list[Path]) -> pl.DataFrame:
    return pl.scan_parquet(indexes, glob=False).select(UNIT).unique().collect()

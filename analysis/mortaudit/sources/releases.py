"""Stored releases and the bundled summary, opened as data sets."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from datetime import date
from functools import cache, lru_cache
from pathlib import Path

import polars as pl

from mortaudit.core.errors import InputError, MortauditError
from mortaudit.core.paths import DATA
from mortaudit.core.result import Result
from mortaudit.core.words import periods
from mortaudit.core.years import Window
from mortaudit.sources import reference, store, table
from mortaudit.sources.dataset import Dataset, SourceFile, within
from mortaudit.sources.store import Release, StoredFile

BUNDLED = "bundled"
"""The name by which ``--release`` asks for the bundled summary."""
SUMMARY = DATA / "summary"


def releases() -> Result:
    """List the stored releases, with the date, files and years of each."""
    manifest = store.read_manifest()
    rows = [
        (
            name,
            name == manifest.current,
            store.published(release.values()),
            len(release),
            periods(open_release(name).slices["year"]),
        )
        for name, release in sorted(manifest.releases.items())
    ]
    columns = ["release", "current", "published", "files", "years"]
    empty = ("The store is empty, so commands use the bundled summary; run `mortaudit fetch`.",)
    return Result(table=pl.DataFrame(rows, columns, orient="row"), notes=() if rows else empty)


def open_release(name: str | None = None) -> Dataset:
    """A stored release by name; by default the current one, or with none the bundled summary."""
    manifest = store.read_manifest()
    name = name or manifest.current
    if name is None or (name == BUNDLED and name not in manifest.releases):
        return bundled_summary()
    name = manifest.named(name)
    release = manifest.releases[name]
    if lost := [file.name for file in release.values() if not file.folder.is_dir()]:
        raise MortauditError(
            f"The tables of {lost[0]} are gone from {store.root()}; move that folder away and "
            "ingest again."
        )
    return opened(store.root(), name, tuple(release.values()))


@lru_cache(maxsize=4)
def opened(root: Path, name: str, files: tuple[StoredFile, ...]) -> Dataset:
    """Remember a release while its store and files stay the same."""
    return stored(name, files)


def reporting_release(name: str | None = None, years: Window | None = None) -> Dataset:
    """The release on which statements about the world rest.

    That is the one named; else the current one, if it has an availability list and data for the
    window; else the bundled summary.
    """
    data = open_release(name)
    if name or data.summary:
        return data
    if data.availability is not None:
        held = data.slices.filter(within(None, years or data.last_years()))
        if held["total"].count():
            return data
    return bundled_summary()


@cache
def bundled_summary() -> Dataset:
    """The read-only summary that the package carries."""
    about = json.loads((SUMMARY / "release.json").read_text())
    rows = pl.read_parquet(SUMMARY / "deaths.parquet")
    published = date.fromisoformat(about["published"])
    return Dataset(
        name=about["name"],
        rows=rows.lazy(),
        slices=pl.read_parquet(SUMMARY / "slices.parquet"),
        causes=table.causes_present(rows),
        population=pl.read_parquet(SUMMARY / "population.parquet"),
        notes=pl.read_parquet(SUMMARY / "notes.parquet"),
        availability=reporting_history()[published],
        published=published,
        summary=True,
        files=tuple(SourceFile(**file) for file in about["files"]),
        remarks=(
            f"These figures are from the bundled summary of WHO's release of {published:%B %Y}; "
            "run `mortaudit fetch` for the whole database.",
        ),
    )


@cache
def reporting_history() -> dict[date, pl.DataFrame]:
    """The country-years that WHO held at each date for which the package bundles them."""
    lists = reference.bundled("reporting_history.parquet")
    by_date = lists.partition_by("published", as_dict=True, include_key=False)
    return {published: listed for (published,), listed in by_date.items()}


def check(release: Release) -> None:
    """Refuse a release whose files give one country-year in two ways."""
    _winning_slices(release.values())


def same_tables(one: StoredFile, other: StoredFile) -> bool:
    """Whether two files hold the same rows, as a zip and its unpacked form do."""
    return one.sha256 == other.sha256 or (
        one.kinds == other.kinds
        and all(
            _checksum(_scan([one], kind)) == _checksum(_scan([other], kind)) for kind in one.kinds
        )
    )


def _checksum(rows: pl.LazyFrame) -> int:
    total: int = rows.select(pl.struct(pl.all()).hash().sum()).collect(engine="streaming").item()
    return total


def _scan(files: Iterable[StoredFile], kind: str) -> pl.LazyFrame:
    parts = [part for file in files for part in sorted(file.folder.glob(f"{kind}-*.parquet"))]
    return pl.scan_parquet(parts, glob=False)


def stored(name: str, release: Collection[StoredFile]) -> Dataset:
    """The data set that a release's files make."""
    files = list({file.sha256: file for file in release}.values())

    def small(kind: str) -> pl.DataFrame | None:
        having = [file for file in files if kind in file.kinds]
        return _scan(having[-1:], kind).collect() if having else None

    slices, lost = _winning_slices(files)
    rows, causes = [table.SCHEMA.to_frame().lazy()], {}
    if with_deaths := [file for file in files if "deaths" in file.kinds]:
        rows = [
            _scan([file], "deaths").join(beaten.lazy(), table.UNIT, "anti")
            if (beaten := lost.filter(file=file.sha256).select(table.UNIT)).height
            else _scan([file], "deaths")
            for file in with_deaths
        ]
        causes = table.causes_present(_scan(with_deaths, "causes").collect())
    published, names = store.published(files), small("names")
    optional = {
        kind: found for kind in ("population", "notes") if (found := small(kind)) is not None
    }
    return Dataset(
        name=name,
        rows=pl.concat(rows),
        slices=with_counted(_with_both_sexes(slices)).with_columns(covers=pl.lit("")),
        causes=causes,
        availability=small("availability"),
        names={} if names is None else dict(names.iter_rows()),
        published=date.fromisoformat(published) if published else None,
        files=tuple(SourceFile(file.name, file.sha256, file.rows) for file in files),
        **optional,  # type: ignore[arg-type]
    )


def _winning_slices(files: Iterable[StoredFile]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The index of a release, and the ``file`` and unit of each overlap that lost."""
    by_hash = {file.sha256: file for file in files if "deaths" in file.kinds}
    indexes = [
        _scan([file], "slices").with_columns(file=pl.lit(sha256))
        for sha256, file in by_hash.items()
    ] or [table.index(table.SCHEMA.to_frame()).lazy().with_columns(file=pl.lit(""))]
    slices = pl.concat(indexes).collect()
    units = slices.group_by(*table.UNIT, "file", maintain_order=True).agg(
        whole=pl.col("total").count() > 0
    )
    if not units.select(table.UNIT).is_duplicated().any():
        return slices.drop("file"), units.clear()
    best = units.filter(pl.col("whole") == pl.col("whole").max().over(table.UNIT))
    ties = best.group_by(table.UNIT).agg("file").filter(pl.col("file").list.len() > 1)
    for (rivals,), shared in ties.sort(table.UNIT).group_by("file", maintain_order=True):
        _refuse_conflict([by_hash[sha256] for sha256 in rivals], shared.select(table.UNIT))
    winners, key = best.unique(table.UNIT, keep="first"), [*table.UNIT, "file"]
    return slices.join(winners, key, "semi").drop("file"), units.join(winners, key, "anti")


def _refuse_conflict(rivals: list[StoredFile], units: pl.DataFrame) -> None:
    """Files may overlap only where they say the very same."""
    sums = {_checksum(_scan([f], "deaths").join(units.lazy(), table.UNIT, "semi")) for f in rivals}
    if len(sums) > 1:
        iso3, _, year = units.row(0)
        raise InputError(
            f"{rivals[0].name} and {rivals[1].name} overlap (from {iso3} in {year}) and differ; "
            "keep them apart with --release NAME."
        )


def _with_both_sexes(slices: pl.DataFrame) -> pl.DataFrame:
    """Give a missing sex an empty slice, so that it reads as unknown and not as no deaths."""
    units = slices.select(*table.UNIT, "list", pl.col("bands")).unique(table.UNIT)
    expected = units.join(pl.DataFrame({"sex": ["male", "female"]}), how="cross")
    missing = expected.join(slices, table.SLICE, "anti")
    filled = pl.concat([slices, missing], how="diagonal")
    # A stray row of unknown sex, with no total of its own, does not make a year partial.
    stray = (pl.col("sex") == "unknown") & (pl.col("total").count().over(table.UNIT) > 0)
    return filled.with_columns(
        pl.col(pl.Int64).exclude("total").fill_null(0), pl.coalesce("total", pl.when(stray).then(0))
    ).sort(table.SLICE)


def with_counted(units: pl.DataFrame) -> pl.DataFrame:
    """Mark the rows that count for their country: national ones, or else a full set of parts."""
    parts = reference.bundled("who_codes.csv").drop_nulls("region")
    needed = dict(parts.group_by("iso3").len().iter_rows())
    region, country_year = pl.col("region"), ["iso3", "year"]
    national, part = region == "", region.is_in(parts["region"].to_list())
    found = region.filter(part).n_unique().over(country_year)
    complete = found == pl.col("iso3").replace_strict(needed, default=-1)
    return units.with_columns(
        counted=national | (part & complete & ~national.any().over(country_year))
    )

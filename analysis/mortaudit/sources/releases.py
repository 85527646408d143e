"""Stored releases and the bundled summary, opened as data sets."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, lru_cache
from pathlib import Path

import polars as pl

from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError, MortauditError
from mortaudit.core.paths import DATA
from mortaudit.core.result import Result
from mortaudit.core.words import counted, periods
from mortaudit.core.years import Window
from mortaudit.sources import irregular, reference, seals, store, table, unclaimed
from mortaudit.sources.dataset import Dataset, SourceFile, within
from mortaudit.sources.slices import completed
from mortaudit.sources.store import Release, StoredFile

BUNDLED = "bundled"
"""The name by which ``--release`` asks for the bundled summary."""
SUMMARY = DATA / "summary"


class Releases(Result):
    """The stored releases: each ``release``, whether it is ``current``, and what it holds."""

    def summary(self) -> str:
        return f"The store holds {counted(len(self.held()), 'release')}."


@checked
def releases() -> Releases:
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
    return Releases(table=pl.DataFrame(rows, columns, orient="row"), notes=() if rows else empty)


def open_release(name: str | None = None) -> Dataset:
    """A stored release by name; by default the current one, or with none the bundled summary."""
    manifest = store.read_manifest()
    name = name or manifest.current
    if name is None or (name == BUNDLED and name not in manifest.releases):
        return bundled_summary()
    name = manifest.named(name)
    release = manifest.releases[name]
    seals.require_whole(release.values(), None if name == manifest.current else name)
    lacking = unclaimed.lacking(manifest) if manifest.unclaimed else None
    # After a fetch, the release is known to be all that WHO offers.
    if lacking and not manifest.checked:
        raise MortauditError(lacking)
    originals = tuple(seals.condition(file).original for file in release.values())
    data = opened(store.root(), name, tuple(release.values()), originals)
    return replace(data, remarks=(lacking,)) if lacking else data


@lru_cache(maxsize=4)
def opened(
    root: Path, name: str, files: tuple[StoredFile, ...], originals: tuple[bool, ...]
) -> Dataset:
    """Remember a release while its store and files stay the same, and none is read anew."""
    return stored(name, files)


def reporting_release(name: str | None = None, years: Window | None = None) -> Dataset:
    """The release on which statements about the world rest.

    That is the one named; else the current one, if it has an availability list and data for the
    window; else the bundled summary.
    """
    data = open_release(name)
    if name or data.abridged:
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
        single_codes=False,
        broad_ages=True,
        abridged=True,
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
    _winning_slices([_deaths(file) for file in _with_deaths(release.values())])


def irregular_rows(file: StoredFile) -> pl.DataFrame:
    """What was mended or set aside in a file's deaths and populations."""
    in_deaths = [_deaths(file).irregular] if "deaths" in file.kinds else []
    return pl.concat([*in_deaths, _irregular(file, "irregular_population")])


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
    return pl.scan_parquet([part for file in files for part in file.tables(kind)], glob=False)


def _irregular(file: StoredFile, kind: str) -> pl.DataFrame:
    return _scan([file], kind).collect() if file.tables(kind) else table.IRREGULAR_SCHEMA.to_frame()


@dataclass(frozen=True)
class _Deaths:
    """The deaths of one stored file, with their index."""

    file: StoredFile
    rows: pl.LazyFrame
    slices: pl.LazyFrame
    causes: pl.LazyFrame
    irregular: pl.DataFrame


def _with_deaths(files: Iterable[StoredFile]) -> list[StoredFile]:
    return list({file.sha256: file for file in files if "deaths" in file.kinds}.values())


def _deaths(file: StoredFile) -> _Deaths:
    rows, slices, causes = (_scan([file], kind) for kind in ("deaths", "slices", "causes"))
    original = seals.condition(file).original
    odd = {} if original else irregular.odd_causes(table.causes_present(causes.collect()))
    if not any(odd.values()):
        return _Deaths(file, rows, slices, causes, _irregular(file, "irregular"))
    # The folder holds its codes as they were written, so they are settled in memory.
    units = rows.filter(table.having(odd)).select(table.UNIT).unique().collect().lazy()
    settled, found = irregular.settle(rows.join(units, table.UNIT, "semi").collect())
    return _Deaths(
        file,
        pl.concat([rows.join(units, table.UNIT, "anti"), settled.lazy()]),
        pl.concat([slices.join(units, table.UNIT, "anti"), table.index(settled).lazy()]),
        pl.concat([causes.filter(~table.having(odd)), settled.lazy().select("list", "cause")]),
        found,
    )


def stored(name: str, release: Collection[StoredFile]) -> Dataset:
    """The data set that a release's files make."""
    files = list({file.sha256: file for file in release}.values())

    def small(kind: str) -> pl.DataFrame | None:
        having = [file for file in files if kind in file.kinds]
        return _scan(having[-1:], kind).collect() if having else None

    sources = [_deaths(file) for file in _with_deaths(files)]
    slices, lost = _winning_slices(sources)
    rows, mended = [], [table.IRREGULAR_SCHEMA.to_frame()]
    for source in sources:
        beaten = lost.filter(file=source.file.sha256).select(table.UNIT)
        kept = source.rows.join(beaten.lazy(), table.UNIT, "anti") if beaten.height else source.rows
        rows.append(kept)
        if source.irregular.height:
            mended.append(source.irregular.join(beaten, table.UNIT, "anti"))
    listed = [source.causes for source in sources]
    published, names = store.published(files), small("names")
    optional = {
        kind: found for kind in ("population", "notes") if (found := small(kind)) is not None
    }
    if "notes" in optional and slices.height:
        optional["notes"] = _standing(optional["notes"], slices)
    return Dataset(
        name=name,
        rows=pl.concat(rows or [table.SCHEMA.to_frame().lazy()]),
        slices=completed(slices, name=f"Release {name}"),
        causes=table.causes_present(pl.concat(listed).collect()) if listed else {},
        irregular=pl.concat(mended),
        availability=small("availability"),
        names={} if names is None else dict(names.iter_rows()),
        published=date.fromisoformat(published) if published else None,
        files=tuple(SourceFile(file.name, file.sha256, file.rows) for file in files),
        **optional,  # type: ignore[arg-type]
    )


def _winning_slices(sources: Iterable[_Deaths]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The index of a release, and the ``file`` and unit of each overlap that lost."""
    by_hash = {source.file.sha256: source for source in sources}
    indexes = [
        source.slices.with_columns(file=pl.lit(sha256)) for sha256, source in by_hash.items()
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


def _refuse_conflict(rivals: list[_Deaths], units: pl.DataFrame) -> None:
    """Files may overlap only where they say the very same."""
    sums = {_checksum(one.rows.join(units.lazy(), table.UNIT, "semi")) for one in rivals}
    if len(sums) > 1:
        iso3, _, year = units.row(0)
        raise InputError(
            f"{rivals[0].file.name} and {rivals[1].file.name} overlap (from {iso3} in {year}) and "
            "differ; keep them apart with --release NAME."
        )


def _standing(notes: pl.DataFrame, slices: pl.DataFrame) -> pl.DataFrame:
    """WHO notes once that an area is left out *as from* a year. That holds until its next note."""
    years = slices.select("iso3", "year").unique().sort("year")
    latest = years.join_asof(notes.sort("year"), on="year", by="iso3", check_sortedness=False)
    carried = latest.filter(pl.col("note").str.contains(r"(?i)as from.*exclud"))
    return pl.concat([notes, carried]).unique(maintain_order=True).sort("iso3", "year")

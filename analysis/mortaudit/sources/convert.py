"""One of WHO's files, converted to a folder of checked Parquet tables in the store."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import parquet

from mortaudit.core.files import flush_to_disk
from mortaudit.core.threads import in_order
from mortaudit.sources import irregular, seals, store, table, who_files
from mortaudit.sources.slices import require_one_list
from mortaudit.sources.store import StoredFile
from mortaudit.sources.who_files import Piece

_ROW_GROUP = 16_000
_FILTERED = ("cause", "year", "iso3", "hidden")


@dataclass(frozen=True)
class _Written:
    kind: str
    rows: int
    published: date | None
    slices: pl.DataFrame | None = None
    causes: pl.DataFrame | None = None
    unsettled: pl.DataFrame | None = None


def convert(files: Mapping[str, Path], advance: Callable[[int], object]) -> Iterator[StoredFile]:
    """Read and check files, and leave the tables of each under its hash. Call it while updating."""
    folders = {sha256: Path(tempfile.mkdtemp(dir=store.scratch())) for sha256 in files}

    def keep(sha256: str, number: int, parse: Callable[[], Piece]) -> tuple[str, _Written]:
        piece = parse()
        target = folders[sha256] / f"{piece.kind}-{number:05d}.parquet"
        if piece.kind == "deaths":
            return sha256, _write_deaths(piece.table, target)
        rows = piece.table
        if piece.kind == "population":
            rows, found = irregular.settle_population(rows)
            if found.height:
                _write(found, target.with_name(f"irregular_population-{number:05d}.parquet"))
        _write(rows, target)
        return sha256, _Written(piece.kind, piece.table.height, piece.published)

    # One queue for all the files, so that no core waits at the end of each.
    jobs = (
        partial(keep, sha256, number, parse)
        for sha256, path in files.items()
        for number, parse in enumerate(who_files.read(path, advance))
    )
    with closing(in_order(jobs)) as results:
        for sha256, written in groupby(results, itemgetter(0)):
            yield _finish(files[sha256], sha256, folders[sha256], [piece for _, piece in written])


def _finish(path: Path, sha256: str, folder: Path, pieces: list[_Written]) -> StoredFile:
    if batches := [piece for piece in pieces if piece.kind == "deaths"]:
        _write_indexes(path.name, folder, batches)
    dates = [piece.published for piece in pieces if piece.kind == "availability"]
    stored = StoredFile(
        name=path.name,
        sha256=sha256,
        kinds=sorted({piece.kind for piece in pieces}),
        rows=sum(piece.rows for piece in pieces),
        published=dates[0].isoformat() if dates and dates[0] else None,
    )
    folder.chmod(folder.parent.stat().st_mode)
    seals.seal(folder, sha256)
    if stored.folder.exists():  # It was read from these very bytes, so nothing is lost with it.
        stored.folder.rename(folder.with_suffix(".replaced"))
    folder.rename(stored.folder)
    return stored


def _write(rows: pl.DataFrame, target: Path) -> None:
    """Write numbers without dictionaries, which would take twice as long."""
    columns = rows.to_arrow()
    # Declaring a column free of nulls spares writing a flag for each of its values.
    dense = [field.with_nullable(rows[field.name].has_nulls()) for field in columns.schema]
    text = [name for name, kind in rows.schema.items() if kind in (pl.String, pl.Enum)]
    parquet.write_table(
        pa.Table.from_arrays(columns.columns, schema=pa.schema(dense)),
        target,
        row_group_size=_ROW_GROUP,
        compression="lz4",
        store_schema=False,  # So that an enumeration reads back as text.
        use_dictionary=text,
        use_byte_stream_split=[name for name in table.AGE_COLUMNS if name in rows],
        write_statistics=[name for name in _FILTERED if name in rows],
    )
    flush_to_disk(target)


def _write_deaths(rows: pl.DataFrame, target: Path) -> _Written:
    rows = rows.rechunk()
    listed = rows.select("list", "cause").unique().cast(pl.String)
    # In order of cause, a query for a few causes reads few row groups.
    _write(rows[rows["cause"].to_physical().to_numpy().argsort(kind="stable")], target)
    present = table.causes_present(listed)
    slices = table.index(rows, present)
    unsettled = [slices.filter(~pl.col("sex").is_in(table.SEXES)), _repeated(rows)]
    if any((odd := irregular.odd_causes(present)).values()):
        unsettled.append(rows.filter(table.having(odd)))
    units = pl.concat(part.select(table.UNIT).cast({pl.Enum: pl.String}) for part in unsettled)
    return _Written("deaths", rows.height, None, slices, listed, units.unique())


def _write_indexes(name: str, folder: Path, batches: list[_Written]) -> None:
    parts = pl.concat(batch.slices for batch in batches if batch.slices is not None)
    causes = pl.concat(batch.causes for batch in batches if batch.causes is not None)
    unsettled = pl.concat(batch.unsettled for batch in batches if batch.unsettled is not None)
    require_one_list(parts, name)
    if (split := parts.filter(parts.select(table.SLICE).is_duplicated())).height:
        # Only a slice that spans batches can hide a repeat from them.
        units = split.select("iso3", "year").unique().lazy()
        keys = _scan(folder).select(irregular.KEY).join(units, ["iso3", "year"], "semi")
        repeated = _repeated(keys.collect(engine="streaming"))
        unsettled = pl.concat([unsettled, repeated.select(table.UNIT)])
    if unsettled.height:
        settled = _settle(folder, unsettled.unique())
        parts = pl.concat([parts.join(unsettled, table.UNIT, "anti"), table.index(settled)])
        causes = _scan(folder).select("list", "cause").unique().collect(engine="streaming")
    _write(table.combine(parts), folder / "slices-all.parquet")
    _write(causes.unique(), folder / "causes-all.parquet")


def _scan(folder: Path) -> pl.LazyFrame:
    return pl.scan_parquet(sorted(folder.glob("deaths-*.parquet")), glob=False)


def _settle(folder: Path, units: pl.DataFrame) -> pl.DataFrame:
    """Move the units that have irregular rows out of their batches, into a table of their own."""
    taken = []
    for path in sorted(folder.glob("deaths-*.parquet")):
        batch = pl.read_parquet(path.read_bytes())
        if (rows := batch.join(units, table.UNIT, "semi")).height:
            taken.append(rows)
            _write(batch.join(units, table.UNIT, "anti", maintain_order="left"), path)
    settled, found = irregular.settle(pl.concat(taken))
    _write(settled, folder / "deaths-settled.parquet")
    _write(found, folder / "irregular-all.parquet")
    return settled


def _repeated(rows: pl.DataFrame) -> pl.DataFrame:
    keys = rows.select(irregular.KEY)
    hashes = np.sort(keys.select(pl.all().to_physical()).hash_rows().to_numpy())
    return keys.filter(keys.is_duplicated()) if (hashes[1:] == hashes[:-1]).any() else keys.clear()

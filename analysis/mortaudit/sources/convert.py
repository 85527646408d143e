"""One of WHO's files, converted to a folder of checked Parquet tables in the store."""

from __future__ import annotations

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

from mortaudit.core.errors import InputError
from mortaudit.core.files import flush_to_disk
from mortaudit.core.threads import in_order
from mortaudit.sources import store, table, who_files
from mortaudit.sources.store import StoredFile
from mortaudit.sources.who_files import Piece

_ROW_GROUP = 16_000
_FILTERED = ("cause", "year", "iso3", "hidden")
_KEY = [*table.SLICE, "list", "cause"]


@dataclass(frozen=True)
class _Written:
    kind: str
    rows: int
    published: date | None
    slices: pl.DataFrame | None = None
    causes: pl.DataFrame | None = None


def convert(files: Mapping[str, Path], advance: Callable[[int], object]) -> Iterator[StoredFile]:
    """Read and check files, and leave the tables of each under its hash. Call it while updating."""
    folders = {sha256: Path(tempfile.mkdtemp(dir=store.scratch())) for sha256 in files}

    def keep(sha256: str, number: int, parse: Callable[[], Piece]) -> tuple[str, _Written]:
        piece = parse()
        target = folders[sha256] / f"{piece.kind}-{number:05d}.parquet"
        if piece.kind == "deaths":
            return sha256, _write_deaths(files[sha256].name, piece.table, target)
        _write(piece.table, target)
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
    if parts := [piece.slices for piece in pieces if piece.slices is not None]:
        _write_index(path.name, folder, pl.concat(parts))
        causes = pl.concat(piece.causes for piece in pieces if piece.causes is not None)
        _write(causes.unique(), folder / "causes-all.parquet")
    dates = [piece.published for piece in pieces if piece.kind == "availability"]
    stored = StoredFile(
        name=path.name,
        sha256=sha256,
        kinds=sorted({piece.kind for piece in pieces}),
        rows=sum(piece.rows for piece in pieces),
        published=dates[0].isoformat() if dates and dates[0] else None,
    )
    folder.chmod(folder.parent.stat().st_mode)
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


def _write_deaths(name: str, rows: pl.DataFrame, target: Path) -> _Written:
    rows = rows.rechunk()
    _refuse_repeats(name, rows)
    listed = rows.select("list", "cause").unique().cast(pl.String)
    # In order of cause, a query for a few causes reads few row groups.
    _write(rows[rows["cause"].to_physical().to_numpy().argsort(kind="stable")], target)
    slices = table.index(rows, table.causes_present(listed))
    return _Written("deaths", rows.height, None, slices, listed)


def _write_index(name: str, folder: Path, parts: pl.DataFrame) -> None:
    if (split := parts.filter(parts.select(table.SLICE).is_duplicated())).height:
        # Only a slice that spans batches can hide a repeat from them.
        units = split.select("iso3", "year").unique().lazy()
        rows = pl.scan_parquet(folder / "deaths-*.parquet").select(_KEY)
        _refuse_repeats(
            name, rows.join(units, ["iso3", "year"], "semi").collect(engine="streaming")
        )
    slices = table.combine(parts)
    if (mixed := slices.filter(pl.col("list").n_unique().over(table.UNIT) > 1)).height:
        iso3, year = mixed.select("iso3", "year").row(0)
        raise InputError(f"{name} gives {iso3} in {year} in two lists; keep the rows of one.")
    _write(slices, folder / "slices-all.parquet")


def _refuse_repeats(name: str, rows: pl.DataFrame) -> None:
    keys = rows.select(_KEY)
    hashes = np.sort(keys.select(pl.all().to_physical()).hash_rows().to_numpy())
    if (hashes[1:] == hashes[:-1]).any() and (twice := keys.filter(keys.is_duplicated())).height:
        iso3, year, sex, cause = twice.select("iso3", "year", "sex", "cause").row(0)
        raise InputError(f"{name} has two rows for {iso3}, {year}, {sex}, {cause}; keep one.")

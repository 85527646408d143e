"""One of WHO's files, converted to a folder of checked Parquet tables in the store."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path

import polars as pl
import pyarrow as pa
from pyarrow import parquet

from mortaudit.core.errors import InputError
from mortaudit.core.files import flush_to_disk
from mortaudit.sources import store, table, who_files
from mortaudit.sources.store import StoredFile

_ROW_GROUP = 16_000
_KEY = [*table.SLICE, "list", "cause"]


@dataclass(frozen=True)
class _Written:
    kind: str
    rows: int
    published: date | None
    slices: pl.DataFrame | None = None
    causes: pl.DataFrame | None = None


def convert(path: Path, sha256: str, advance: Callable[[int], object]) -> StoredFile:
    """Read and check a file, and leave its tables under its hash. Call it while updating."""
    folder = Path(tempfile.mkdtemp(dir=store.scratch()))
    numbers = count()

    def keep(piece: who_files.Piece) -> _Written:
        target = folder / f"{piece.kind}-{next(numbers):05d}.parquet"
        if piece.kind == "deaths":
            return _write_deaths(path.name, piece.table, target)
        _write(piece.table, target)
        return _Written(piece.kind, piece.table.height, piece.published)

    pieces = who_files.read(path, keep, advance)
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
    """Write plain numbers, which costs half the time of dictionaries at thrice the space."""
    columns = rows.to_arrow()
    # Declaring a column free of nulls spares writing a flag for each of its values.
    dense = [field.with_nullable(field.name not in table.AGE_COLUMNS) for field in columns.schema]
    text = [name for name, kind in rows.schema.items() if kind == pl.String]
    parquet.write_table(
        pa.Table.from_arrays(columns.columns, schema=pa.schema(dense)),
        target,
        row_group_size=_ROW_GROUP,
        use_dictionary=text,
        write_statistics=[name for name in rows.columns if name not in table.AGE_COLUMNS],
    )
    flush_to_disk(target)


def _write_deaths(name: str, rows: pl.DataFrame, target: Path) -> _Written:
    rows = rows.rechunk()
    _refuse_repeats(name, rows)
    listed = rows.select("list", "cause").unique()
    # In order of cause, a query for a few causes reads few row groups. Ranks sort faster than text.
    ranks = rows["cause"].cast(pl.Enum(listed["cause"].unique().sort())).to_physical()
    _write(rows[ranks.to_numpy().argsort(kind="stable")], target)
    slices = table.index(rows, table.causes_present(listed))
    return _Written("deaths", rows.height, None, slices, listed)


def _write_index(name: str, folder: Path, parts: pl.DataFrame) -> None:
    if (split := parts.filter(parts.select(table.SLICE).is_duplicated())).height:
        units = split.select("iso3", "year").unique()
        rows = pl.scan_parquet(folder / "deaths-*.parquet").select(_KEY)
        _refuse_repeats(name, rows.join(units.lazy(), ["iso3", "year"], "semi").collect())
    slices = table.combine(parts)
    if (mixed := slices.filter(pl.col("list").n_unique().over(table.UNIT) > 1)).height:
        iso3, year = mixed.select("iso3", "year").row(0)
        raise InputError(f"{name} gives {iso3} in {year} in two lists; keep the rows of one.")
    _write(slices, folder / "slices-all.parquet")


def _refuse_repeats(name: str, rows: pl.DataFrame) -> None:
    keys = rows.select(_KEY)
    if (
        keys.hash_rows().n_unique() < rows.height
        and (twice := keys.filter(keys.is_duplicated())).height
    ):
        iso3, year, sex, cause = twice.select("iso3", "year", "sex", "cause").row(0)
        raise InputError(f"{name} has two rows for {iso3}, {year}, {sex}, {cause}; keep one.")

"""The check of a stored folder that has no seal, by what its tables and the manifest repeat."""

from pathlib import Path

import polars as pl
import pyarrow as pa
from pyarrow import parquet

from mortaudit.codes.lists import DETAILED, LISTS
from mortaudit.sources import irregular, table
from mortaudit.sources.store import StoredFile

_SCHEMAS = {
    "deaths": table.SCHEMA,
    "population": table.POPULATION_SCHEMA,
    "availability": table.AVAILABILITY_SCHEMA,
    "notes": table.NOTES_SCHEMA,
    "names": pl.Schema({"iso3": pl.String, "name": pl.String}),
}
_INDEXES = ("slices-all.parquet", "causes-all.parquet")
_UNREADABLE = (
    pa.ArrowException,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    OSError,
    ValueError,
)


def damage(file: StoredFile) -> str | None:
    """What is wrong with a file's tables, if anything shows."""
    parts = {path: kind for kind in file.kinds for path in file.tables(kind)}
    indexes = [file.folder / name for name in _INDEXES if "deaths" in file.kinds]
    if set(parts.values()) != set(file.kinds) or not all(path.exists() for path in indexes):
        return "a table is missing"
    if set(file.tables("[a-z]*")) != {*parts, *indexes}:
        return "its seal is missing, or a table does not belong"
    rows, slices, causes, path = 0, [], [], file.folder
    try:
        for path, kind in parts.items():
            part = _read(path)
            if part.schema != _SCHEMAS.get(kind) or not _is_coherent(kind, part):
                return f"{path.name} is altered"
            rows += part.height
            if kind == "deaths":
                slices.append(table.index(part))
                causes.append(part.select("list", "cause").unique())
        if rows != file.rows:
            return f"the tables hold {rows:,} rows in place of {file.rows:,}"
        if indexes:
            listed = pl.concat(causes).unique()
            if set(_read(path := indexes[1]).select("list", "cause").rows()) != set(listed.rows()):
                return f"the deaths do not agree with {path.name}"
            odd = any(irregular.odd_causes(table.causes_present(listed)).values())
            if _sums(_read(path := indexes[0]), odd) != _sums(
                table.combine(pl.concat(slices)), odd
            ):
                return f"the deaths do not agree with {path.name}"
    except _UNREADABLE:
        return f"{path.name} is cut short or altered"
    return None


def _read(path: Path) -> pl.DataFrame:
    """Arrow reads first, since it meets broken bytes with an error where Polars may abort."""
    with parquet.ParquetFile(path) as source:
        source.read().validate(full=True)
        groups = [source.metadata.row_group(n) for n in range(source.num_row_groups)]
        rows, start = pl.read_parquet(path, glob=False), 0
        # A query skips row groups by their recorded extremes, so those must be true as well.
        for group in groups:
            for column in map(group.column, range(group.num_columns)):
                if column.num_values != group.num_rows:
                    raise ValueError(path)
                if column.is_stats_set and (extremes := column.statistics).has_min_max:
                    values = rows[column.path_in_schema].slice(start, group.num_rows)
                    if (extremes.min, extremes.max) != (values.min(), values.max()):
                        raise ValueError(path)
            start += group.num_rows
    if "cause" in rows:  # Polars decodes a filtered table in another way, as queries will.
        pl.scan_parquet(path, glob=False).filter(pl.col("cause") >= "X").collect()
    return rows


def _is_coherent(kind: str, rows: pl.DataFrame) -> bool:
    cells = pl.sum_horizontal(table.AGE_COLUMNS)
    least, most = pl.col("deaths_min"), pl.col("deaths_max")
    rules = {
        "year": pl.col("year").is_between(1900, 2099),
        "iso3": pl.col("iso3").str.contains(r"^[A-Z0-9_-]+$"),
        "sex": pl.col("sex").is_in(table.SEXES),
        "list": pl.col("list").is_in(list(LISTS)),
        "population": (pl.col("bands") == 1) | ((cells / pl.col("population") - 1).abs() < 0.0101),
        "deaths_min": pl.when((least == most) & (pl.col("hidden") == 0))
        .then(cells == least)
        .otherwise((cells <= least) & ((least == most) | most.eq_missing(pl.col("hidden_max")))),
    }
    passed = rows.select(rule.all().alias(key) for key, rule in rules.items() if key in rows)
    if not all(passed.row(0)):
        return False
    if kind == "deaths":
        return rows["cause"].is_sorted() and not rows.select(irregular.KEY).is_duplicated().any()
    return kind != "population" or not rows.select(table.SLICE).is_duplicated().any()


def _sums(slices: pl.DataFrame, odd_codes: bool) -> set[tuple]:
    """What an index says that follows from the rows alone, however codes are grouped."""
    plain = pl.col("list").is_in(DETAILED) & (not odd_codes)
    summed = ["bands", "total", "rows", "listed_min", "listed_max", "lumped", "age_faults"]
    return set(slices.select(*table.SLICE, "list", *summed, pl.when(plain).then("external")).rows())

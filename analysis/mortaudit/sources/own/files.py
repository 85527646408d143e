"""A user's file or DataFrame, opened as sheets of text."""

from __future__ import annotations

import csv
import gzip
import hashlib
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl

from mortaudit.core.destination import reading
from mortaudit.core.errors import InputError
from mortaudit.sources import text_tables, who_files
from mortaudit.sources.text_tables import Grid

MAX_BYTES = 2_000_000_000
"""The most that a file may hold once unpacked."""
MAX_ROWS = 50_000_000
MAX_COLUMNS = 1_000
SAMPLE_ROWS = 1_000
_BATCH = 8_000_000
_LONGEST_LINE = 100_000
_BAD_TEXT = (
    "has a quotation mark that is never closed or stands inside a cell, or mixes encodings; save "
    "it again from a spreadsheet"
)


@dataclass(frozen=True)
class Sheet:
    """One way to see a source as a table: a worksheet, or a text under one separator.

    Attributes:
        top: Its first rows, among which the header is sought.
        batches: Given the header's row, its width and the positions wanted, the rows below it,
            with columns named by position. A cell beyond the header is in column ``width``.
        fault: What is wrong if a batch cannot be read.
    """

    top: Grid
    batches: Callable[[int, int, Sequence[int]], Iterator[pl.LazyFrame]]
    fault: str = "is damaged; get it again"


@dataclass(frozen=True)
class Opened:
    """A source. ``workbook`` says that its sheets are different tables, not readings of one."""

    name: str
    sha256: str
    sheets: list[Sheet]
    workbook: bool = False


def open_source(source: Any) -> Opened:
    """Open a path, or a pandas or Polars DataFrame."""
    if not isinstance(source, str | Path) and hasattr(source, "columns"):
        frame = source if isinstance(source, pl.DataFrame) else _from_pandas(source)
        content = frame.hash_rows().to_numpy().tobytes()
        return Opened("The DataFrame", hashlib.sha256(content).hexdigest(), [_typed(frame.lazy())])
    path = reading(Path(source).expanduser())
    if not path.is_file():
        raise InputError(f"There is no file {path}; check the path.")
    text_tables.refuse_large(path.name, _unpacked_size(path), MAX_BYTES)
    with _unpacked(path) as stream:
        start = stream.read(8)
        stream.seek(0)
        if text_tables.is_workbook(start):
            content = stream.read(text_tables.MAX_BYTES + 1)
            text_tables.refuse_large(path.name, len(content))
            sheets = [_worksheet(grid) for grid in text_tables.grids(path.name, content)]
            return Opened(path.name, hashlib.sha256(content).hexdigest(), sheets, workbook=True)
        sha256, sample = _survey(path.name, stream)
    if start.startswith(b"PAR1"):
        return Opened(path.name, sha256, [_parquet(path)])
    return Opened(path.name, sha256, _texts(path, text_tables.encoding(path.name, sample)))


def refuse_long(name: str, rows: int) -> None:
    """Refuse a source by its number of rows."""
    if rows > MAX_ROWS:
        raise InputError(f"{name} has over {MAX_ROWS:,} rows, which is the limit; split it.")


def _unpacked_size(path: Path) -> int:
    with path.open("rb") as file:
        if file.read(2) == b"\x1f\x8b" and path.stat().st_size > 4:
            file.seek(-4, io.SEEK_END)
            return max(int.from_bytes(file.read(4), "little"), path.stat().st_size)
    return sum(member.file_size for member in _members(path)) or path.stat().st_size


def _members(path: Path) -> list[zipfile.ZipInfo]:
    """The tables in a zip; none if this is no zip, or is a workbook."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        return []
    if any(member.filename in ("[Content_Types].xml", "mimetype") for member in members):
        return []
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{path.name} has a password; unpack it first.")
    return [
        one for one in members if not one.is_dir() and who_files.is_data(Path(one.filename).name)
    ]


@contextmanager
def _unpacked(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            packed = file.read(2) == b"\x1f\x8b"
            file.seek(0)
            if packed:
                with gzip.open(file) as stream:
                    yield stream  # type: ignore[misc]
            elif members := _members(path):
                if len(members) > 1:
                    raise InputError(f"{path.name} holds several files; unpack it and name one.")
                with zipfile.ZipFile(file) as archive, archive.open(members[0]) as member:
                    yield member
            else:
                yield file
    except (
        zipfile.BadZipFile,
        gzip.BadGzipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
    ) as error:
        raise InputError(f"{path.name} is not a whole archive ({error}); get it again.") from error
    except UnicodeError as error:
        raise InputError(f"{path.name} mixes encodings; save it as CSV in UTF-8.") from error


def _survey(name: str, stream: IO[bytes]) -> tuple[str, bytes]:
    """The content's hash, and the first lines of it that are not plain ASCII."""
    digest, sample, size = hashlib.sha256(), b"", 0
    while block := stream.read(1_000_000) + stream.readline(_LONGEST_LINE):
        digest.update(block)
        size += len(block)
        text_tables.refuse_large(name, size, MAX_BYTES)  # A gzip file can understate its size.
        if not sample and (not block.isascii() or b"\0" in block):
            sample = block[: len(block) // 2 * 2] if b"\0" in block else block
    if not size:
        raise InputError(f"{name} is empty; check that it was saved whole.")
    return digest.hexdigest(), sample


def _texts(path: Path, encoding: str) -> list[Sheet]:
    with _unpacked(path) as stream:
        text = io.TextIOWrapper(stream, encoding)
        lines = iter(partial(text.readline, _LONGEST_LINE), "")
        top = list(islice(lines, SAMPLE_ROWS))
    if not top or len(max(top, key=len)) >= _LONGEST_LINE or "\0" in top[0]:
        raise InputError(f"{path.name} is not a table; save it as CSV, Excel or Parquet.")
    top[0] = top[0].lstrip("\ufeff")
    as_is = encoding in ("ascii", "utf_8") and text.newlines in ("\n", "\r\n")

    def sheet(separator: str) -> Sheet:
        # Line by line, so that a row's position is its line.
        rows = [next(csv.reader([line], delimiter=separator), []) for line in top]
        batches = partial(_text_batches, path, None if as_is else encoding, separator)
        return Sheet(rows, batches, _BAD_TEXT)

    def spread(separator: str) -> int:
        return sum(separator in line for line in top) * 1000 + top[0].count(separator)

    present = [mark for mark in text_tables.SEPARATORS if spread(mark)] or [","]
    return [sheet(mark) for mark in sorted(present, key=spread, reverse=True)]


def _text_batches(
    path: Path, encoding: str | None, separator: str, header: int, width: int, _: Sequence[int]
) -> Iterator[pl.LazyFrame]:
    """With no ``encoding``, the bytes are already as Polars takes them."""
    names = separator.join(map(str, range(width + 1))).encode() + b"\n"
    with _unpacked(path) as stream:
        text: IO = io.TextIOWrapper(stream, encoding) if encoding else stream
        as_bytes: Callable[[Any], bytes] = str.encode if encoding else bytes
        for _line in range(header + 1):
            text.readline()
        while batch := as_bytes(text.read(_BATCH)):
            batch = b"".join([names, batch, as_bytes(text.readline(_LONGEST_LINE))])
            if b'"' in batch and batch.count(b'"') % 2:  # The batch ends inside a quoted cell.
                for line in map(as_bytes, islice(text, SAMPLE_ROWS)):
                    batch += line
                    if line.count(b'"') % 2:
                        break
            yield pl.scan_csv(
                batch, separator=separator, infer_schema=False, truncate_ragged_lines=True
            )


def _worksheet(grid: Grid) -> Sheet:
    def batches(header: int, _: int, wanted: Sequence[int]) -> Iterator[pl.LazyFrame]:
        rows = grid[header + 1 :]
        yield pl.LazyFrame([pl.Series(str(i), [row[i] for row in rows], pl.String) for i in wanted])

    return Sheet(grid[:SAMPLE_ROWS], batches)


def _parquet(path: Path) -> Sheet:
    try:
        scan = pl.scan_parquet(path, glob=False)
        refuse_long(path.name, scan.select(pl.len()).collect().item())
        return _typed(scan)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path.name} is not a whole Parquet file; get it again.") from error


def _typed(frame: pl.LazyFrame) -> Sheet:
    schema = frame.collect_schema()

    def text(position: int) -> pl.Expr:
        kind, column = schema.dtypes()[position], pl.nth(position)
        if kind.is_nested() or kind in (pl.Binary, pl.Object, pl.Duration):
            return column.is_null().replace_strict({}, default="").alias(str(position))
        if kind.is_float():
            # Four decimals, so that 1.234 and 12.0 cannot be taken for 1,234 and 12,000.
            written = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
            return written.str.replace(r"(\.[0-9]{3})$", "${1}0").alias(str(position))
        return column.cast(pl.String).alias(str(position))

    def batches(_: int, __: int, wanted: Sequence[int]) -> Iterator[pl.LazyFrame]:
        yield frame.select(map(text, wanted))

    first = frame.head(SAMPLE_ROWS).select(map(text, range(len(schema)))).fill_null("").collect()
    return Sheet([schema.names(), *map(list, first.iter_rows())], batches)


def _from_pandas(frame: Any) -> pl.DataFrame:
    if any(frame.index.names):  # After a groupby, the index holds the labels.
        frame = frame.reset_index(allow_duplicates=True)
    names = [str(name) for name in frame.columns]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The DataFrame has two columns named {twice[0][:40]}; keep one.")
    frame = frame.set_axis(names, axis=1)
    plain = [name for name in names if frame[name].dtype.kind in "iufM"]
    return pl.from_pandas(frame.astype({name: "string" for name in names if name not in plain}))

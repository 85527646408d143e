"""WHO's files, zipped or not, read in bounded memory into tables."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from isal import isal_zlib

from mortaudit.core.errors import InputError
from mortaudit.sources import stray_commas, text_tables, who_layout
from mortaudit.sources.text_tables import LINE, column_key

MAX_BYTES = 4_000_000_000
"""The most that one file may hold once unpacked. WHO's largest has about 150 MB."""
BATCH_BYTES = 16_000_000
_READ_BYTES = 1_000_000
_LONGEST_LINE = 100_000
_NOT_DATA = re.compile(r"(?i)^\.|^~\$|^readme|documentation|\.(docx?|pdf|md)$")
_SMALL_READERS = {
    "deaths": lambda name, text: _deaths_from_text(name, text),
    "population": who_layout.population_as_written,
    "availability": who_layout.availability,
    "notes": who_layout.notes,
    "names": who_layout.names,
}


@dataclass(frozen=True)
class Piece:
    """A table read from a file, or one batch of a long one.

    Attributes:
        kind: A key of ``who_layout.HEADERS``.
        published: The date in the title of an availability list.
    """

    kind: str
    table: pl.DataFrame
    published: date | None = None


def is_data(name: str) -> bool:
    """Whether a file found in a folder or a zip should hold a table."""
    return not _NOT_DATA.search(name)


def namesake(name: str) -> str:
    """What a file is called in every release and form: ``MortIcd7`` and ``morticd07.zip`` agree."""
    stem = re.sub(r"( \(\d+\))?(\.\w+)*$", "", name.lower())
    return re.sub(r"^morticd0", "morticd", re.sub(r"_rev\d*$", "", stem))


def read(path: Path, advance: Callable[[int], object]) -> Iterator[Callable[[], Piece]]:
    """Unpack a file into jobs, each of which parses one piece and may run on any thread.

    ``advance`` is told of the bytes unpacked.
    """
    size = None
    with _named_errors(path.name):
        for name, stream in _members(path):
            for size, parse in _pieces(name, stream):
                yield parse
                advance(size)
    if size is None:
        raise InputError(f"{path.name} holds no rows; get the file from WHO again.")


def unpacked_size(path: Path) -> int:
    """The bytes that reading a file will go through. Refuses a file past the limit."""
    with _named_errors(path.name):
        if members := _archive_members(path):
            size = sum(member.file_size for member in members)
        else:
            size = path.stat().st_size
    text_tables.refuse_large(path.name, size, MAX_BYTES)
    return size


@contextmanager
def _named_errors(name: str) -> Iterator[None]:
    damaged: Any = isal_zlib.error  # Its stub does not say that it is an exception.
    try:
        yield
    except (zipfile.BadZipFile, damaged, EOFError, NotImplementedError) as error:
        raise InputError(f"{name} is not a whole zip file ({error}); download it again.") from error


def _archive_members(path: Path) -> list[zipfile.ZipInfo]:
    """The files in a zip; none if this is no zip, or is a workbook, which is a zip itself."""
    if path.suffix.lower() != ".zip" and not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        if "[Content_Types].xml" in archive.namelist():
            return []
        files = [member for member in archive.infolist() if not member.is_dir()]
    if any(member.flag_bits & 1 for member in files):
        raise InputError(f"{path.name} has a password; unpack it and ingest what it holds.")
    return [member for member in files if is_data(Path(member.filename).name)]


def _members(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if members := _archive_members(path):
        with zipfile.ZipFile(path) as archive:
            for member in members:
                with archive.open(member) as stream:
                    if member.compress_type == zipfile.ZIP_DEFLATED:
                        # Twice zlib's speed. zipfile has no public hook; it still checks the CRC.
                        stream._decompressor = isal_zlib.decompressobj(-15)  # type: ignore[attr-defined]
                    yield f"{path.name} ({member.filename})", stream
    else:
        with path.open("rb") as stream:
            yield path.name, stream


def _pieces(name: str, stream: IO[bytes]) -> Iterator[tuple[int, Callable[[], Piece]]]:
    """The jobs that read one unpacked file, each with its size."""
    for line in range(1, text_tables.HEADER_SEARCH_ROWS):
        top = stream.readline(_LONGEST_LINE).decode(errors="replace").rstrip()
        separator = max(text_tables.SEPARATORS, key=top.count)
        header = list(map(column_key, top.split(separator)))
        if set(who_layout.DEATH_COLUMNS) <= set(header) and "\r" not in top:
            if twice := [key for key in who_layout.DEATH_COLUMNS if header.count(key) > 1]:
                raise InputError(f"{name} has two columns named {twice[0]}; keep one.")
            yield from _batches(name, stream, header, separator, line + 1)
            return
    stream.seek(0)
    content = stream.read(text_tables.MAX_BYTES + 1)
    text_tables.refuse_large(f"{name}, which lacks WHO's header for deaths,", len(content))
    yield len(content), partial(_small_table, name, content)


def _batches(
    name: str, stream: IO[bytes], header: list[str], separator: str, line: int
) -> Iterator[tuple[int, Callable[[], Piece]]]:
    # Small reads stay in the processor's cache, and leave the other threads free to run.
    reads = iter(partial(stream.read, min(_READ_BYTES, BATCH_BYTES)), b"")
    while blocks := list(islice(reads, max(1, BATCH_BYTES // _READ_BYTES))):
        blocks.append(stream.readline(_LONGEST_LINE))
        batch = b"".join(blocks)
        unfinished = batch[batch.rfind(b"\n") + 1 :].strip()
        if unfinished and unfinished.count(separator.encode()) < len(header) - 1:
            raise InputError(f"{name} stops in the middle of a line; get the whole file again.")
        lines = _count(batch, "\n")
        if not batch.isspace():
            yield len(batch), partial(_parse_batch, name, batch, header, separator, line, lines)
        line += lines


def _count(batch: bytes, character: str) -> int:
    """Several times quicker than ``bytes.count``, in blocks that stay in the processor's cache."""
    codes, step = np.frombuffer(batch, np.uint8), 1 << 18
    blocks = (codes[start : start + step] for start in range(0, len(codes), step))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _parse_batch(
    name: str, batch: bytes, header: list[str], separator: str, line: int, lines: int
) -> Piece:
    if _count(batch, separator) != (len(header) - 1) * lines:
        batch = stray_commas.mended(batch, header, separator)

    def parse(number: type[pl.DataType]) -> pl.DataFrame:
        schema = {
            key if key in who_layout.DEATH_COLUMNS else f"unused {position}": (
                number if key in (*who_layout.DEATH_NUMBERS, "sex") else pl.String
            )
            for position, key in enumerate(header)
        }
        # The CSV reader takes its width from the first line, which here may be an empty one.
        rows = batch.lstrip(b"\r\n")
        first = line + batch.count(b"\n", 0, len(batch) - len(rows))
        scan = pl.scan_csv(rows, has_header=False, separator=separator, schema=schema)
        found = scan.with_row_index(LINE, first).select(*who_layout.DEATH_COLUMNS, LINE).collect()
        if found["country"].has_nulls():
            found = found.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))
        return found.rechunk()

    try:
        return Piece("deaths", who_layout.deaths(name, parse(pl.Int32)))
    except pl.exceptions.PolarsError:
        pass  # Read as text, the batch either yields its numbers or shows the line at fault.
    try:
        text = parse(pl.String).with_columns(pl.exclude("cause", LINE).str.strip_chars())
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{name} is damaged after line {line - 1} ({cause}); get it again."
        ) from error
    return Piece("deaths", _deaths_from_text(name, text))


def _deaths_from_text(name: str, text: pl.DataFrame) -> pl.DataFrame:
    return who_layout.deaths(name, text_tables.numbers(name, text, who_layout.DEATH_NUMBERS))


def _small_table(name: str, content: bytes) -> Piece:
    headers: list[set[str]] = []
    for grid in text_tables.grids(name, content):
        for kind, expected in who_layout.HEADERS.items():
            text = text_tables.find_table(name, grid, expected)
            if text is not None and not (kind == "names" and "year" in text):
                if text.is_empty():
                    raise InputError(f"{name} has a header but no rows; get it from WHO again.")
                return Piece(kind, _SMALL_READERS[kind](name, text), _published(grid))
        headers += [set(map(column_key, row)) for row in grid[: text_tables.HEADER_SEARCH_ROWS]]
    raise InputError(_unrecognised(name, headers))


def _unrecognised(name: str, headers: list[set[str]]) -> str:
    near = [
        (len(shared), [column for column in expected if column not in shared])
        for expected in who_layout.HEADERS.values()
        for header in headers
        if len(shared := header.intersection(expected)) > max(2, len(expected) / 2)
    ]
    if near:
        lacking = ", ".join(max(near)[1][:6])
        return f"{name} has a changed header, without {lacking}; restore it or update mortaudit."
    return f"{name} is none of WHO's mortality files; for a table of your own, use --from."


def _published(grid: text_tables.Grid) -> date | None:
    title = " ".join(" ".join(row) for row in grid[:8])
    if found := re.search(r"(?i)as of\s+(\d{1,2})\w*\s+([a-z]{3})[a-z.]*\s+(\d{4})", title):
        try:
            return datetime.strptime(" ".join(found.groups()), "%d %b %Y").date()
        except ValueError:
            return None
    return None

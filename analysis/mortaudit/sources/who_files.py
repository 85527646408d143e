"""WHO's files, zipped or not, read in bounded memory into tables."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.sources import archives, grid, named_columns, stray_commas, who_layout
from mortaudit.sources.archives import Member
from mortaudit.sources.grid import Sheet
from mortaudit.sources.named_columns import LINE

MAX_BYTES = 4_000_000_000
"""The most that one file may hold once unpacked. WHO's largest has about 150 MB."""
BATCH_BYTES = 16_000_000
_CACHED = 1 << 18
_MAX_WHOLE_BYTES = 200_000_000
_WHOLE_READERS = {
    "deaths": who_layout.deaths_from_text,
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


def namesake(name: str) -> str:
    """What a file is called in every release and form: ``MortIcd7`` and ``morticd07.zip`` agree."""
    stem = re.sub(r"( \(\d+\))?(\.\w+)*$", "", name.lower())
    return re.sub(r"^morticd0", "morticd", re.sub(r"_rev\d*$", "", stem))


def read(path: Path, advance: Callable[[int], object]) -> Iterator[Callable[[], Piece]]:
    """Unpack a file into jobs, each of which parses one piece and may run on any thread.

    ``advance`` is told of the bytes unpacked.
    """
    for member in archives.members(path, MAX_BYTES):
        size = None
        for size, parse in _pieces(member):
            yield parse
            advance(size)
        if size is None:
            raise InputError(f"{member.name} holds no rows; get the file from WHO again.")


def unpacked_size(path: Path) -> int:
    """The bytes that reading a file will go through. Refuses a file past the limit."""
    return sum(member.size for member in archives.members(path, MAX_BYTES))


def _pieces(member: Member) -> Iterator[tuple[int, Callable[[], Piece]]]:
    """The jobs that read one unpacked file, each with its size."""
    for sheet in grid.sheets_of(member) if grid.is_text(member) else ():
        if (row := named_columns.header_row(sheet, who_layout.DEATH_COLUMNS)) is not None:
            yield from _batches(sheet, row)
            return
    name = f"{member.name}, which is no text with WHO's header for deaths,"
    archives.refuse_large(name, member.size, _MAX_WHOLE_BYTES)
    yield member.size, partial(_whole_table, member)


def _batches(sheet: Sheet, row: int) -> Iterator[tuple[int, Callable[[], Piece]]]:
    assert sheet.text
    name, separator = sheet.file, sheet.text.separator
    header, line = named_columns.headers(sheet)[row], sheet.line(row + 1)
    for batch in sheet.text.blocks(BATCH_BYTES, row + 1):
        unfinished = batch[batch.rfind(b"\n") + 1 :].strip()
        if unfinished and unfinished.count(separator.encode()) < len(header) - 1:
            raise InputError(f"{name} stops in the middle of a line; get the whole file again.")
        if not batch.isspace():
            yield len(batch), partial(_parse_batch, sheet, batch, header, separator, line)
        line += _count_lines(batch)


def _count_lines(batch: bytes) -> int:
    """Several times quicker than ``bytes.count``, in blocks that stay in the processor's cache."""
    codes = np.frombuffer(batch, np.uint8)
    blocks = (codes[start : start + _CACHED] for start in range(0, len(codes), _CACHED))
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _has_long_line(batch: bytes, separator: str, width: int) -> bool:
    """Counted line by line, since in a total a short line would hide a long one."""
    codes, start = np.frombuffer(batch, np.uint8), 0
    while start < len(batch):
        block = codes[start : batch.find(b"\n", start + _CACHED) + 1 or None]
        ends = np.flatnonzero(block == ord("\n"))
        marks = (block == ord(separator)).view(np.uint8)
        if np.add.reduceat(marks, np.r_[0, ends], dtype=np.uint8).max() >= min(width, 255):
            return True
        start += len(block)
    return False


def _parse_batch(sheet: Sheet, batch: bytes, header: list[str], separator: str, line: int) -> Piece:
    def parse(number: type[pl.DataType], collect: Callable) -> pl.DataFrame:
        kinds = {
            key if key in who_layout.DEATH_COLUMNS else f"unused {position}": (
                number if key in (*who_layout.DEATH_NUMBERS, "sex") else pl.String
            )
            for position, key in enumerate(header)
        }
        scan = grid.scan_text(batch, separator, kinds).with_row_index(LINE, line)
        rows = collect(scan.select(*who_layout.DEATH_COLUMNS, LINE))
        if rows["country"].has_nulls():
            rows = rows.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))
        return rows.rechunk()

    if _has_long_line(batch, separator, len(header)):
        batch = stray_commas.mended(sheet.file, batch, header, separator)
    with suppress(pl.exceptions.PolarsError):
        return Piece("deaths", who_layout.deaths(sheet.file, parse(pl.Int32, pl.LazyFrame.collect)))
    # Read as text, the batch either yields its numbers or shows the line at fault.
    text = parse(pl.String, partial(grid.collect, sheet))
    text = text.with_columns(pl.exclude("cause", LINE).str.strip_chars())
    return Piece("deaths", who_layout.deaths_from_text(sheet.file, text))


def _whole_table(member: Member) -> Piece:
    name, sheets = member.name, grid.sheets_of(member)
    for sheet, (kind, expected) in product(sheets, who_layout.HEADERS.items()):
        if (row := named_columns.header_row(sheet, expected)) is None:
            continue
        header = named_columns.headers(sheet)[row]
        if kind == "names" and "year" in header:
            continue
        text = named_columns.below(sheet, row, {key: header.index(key) for key in expected})
        if text.is_empty():
            raise InputError(f"{name} has a header but no rows; get it from WHO again.")
        return Piece(kind, _WHOLE_READERS[kind](name, text), _published(sheet.top))
    headers = [set(header) for sheet in sheets for header in named_columns.headers(sheet)]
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


def _published(top: grid.Rows) -> date | None:
    title = " ".join(" ".join(row) for row in top[:8])
    if found := re.search(r"(?i)as of\s+(\d{1,2})\w*\s+([a-z]{3})[a-z.]*\s+(\d{4})", title):
        try:
            return datetime.strptime(" ".join(found.groups()), "%d %b %Y").date()
        except ValueError:
            return None
    return None
